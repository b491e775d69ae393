# yaml-language-server: $schema=../study.schema.json
# The paper study's rules and full-size game, with budgets small enough for a few minutes.
name: demo
demo: true
seeds: [0]
test_episodes: 3
validation_episodes: 1
claims: true
illustrations: true
experiments:
  field_games: {trials: 2}

environments:
  ideal: {}
  multi_cluster: {}
  sparse: {}

methods:
  no_intervention: {}
  uir: {}
  cmaes: {generations: 2, population: 4, fitness_episodes: 1, fitness_epochs: 25}
  ppo: {updates: 2, rollout_steps: 16, validate_every: 1}
  sac: {steps: 150, warmup_steps: 50, validate_every: 50}
  td3: {steps: 150, warmup_steps: 50, validate_every: 50}

mechanisms:
  groupwise: {guided_updates: 3, updates: 1, replicas: 2, training_epochs: 20}
  planner: {}
  user_uir: {}
  brm: {}
  marginal: {}
  marginal_soft: {}
  robust_pay: {}
  central: {}
  no_intervention_top20: {base: no_intervention, top_k: 20}
  uir_top20: {base: uir, top_k: 20}
  smt: {reference: uir_top20}
  hmt: {reference: uir_top20}

comparisons:
  ablations:
    description: >-
      Which of its parts does the paper's PPO need (section 7.4)? By default it sees the groups'
      centres and corrects UIR's update.
    blocks:
      - environments: [ideal]
        methods:
          no_intervention: {}
          ppo: {}
          centroids_only: {base: ppo, action: multiplicative}
          residual_only: {base: ppo, observation: {centroids: false}}
          cold_start: {base: ppo, action: multiplicative, warm_start: false}
          one_environment: {base: ppo, n_envs: 1}

  small_markets:
    description: Do pay rules gain under other models of creators, at an equal total payout?
    across_worlds: true
    reference: no_intervention
    blocks:
      - methods: [uir, marginal, robust_pay, central]
        environments:
          small: &small
            base: ideal
            group_sizes: [250, 125, 50, 25, 25, 12, 5, 3, 3, 2]
            n_creators: 50
            epochs: 100
            payout: {total: 300}
            measures: [creators_remaining]
          long_steps: {<<: *small, step_size: 1}
          costs_and_exit: {<<: *small, costs: {fixed: 4, moving: 1}, creator_exit: {profit_below: 0}}

sweep:
  mechanism_map:
    description: Which gains survive other temperatures of matching and other numbers of creators?
    reference: no_intervention
    environments: [ideal]
    methods: [marginal, marginal_soft]
    environment_grid:
      temperature: [0.03, 0.1]
      n_creators: [50, 200]

promotion:
  selection: {trials: 3}
  budget: {trials: 3}
  gradients: {trials: 3}
  campaign: {trials: 3, auctions: 600, budget: 600}
  frontier: {trials: 3, auctions: 600, budget: 600, epochs: 30, betas: [0, 0.5, 1]}
  pacing: {trials: 3, auctions: 1000, budget_rates: [0.2], horizons: [500, 2000, 8000]}
  bidders:
    trials: 3
    auctions: 1000
    markets: [steady, prices_double, outage]
    tuning_trials: 1
    tuning_sweeps: 1
  creator: {trials: 3}
  cold_start: {trials: 3, posts: 6}

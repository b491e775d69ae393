# yaml-language-server: $schema=../study.schema.json
# Both papers at their full budgets, and what goes beyond them: about 7 core-hours where an
# epoch takes 0.75 ms. Table 5's cells run first.
name: paper
seeds: [0, 1, 2, 3, 4]
test_episodes: 20
claims: true
illustrations: true
experiments: [field_games]

environments:
  ideal: {}
  multi_cluster: {}
  sparse: {}

methods:
  no_intervention: {}
  uir: {}
  cmaes: {}
  ppo: {}
  sac: {}
  td3: {}

mechanisms:
  groupwise: {}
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
  sparse_random:
    description: >-
      Does the main result hold if the sparse game's centres lie at random angles? The paper does
      not list them.
    blocks:
      - environments: [sparse_random]
        methods: [no_intervention, cmaes, ppo, sac, td3, groupwise, planner]

  groupwise_ablations:
    description: >-
      What does our learner, groupwise, need for its gain? Each variant drops or changes one
      thing.
    seeds: [0, 1, 2]
    blocks:
      - environments: [sparse]
        methods:
          groupwise: {}
          untrained: {base: groupwise, guided_updates: 0, updates: 0}
          model_only: {base: groupwise, updates: 0}
          rewards_only: &rewards_only
            {base: groupwise, guided_updates: 0, updates: 36, learning_rate: 0.005, initial_std: 0.16}
          rewards_unpaired: {<<: *rewards_only, paired: false}
          not_shared: {base: groupwise, network: perceptron}
          residual_action: {base: groupwise, action: residual}
          creator_summaries: {base: groupwise, observation: {creator_summaries: true}}

  rescue:
    description: >-
      Do the paper's learners beat UIR, at their own budgets, if given groupwise's action, a
      reward for change and a shared network? SAC takes these one at a time.
    seeds: [0, 1, 2]
    blocks:
      - environments: [sparse]
        methods:
          ppo: {}
          ppo_shared: &shared
            {base: ppo, action: absolute, reward: change, network: shared, observation: {by_group: true}}
          sac: {}
          sac_absolute: {base: sac, action: absolute}
          sac_change: {base: sac, action: absolute, reward: change}
          sac_shared: {<<: *shared, base: sac}
          td3: {}
          td3_shared: {<<: *shared, base: td3}

  learned_segments:
    description: Does learning still add to UIR once the platform has fine segments?
    seeds: [0, 1, 2]
    test_episodes: 10
    reference: uir_segments
    blocks:
      - environments: [ideal]
        methods:
          uir_segments: {base: uir, segments: 100}
          groupwise_segments: {base: groupwise, segments: 100}

  ablations:
    description: >-
      Which of its parts does the paper's PPO need (section 7.4)? By default it sees the groups'
      centres and corrects UIR's update.
    seeds: [0, 1, 2]
    blocks:
      - environments: [ideal]
        methods:
          no_intervention: {}
          ppo: {}
          centroids_only: {base: ppo, action: multiplicative}
          residual_only: {base: ppo, observation: {centroids: false}}
          cold_start: {base: ppo, action: multiplicative, warm_start: false}
          one_environment: {base: ppo, n_envs: 1}

  simplifications:
    description: >-
      Does it matter that the paper's creators all move at once, and start in one place (sections
      5.3 and 8.2)?
    seeds: [0, 1, 2]
    blocks:
      - methods: [no_intervention, uir, marginal]
        environments:
          ideal: {}
          sequential: {base: ideal, updates: sequential}
          mixed_start: {base: ideal, creator_init: user_mixture}

  extensions:
    description: >-
      Does TD3 gain with the observations and actions that the paper proposes, or in harder games
      (sections 8.2 and 8.3)?
    seeds: [0, 1, 2]
    blocks:
      - environments: [sparse]
        methods:
          td3: {}
          td3_distances: {base: td3, observation: {centre_distances: true}}
          td3_creators: {base: td3, observation: {creator_summaries: true}}
          td3_encoder:
            base: td3
            observation: {centre_distances: true, creator_summaries: true}
            encoder_size: 16
          td3_additive: {base: td3, action: additive}
          td3_step_size: {base: td3, action: step_size}
      - methods: [td3, marginal]
        environments:
          noisy_lbr: {}
          noisy_sparse: {base: sparse, move_noise: 0.05}
          all_stresses: {base: sparse, move_noise: 0.05, partner_groups: 3}
          drift: {base: ideal, drift: 0.02}
          mixed_start: {base: ideal, creator_init: user_mixture}
          entry_and_exit: {base: ideal, turnover: 0.02}
          noisy_utilities: {base: ideal, utility_noise: 0.3}
          misclassified: {base: ideal, misclassification: 0.2}
          noisy_payoff: {base: ideal, payoff_noise: 0.05}

  robustness:
    description: What does marginal pay keep when the platform cannot apply it exactly?
    seeds: [0, 1, 2]
    blocks:
      - methods:
          marginal: {}
          floor_at_zero: {base: marginal, floor: 0}
          score_noise_0.02: {base: marginal, score_noise: 0.02}
          score_noise_0.1: {base: marginal, score_noise: 0.1}

sweep:
  objective:
    description: What does it cost in mean welfare to protect the worst-served group?
    seeds: [0, 1, 2]
    environments: [sparse]
    methods: [groupwise]
    method_grid:
      worst_group: [0, 0.03, 0.1, 0.2, 0.3, 1]

  segments:
    description: >-
      What does UIR gain on segments that the platform finds itself, with exact and with noisy
      measures of utility?
    seeds: [0, 1, 2]
    test_episodes: 10
    environments: [ideal]
    methods:
      uir_segments: {base: uir}
    method_grid:
      segments: [10, 30, 100, 300]
    environment_grid:
      utility_noise: [0, 0.3]

  mechanism_map:
    description: Which gains survive other temperatures of matching and other numbers of creators?
    seeds: [0]
    test_episodes: 5
    reference: no_intervention
    environments: [ideal]
    methods: [uir, planner, user_uir, brm, marginal, marginal_soft, robust_pay, central, smt, hmt]
    environment_grid: &map
      temperature: [0.01, 0.03, 0.1, 0.3]
      n_creators: [50, 200, 800]

  thin_market_map:
    description: >-
      Which pay rules survive when there are few users for each creator, in many dimensions?
    seeds: [0]
    test_episodes: 10
    reference: no_intervention
    environments:
      thin_market:
        base: ideal
        group_sizes: [300, 150, 60, 30, 30, 15, 6, 3, 3, 3]
        dim: 16
        cluster_std: 0.28
        creator_init_std: 0.17
    methods: [uir, marginal, marginal_soft, robust_pay]
    environment_grid: *map

  payoff_noise:
    description: >-
      The slides' Theorem 5 says that noisy rewards hold a creator back. Do users suffer for it?
    seeds: [0]
    test_episodes: 10
    reference: no_intervention
    environments: [ideal]
    methods: [uir, marginal]
    environment_grid:
      payoff_noise: [0, 0.01, 0.03, 0.1, 0.3, 1]

promotion:
  selection: {}
  selection_large: {base: selection, trials: 60, test: 5000, embed: false}
  selection_unseen: {base: selection, first_trial: 1000, trials: 60, test: 5000, embed: false}
  budget: {}
  gradients: {}
  campaign: {}
  campaign_trained: {base: campaign, epochs: 60}
  frontier: {}
  pacing: {}
  bidders: {trials: 16}
  creator: {}
  cold_start: {}

# yaml-language-server: $schema=../study.schema.json
# Every mechanism in 30 worlds, at an equal total payout. `robust_pay` was developed on the first
# half alone. In each world the reference, no intervention, pays for engagement.
name: worlds
seeds: [0]
test_episodes: 8
validation_episodes: 1
methods: {}
measures: [total_payout, creators_remaining, best_response_gap, clone_gain]

environments:
  # The paper's game at half size, which most worlds vary.
  half: &half
    base: ideal
    group_sizes: [500, 250, 100, 50, 50, 25, 10, 5, 5, 5]
    n_creators: 100
    payout: {total: 600}
  quarter: &quarter
    base: ideal
    group_sizes: [250, 125, 50, 25, 25, 12, 5, 3, 3, 2]
    n_creators: 50
    epochs: 100
    payout: {total: 300}

comparisons:
  development:
    description: robust_pay was designed and tuned in these worlds, so they flatter it.
    across_worlds: true
    reference: no_intervention
    blocks:
      - methods: &in_any_world
          ? uir
          ? user_uir
          ? brm
          ? marginal
          ? marginal_soft
          ? robust_pay
          ? smt
          ? hmt
          ? central
        environments:
          supply_side: {payoff: engagement, payout: {total: 2}}
      - methods: &with_gradients {<<: *in_any_world, planner: {}}
        environments:
          half_size: *half
          long_steps: {<<: *half, step_size: 1}
          picky: {<<: *half, step_size: 0.5, lbr_candidates: 8, lbr_rounds: 2}
          shaky_hands: {<<: *half, move_noise: 0.05}
          gradient: {<<: *half, behaviour: gradient}
          jumpers: {<<: *quarter, behaviour: {base: best_response, chance: 0.5, refinements: 2}}
          learners: {<<: *quarter, behaviour: {base: no_regret, actions: 32}, top_k: 10}
          top_5: {<<: *half, top_k: 5}
          thin_and_sharp:
            <<: *quarter
            dim: 16
            cluster_std: 0.28
            creator_init_std: 0.17
            n_creators: 200
            temperature: 0.01
            epochs: 200
          dot_on_sphere: {<<: *quarter, relevance: dot, content_space: sphere, quality_std: 0.05}
          scores_off_by_0.05: {<<: *half, score_noise: 0.05}
          costs_and_exit:
            <<: *quarter
            costs: {fixed: 4, moving: 1}
            creator_exit: {profit_below: 0}
          exposure: {payoff: engagement, payout: {total: 400}}
          viability: {behaviour: better_response, step_size: 0.1, payout: {total: 400}}

  held_out:
    description: These worlds had no part in the design of robust_pay.
    across_worlds: true
    reference: no_intervention
    blocks:
      - methods: *in_any_world
        environments:
          top_k_choice: {payout: {total: 150}}
      - methods: *with_gradients
        environments:
          ideal: {payout: {total: 1200}}
          multi_cluster: {payout: {total: 1200}}
          sparse: {payout: {total: 1200}}
          bold_and_picky: {<<: *half, step_size: 1, lbr_candidates: 8, lbr_rounds: 2}
          persistent: {<<: *quarter, lbr_rounds: 20, epochs: 200}
          best_response: {<<: *quarter, behaviour: {base: best_response, refinements: 2}}
          mixed_creators:
            <<: *quarter
            behaviour: {base: mixture, of: [better_response, gradient, no_regret, static]}
            payoff_noise: 0.02
          slate_of_3:
            <<: *quarter
            top_k: 3
            choice: {base: slate, position_bias: 1, outside_option: 0.5}
            user_exit: {utility_below: 0.55, patience: 20}
          crowded_and_sharp: {<<: *quarter, n_creators: 200, temperature: 0.03, epochs: 200}
          few_in_the_plane: {<<: *half, dim: 2, n_creators: 20, temperature: 0.3, drift: 0.01}
          cosine: {<<: *quarter, relevance: cosine, dim: 12, cluster_std: 0.3}
          scores_off_by_0.1: {<<: *half, base: sparse, score_noise: 0.1}
          entry_and_exit:
            <<: *quarter
            costs: {fixed: 2, production: 1, moving: 0.5}
            creator_exit: {profit_below: 0, audience_below: 4}
            creator_entry: {waiting: 15}
          engagement: {payout: {total: 250}}

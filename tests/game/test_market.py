"""The kernels against the float64 oracle."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cext3 import GameConfig, PayRule
from cext3.game import market as market_module
from cext3.game.creators.turn import draw_steps
from cext3.game.kernels.instructions import WIDTH
from cext3.game.kernels.scoring import CACHED_COORDINATES
from cext3.game.market import Market
from cext3.game.matching.ranked import RANKED_LIST
from cext3.game.packed_users import neighbours_together
from cext3.game.pay import Engagement, Exposure, contribution
from tests.game import oracle
from tests.game.markets import packed, scatter

RULES = {
    "engagement": (Engagement().rule(), oracle.engagement),
    "exposure": (Exposure().rule(), oracle.exposure),
    "contribution": (PayRule(contribution), oracle.contribution),
}


@pytest.mark.parametrize("rule", RULES)
@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 1000),
    n_creators=st.sampled_from([1, 2, 3, 19, 21, 47, 1000]),
    n_users=st.sampled_from([1, 31, 64, 65, 150]),
    dim=st.sampled_from([1, 2, 5, 64]),
    temperature=st.sampled_from([0.005, 0.02, 0.1, 1.0, 10.0]),
    top_k=st.sampled_from([0, 0, 1, 2, 20]),
)
def test_utility_pay_and_trial_pay(rule, seed, n_creators, n_users, dim, temperature, top_k):
    config = GameConfig(temperature=temperature, top_k=min(top_k, n_creators))
    users, creators, weights, rng = scatter(seed, n_creators, n_users, dim)
    market = Market(packed(users, temperature, config.top_k), creators)
    scores = oracle.relevance(creators, users, config.radius)
    assert market.utility == pytest.approx(oracle.utility(scores, temperature, top_k), abs=1e-5)

    steps = draw_steps((n_creators, 1, 1, dim), 0.2, rng)
    response = market.climb(RULES[rule][0], weights, steps)
    for creator in {0, n_creators - 1, int(scores[:, 0].argmax())}:
        game = RULES[rule][1], creators, users, weights, config, creator
        trial = creators[creator] + steps[creator, 0, 0]
        close = {"rel": 1e-4, "abs": 2e-7 * weights.sum()}
        assert response.pay[creator] == pytest.approx(oracle.pay(*game), **close)
        assert response.trial_pay[creator, 0] == pytest.approx(oracle.pay(*game, trial), **close)


@pytest.mark.parametrize("top_k", [0, 3])
def test_creators_at_one_point_share_equally(top_k):
    users, creators, _, _ = scatter(0, 1, 50, 3)
    market = Market(packed(users, 0.1, top_k), creators.repeat(25, axis=0))
    assert market.pay(Exposure().rule()) == pytest.approx(np.full(25, 2.0), rel=1e-5)


def test_temperature_and_top_k_may_differ_by_user():
    users, creators, weights, rng = scatter(1, 30, 140, 4)
    matching = {"temperature": rng.uniform(0.02, 0.5, 140), "top_k": rng.integers(1, 31, 140)}
    market = Market(packed(users, **matching), creators)
    scores = oracle.relevance(creators, users, 3.0)
    assert market.utility == pytest.approx(oracle.utility(scores, **matching), abs=1e-6)
    expected = scores * oracle.shares(scores, **matching) @ weights
    assert market.pay(Engagement().rule(), weights) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("n_creators", [1, 5, 20, 45])
def test_ranked_list_pays_backward_rewards(n_creators):
    users, creators, weights, rng = scatter(2, n_creators, 90, 3)
    market = Market(packed(users, 0.1, 20, RANKED_LIST), creators)
    steps = draw_steps((n_creators, 1, 1, 3), 0.3, rng)
    response = market.climb(PayRule(contribution), weights, steps)
    game = oracle.backward_reward, creators, users, weights, GameConfig(top_k=20)
    for creator, position in enumerate(creators + steps[:, 0, 0]):
        found = response.pay[creator], response.trial_pay[creator, 0]
        expected = oracle.pay(*game, creator), oracle.pay(*game, creator, position)
        assert found == pytest.approx(expected, abs=2e-5, rel=1e-5)


@pytest.mark.parametrize("top_k", [0, 4])
def test_a_lone_move_changes_marginal_pay_as_it_changes_total_utility(top_k):
    users, creators, _, rng = scatter(3, 12, 200, 5)
    matched = packed(users, 0.1, top_k)
    market, steps = Market(matched, creators), draw_steps((12, 1, 1, 5), 0.4, rng)
    response = market.climb(PayRule(contribution), 1.0, steps)
    for creator in range(12):
        moved = creators.copy()
        moved[creator] += steps[creator, 0, 0]
        change = Market(matched, moved).utility.sum() - market.utility.sum()
        assert abs(change) > 1e-3
        raise_in_pay = response.trial_pay[creator, 0] - response.pay[creator]
        assert raise_in_pay == pytest.approx(change, abs=2e-5)


@pytest.mark.parametrize("rule", ["engagement", "contribution"])
def test_gradient_matches_differences_of_the_oracle(rule):
    users, creators, weights, _ = scatter(4, 23, 100, 3)
    market = Market(packed(users, 0.1), creators)
    game = RULES[rule][1], creators, users, weights, GameConfig()
    expected = [
        [
            (oracle.pay(*game, i, x + h) - oracle.pay(*game, i, x - h)) / 2e-6
            for h in 1e-6 * np.eye(3)
        ]
        for i, x in enumerate(creators)
    ]
    found = market.gradient(RULES[rule][0], weights, 0.1)
    assert found == pytest.approx(np.array(expected), abs=1e-3 * np.abs(expected).max())


@pytest.mark.parametrize("top_k", [0, 2])
def test_sampled_matches_follow_the_match_probabilities(top_k):
    creators = np.array([[0.3], [0.6], [0.9], [5.0]])
    market = Market(packed(np.zeros((40_000, 1)), 0.3, top_k), creators)
    drawn = market.sample_utility(np.random.default_rng(0))
    scores = oracle.relevance(creators, np.zeros((1, 1)), 3.0)
    frequencies = np.isclose(drawn, scores, atol=1e-6).mean(axis=1)
    assert frequencies == pytest.approx(oracle.shares(scores, 0.3, top_k)[:, 0], abs=0.008)


@pytest.mark.parametrize("top_k", [0, 4])
def test_results_depend_neither_on_threads_nor_on_what_is_kept(monkeypatch, top_k):
    users, creators, weights, rng = scatter(5, 53, 700, 6)
    steps, rule = draw_steps((53, 3, 2, 6), 0.2, rng), Engagement().rule()

    def answers(threads):
        market = Market(packed(users, 0.1, top_k), creators, threads)
        assert market.threads == threads
        climbs = [
            market.climb(rule, weights, steps, jumps=users[:7], in_turn=movers)
            for movers in (None, slice(None))
        ]
        return [market.utility, market.gradient(rule, weights, 0.1), *climbs[0], *climbs[1]]

    alone = answers(1)
    monkeypatch.setattr(market_module, "PAIRS_PER_THREAD", 1)
    monkeypatch.setattr(market_module, "_MOST_KEPT_PAIRS", 0)
    assert all(map(np.array_equal, alone, answers(3)))


def test_points_for_all_pay_as_they_do_when_given_to_each():
    users, creators, weights, _ = scatter(8, 7, 90, 4)
    market, rule = Market(packed(users, 0.1), creators), Engagement().rule()
    for_each = market.pay_at(rule, weights, np.tile(users[:45], (7, 1, 1)))
    assert np.array_equal(market.pay_at(rule, weights, users[:45]), for_each)


def test_a_rule_that_pays_outside_the_top_k_is_not_cut_off():
    def with_a_base(relevance, share, gain):
        return share + 0.5 * relevance

    users, creators, weights, _ = scatter(9, 60, 50, 3)
    scores = oracle.relevance(creators, users, 3.0)
    expected = with_a_base(scores, oracle.shares(scores, 0.1, 1), None) @ weights
    market = Market(packed(users, 0.1, 1), creators)
    assert market.pay(PayRule(with_a_base), weights) == pytest.approx(expected, rel=1e-5)


def test_neighbours_share_a_block_and_groups_stay_together():
    places = np.random.default_rng(0).permutation(8 * WIDTH)
    users, groups = np.column_stack([places % 2, 10.0 * places]), places // (4 * WIDTH)
    blocks = places[neighbours_together(users, groups)].reshape(-1, WIDTH)
    assert np.array_equal(np.sort(blocks).ravel(), np.arange(8 * WIDTH))


def test_a_game_too_large_for_the_caches():
    users, creators, weights, _ = scatter(7, 45, CACHED_COORDINATES // 3 + 70, 3)
    market = Market(packed(users, 0.1), creators)
    scores = oracle.relevance(creators, users, 3.0)
    assert market.utility == pytest.approx(oracle.utility(scores, 0.1), abs=1e-6)
    expected = scores * oracle.shares(scores, 0.1) @ weights
    assert market.pay(Engagement().rule(), weights) == pytest.approx(expected, rel=1e-5)
    unmoved = market.pay_at(Engagement().rule(), weights, creators[:, None])
    assert unmoved[:, 0] == pytest.approx(expected, rel=1e-5)

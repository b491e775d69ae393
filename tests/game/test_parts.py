"""What each part of a game does over an episode, and how settings name it."""

import itertools

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from cext3 import ENVIRONMENTS, Behaviour, Costs, GameConfig, Payout, Population, Simulator, Slate
from cext3.control.method import Method
from cext3.control.methods import METHODS
from cext3.control.recorder import record_episode
from cext3.control.scenario import Scenario
from cext3.game.content_space import Sphere
from cext3.game.creators.better_response import BetterResponse
from cext3.game.environments import FIELD_GAMES
from cext3.loading import load_class
from tests.game import open_oracle, oracle

SMALL = GameConfig(group_sizes=(40, 20, 7), n_creators=9, dim=3, epochs=6)


def run(sim, epochs):
    return [sim.run_epoch() for _ in range(epochs)]


@pytest.mark.parametrize("offset", [1e3, 1e6, -1e9])
def test_a_population_far_from_the_origin_plays_the_same_game(offset):
    home = Simulator(SMALL)
    far = Population(home.users + offset, home.groups, creators=home.creators + offset)
    away = Simulator(SMALL, population=far)
    here, there = run(home, 3)[-1], run(away, 3)[-1]
    assert there.user_utility == pytest.approx(here.user_utility, abs=1e-5)
    assert away.creators - offset == pytest.approx(home.creators, abs=1e-5)


def test_a_game_too_spread_out_for_float32_is_refused_but_one_stray_user_is_not():
    home = Simulator(SMALL)
    users, creators = home.users.copy(), home.creators.copy()
    users[-1] += 1e6
    epoch = Simulator(SMALL, population=Population(users, home.groups, None, creators)).run_epoch()
    expected = oracle.utility(oracle.relevance(creators, users, 3), 0.1)
    assert epoch.user_utility == pytest.approx(expected, abs=1e-6)
    creators[0] = users[-1]
    with pytest.raises(ValueError, match="1,000 radii"):
        Simulator(SMALL, population=Population(users, home.groups, None, creators)).run_epoch()


def test_a_dot_product_too_large_for_float32_is_refused():
    opposed = Population([[1e5, 0.0]], [0], creators=[[-1e5, 0.0]])
    config = GameConfig(group_sizes=[1], n_creators=1, dim=2, relevance="dot")
    with pytest.raises(ValueError, match="scale them down"):
        Simulator(config, population=opposed).run_epoch()


def test_content_on_the_sphere_has_length_one_however_it_got_there():
    config = SMALL.replace(content_space="sphere", move_noise=0.1, turnover=0.3, relevance="dot")
    given = Population(Simulator(SMALL).users, np.arange(67) % 3, creators=np.zeros((9, 3)))
    for sim in (Simulator(config), Simulator(config, population=given)):
        seen = [sim.creators, *(epoch.creators for epoch in run(sim, 3))]
        sim.run_epoch(placement=np.full((9, 3), 2.0))
        seen.append(sim.creators)
        sim.creators = np.ones((9, 3))
        assert np.linalg.norm([*seen, sim.creators], axis=-1) == pytest.approx(np.ones((6, 9)))


def test_utility_may_be_negative():
    opposed = Population([[1.0, 0.0]], [0], creators=[[-2.0, 0.0]])
    config = GameConfig(group_sizes=[1], n_creators=1, dim=2)
    for relevance, utility in (("dot", -2), ("cosine", -1)):
        sim = Simulator(config.replace(relevance=relevance), population=opposed)
        assert sim.run_epoch().welfare == pytest.approx(utility)


def test_sampled_users_choose_nothing_as_often_as_the_odds_say():
    choice = Slate(position_bias=1, outside_option=0.75)
    config = GameConfig(group_sizes=[40_000], n_creators=3, dim=1, top_k=2, matches="sampled")
    given = Population(np.zeros((40_000, 1)), np.zeros(40_000, int), creators=[[0.6], [0.9], [1.2]])
    drawn = Simulator(config.replace(choice=choice), population=given).run_epoch().user_utility
    odds = np.exp(np.array([8, 7, 6, 7.5])) * [1, 1 / 2, 0, 1]
    frequencies = np.isclose(drawn[:, None], [0.8, 0.7, 0.6, 0.75]).mean(axis=0)
    assert frequencies == pytest.approx(odds / odds.sum(), abs=0.008)


def test_no_regret_creators_have_little_regret_by_the_oracle():
    points = np.random.default_rng(1).normal(0, 0.7, (8, 3))
    parts = {"content_space": {"base": "finite", "points": points.tolist()}, "top_k": 1}
    sim = Simulator(SMALL.replace(behaviour="no_regret", n_creators=3, payoff="exposure", **parts))
    earned, could_have = np.zeros(3), np.zeros((3, 8))
    for epoch in run(sim, 150):
        state = epoch.users, np.ones(67), epoch.creators, np.zeros(3), epoch.present, None
        game = open_oracle.Game(sim.config.model_dump(), *state)
        earned += epoch.pay
        could_have += [[game.total(i, x, "exposure") for x in points] for i in range(3)]
    assert (could_have.max(axis=1) < 1.05 * earned).all()
    # Playing at random would have had a regret well past that bound.
    assert (could_have.max(axis=1) > 1.15 * could_have.mean(axis=1)).all()


def test_a_mixture_keeps_its_shares_and_its_static_creators_still():
    mixture = {"base": "mixture", "of": ["static", "gradient"], "shares": [1, 3]}
    sim = Simulator(SMALL.replace(behaviour=mixture, n_creators=20, content_space="sphere"))
    start = sim.creators.copy()
    run(sim, 4)
    assert (sim.creators == start).all(axis=1).sum() == 5


def test_plain_gradient_ascent_steps_by_the_learning_rate():
    sim = Simulator(SMALL.replace(behaviour={"base": "gradient", "learning_rate": 0.01}))
    epoch = sim.run_epoch()
    slope = sim.turn(epoch.incentives, epoch.users, None).gradient()
    assert sim.creators - epoch.creators == pytest.approx(0.01 * slope)


class OwnCosts(Costs):
    """The same costs, which as a subclass's the search kernel cannot take."""


@pytest.mark.parametrize("updates", ["parallel", "sequential"])
@pytest.mark.parametrize(
    "parts",
    [
        {"lbr_candidates": 2, "content_space": "ball"},
        {"behaviour": {"base": "best_response", "chance": 0.7}, "content_space": "simplex"},
        {"behaviour": "gradient", "payout": [{"base": "retainer", "bonus": 0.01}, {"total": 50}]},
    ],
    ids=["better_response", "best_response", "gradient"],
)
def test_noisy_creators_move_alike_in_the_kernel_and_in_numpy(parts, updates):
    costs = {"production": 0.3, "power": 3, "moving": 0.1}
    noisy = SMALL.replace(payoff_noise=0.05, updates=updates, costs=costs, **parts)
    compiled, in_numpy = Simulator(noisy), Simulator(noisy.replace(costs=OwnCosts(**costs)))
    exact = Simulator(noisy.replace(payoff_noise=0))
    for each in (compiled, in_numpy, exact):
        run(each, 2)
    assert compiled.creators == pytest.approx(in_numpy.creators, abs=1e-5)
    assert not np.allclose(compiled.creators, exact.creators)


def test_creators_leave_after_their_patience_and_the_market_may_empty():
    still = SMALL.replace(behaviour="static")
    pay = Simulator(still).run_epoch().pay
    bar = float(np.sort(pay)[2:4].mean())
    epochs = run(Simulator(still.replace(creator_exit={"profit_below": bar, "patience": 3})), 4)
    assert [epoch.present.sum() for epoch in epochs] == [9, 9, 9, 6]
    assert np.array_equal(epochs[-1].pay > 0, pay > bar)
    last = run(Simulator(SMALL.replace(creator_exit={"profit_below": 1e6, "patience": 1})), 3)[-1]
    assert (last.welfare, last.present.any(), last.pay.any()) == (0, False, False)


def test_creators_enter_until_it_no_longer_pays():
    entry = {"waiting": 58, "rate": 0.05}
    config = SMALL.replace(n_creators=60, payoff="exposure", costs={"fixed": 67 / 10.5})
    sim = Simulator(config.replace(creator_entry=entry, temperature=1000))
    # At this temperature n creators get 67 / n users each, so an eleventh would lose.
    counts = [epoch.present.sum() for epoch in run(sim, 30)]
    crowded = np.argmax(np.array(counts) >= 10)
    assert counts[0] == 2 and counts[crowded] >= 10 and set(counts[crowded:]) == {counts[crowded]}


def test_badly_served_users_leave_and_count_for_zero():
    sim = Simulator(
        SMALL.replace(behaviour="static", user_exit={"utility_below": 0.6, "patience": 2})
    )
    first, second, third = run(sim, 3)
    kept = first.user_utility >= 0.6
    assert 0 < kept.sum() < 67 and second.welfare == first.welfare
    assert third.user_utility == pytest.approx(first.user_utility * kept)
    assert third.audience.sum() == pytest.approx(kept.sum())


class Loyalty(Payout):
    def schedule(self, books, history):
        bonus = books.tenure + 0.5 * history[-1].pay
        return lambda total, position: total + bonus + position[..., 0]


def test_a_second_stage_sees_totals_positions_and_history():
    still = SMALL.replace(behaviour="static")
    plain, epochs = Simulator(still).run_epoch(), run(Simulator(still.replace(payout=Loyalty())), 2)
    first = plain.pay + plain.creators[:, 0]
    assert [epoch.pay for epoch in epochs] == [pytest.approx(first), pytest.approx(1.5 * first + 1)]


def test_the_platforms_choices_do_not_change_the_draws_when_creators_leave():
    parts = {"creator_exit": {"profit_below": 4, "patience": 1}, "creator_entry": {"rate": 0.3}}
    first, second = (Simulator(SMALL.replace(turnover=0.2, **parts)) for _ in range(2))
    for _ in range(4):
        first.run_epoch(np.full(3, 5.0)), second.run_epoch(np.full(3, 0.2))
    assert first.present.sum() > second.present.sum()
    for stream in ("_steps", "_entry", "_newcomers"):
        assert getattr(first, stream).random() == getattr(second, stream).random()


def test_measures_against_enumeration():
    points = np.random.default_rng(2).normal(0, 0.8, (5, 3))
    names = ["total_payout", "creators_remaining", "users_remaining", "diversity"]
    config = SMALL.replace(
        n_creators=3,
        content_space={"base": "finite", "points": points.tolist()},
        behaviour="static",
        creator_init="user_mixture",
        measures=[*names, "best_response_gap", "welfare_shortfall"],
    )
    recording = record_episode(Method(), Simulator(config, 2))
    epoch, found = recording.last_epoch, {k: v[-1] for k, v in recording.measures.items()}
    game = oracle.engagement, epoch.creators, epoch.users, np.ones(67), config
    gains = [max(oracle.pay(*game, i, x) for x in points) - oracle.pay(*game, i) for i in range(3)]
    best = max(
        oracle.utility(oracle.relevance(np.array(profile), epoch.users, 3), 0.1).mean()
        for profile in itertools.product(points, repeat=3)
    )
    gaps = [np.linalg.norm(a - b) for a, b in itertools.combinations(epoch.creators, 2)]
    expected = [67 * epoch.welfare, 3, 1, np.mean(gaps)]
    expected += [sum(gains) / epoch.pay.sum(), 1 - epoch.welfare / best]
    assert min(expected) > 0.001
    assert list(found.values()) == pytest.approx(expected, abs=1e-5)


def test_measuring_changes_nothing():
    measured = SMALL.replace(measures={"best_response_gap": {"trace": True}}, payoff_noise=0.1)
    first, second = (
        record_episode(Method(), Simulator(config))
        for config in (measured, measured.replace(measures={}))
    )
    assert len(first.measures["best_response_gap"]) == 6
    assert np.array_equal(first.series["welfare"], second.series["welfare"])


UNTRAINED = [name for name in METHODS if not load_class("", name, METHODS, Method).is_trained()]
MEANINGLESS = {("planner", "supply_side"), ("planner", "top_k_choice")}


@pytest.mark.parametrize(
    "game",
    [pytest.param(g, marks=() if g == "viability" else pytest.mark.slow) for g in FIELD_GAMES],
)
@pytest.mark.parametrize("name", UNTRAINED)
def test_every_method_plays_each_of_the_fields_games_or_says_why_not(name, game):
    method = load_class("", name, METHODS, Method)()
    scenario = Scenario(ENVIRONMENTS[game].replace(epochs=6))
    if (name, game) in MEANINGLESS:
        with pytest.raises(ValueError, match="finite content space"):
            method.game(scenario.config)
        return
    welfare = record_episode(method, method.simulator(scenario, "test", 0)).series["welfare"]
    assert np.isfinite(welfare).all() and welfare.max() > 0


@pytest.mark.parametrize(
    "name", ["Exposure", "Engagement", "SupplySide", "TopKChoice", "Viability"]
)
def test_the_fields_games_are_gymnasium_environments(name):
    check_env(gymnasium.make(f"cext3/{name}-v0").unwrapped, skip_render_check=True)


def test_a_part_with_its_defaults_is_its_name_and_others_survive_json():
    assert GameConfig(behaviour={"base": "gradient"}, choice=Slate()) == GameConfig(
        behaviour="gradient", choice={"base": "slate", "position_bias": 0}
    )
    assert GameConfig(relevance="dot").relevance == "dot"
    for config in (
        *ENVIRONMENTS.values(),
        SMALL.replace(payout={"total": 5}, measures=["diversity"]),
    ):
        copy = GameConfig.model_validate_json(config.model_dump_json())
        assert (copy, hash(copy)) == (config, hash(config))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"relevance": "cosin"}, "did you mean 'cosine'"),
        ({"relevance": {"base": "dot", "scale": 2}}, "dot has no settings"),
        ({"relevance": "numpy:ndarray"}, "not a subclass of Relevance"),
        ({"costs": {"movng": 1}}, "did you mean 'moving'"),
        ({"costs": {"moving": True}}, "needs a number"),
        ({"creator_exit": {"patience": 2}}, "set profit_below"),
        ({"creator_entry": {}}, "nobody can enter"),
        ({"content_space": {"base": "finite", "points": [[0, 1]]}}, "2 coordinates, but dim is 5"),
        ({"content_space": "polar_grid", "dim": 2, "behaviour": "gradient"}, "has no gradient"),
        ({"relevance": "dot", "behaviour": "best_response"}, "no response is best"),
        ({"relevance": "dot", "measures": ["welfare_shortfall"]}, "no placement is best"),
        ({"choice": {"base": "slate", "utility": "log_sum"}, "matches": "sampled"}, "expectation"),
    ],
    ids=str,
)
def test_a_part_that_makes_no_sense_is_refused_with_the_reason(settings, message):
    with pytest.raises(ValueError, match=rf"(?s)^1 validation error.*{message}"):
        GameConfig(**settings)


class InPlace(Behaviour):
    def respond(self, turn):
        content = turn.positions
        content += 1.0
        return content


def test_a_behaviour_that_edits_its_positions_does_not_rewrite_the_epoch():
    sim, plain = Simulator(SMALL.replace(behaviour=InPlace())), Simulator(SMALL).run_epoch()
    epoch = sim.run_epoch()
    assert np.array_equal(epoch.creators, plain.creators) and np.array_equal(epoch.pay, plain.pay)
    assert np.array_equal(sim.creators, plain.creators + 1)


class Lost(Behaviour):
    def respond(self, turn):
        return turn.positions * np.nan


def test_a_behaviour_that_gives_nan_is_named():
    with pytest.raises(ValueError, match=r"content from Lost\[0, 0\] is NaN"):
        Simulator(SMALL.replace(behaviour=Lost())).run_epoch()


class Restless(BetterResponse):
    def respond(self, turn):
        return super().respond(turn) + 5.0


class Hemisphere(Sphere):
    def project(self, points):
        return super().project(np.abs(points))


@pytest.mark.parametrize("updates", ["parallel", "sequential"])
def test_subclasses_of_built_in_parts_are_not_mistaken_for_them(updates):
    game = SMALL.replace(updates=updates, content_space="sphere")
    restless = Simulator(game.replace(behaviour=Restless()))
    confined = Simulator(game.replace(content_space=Hemisphere(), step_size=1))
    run(restless, 1), run(confined, 3)
    assert np.linalg.norm(restless.creators, axis=1) == pytest.approx(1)
    assert restless.creators.min() > 0.4 and confined.creators.min() >= 0


def test_a_market_is_reused_only_while_nothing_has_changed():
    sim = Simulator(SMALL.replace(behaviour="static"))
    first, second = run(sim, 2)
    sim.creators[0] += 1
    third = sim.run_epoch()
    assert second.market is first.market and second.user_utility is not first.user_utility
    expected = oracle.utility(oracle.relevance(sim.creators, sim.users, 3), 0.1)
    assert third.user_utility == pytest.approx(expected, abs=1e-6)

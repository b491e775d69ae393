import numpy as np
import pytest

from cext3 import ENVIRONMENTS, GameConfig, Simulator
from cext3.control.episode import play, scores
from cext3.control.methods.marginal import Marginal
from cext3.control.methods.marginal_soft import MarginalSoft
from cext3.control.methods.no_intervention import NoIntervention
from cext3.control.methods.planner import Planner
from cext3.control.methods.uir import UIR
from cext3.control.response import ResponseModel
from cext3.control.scenario import Scenario
from tests.game import oracle


def test_the_response_model_matches_the_oracles_gradients():
    config = GameConfig(group_sizes=(30, 12, 5), n_creators=7, dim=3)
    simulator, weights = Simulator(config), np.array([0.3, 2.0, 4.0])
    users, creators, pay_weights = simulator.users, simulator.creators, weights[simulator.groups]

    def gradient(rule, pay_weights):
        def pay(creator, shift):
            return oracle.pay(
                rule, creators, users, pay_weights, config, creator, creators[creator] + shift
            )

        return np.array(
            [[(pay(i, h) - pay(i, -h)) / 2e-6 for h in 1e-6 * np.eye(3)] for i in range(7)]
        )

    pull, uphill = (
        0.2 * gradient(oracle.engagement, pay_weights),
        gradient(oracle.contribution, np.ones(47)),
    )
    mean_pay = oracle.utility(oracle.relevance(creators, users, 3), 0.1) @ pay_weights / 7
    move = pull / np.hypot(np.linalg.norm(pull, axis=1), 0.05 * mean_pay)[:, None]
    expected = (
        (move * uphill).sum() / np.linalg.norm(uphill, axis=1).sum(),
        np.linalg.norm(move, axis=1).mean(),
    )
    model = ResponseModel(simulator)
    model.look_at(simulator.run_epoch(placement=creators))
    assert np.ravel(model.predict(weights[None], 0.05)) == pytest.approx(expected, abs=1e-3)


def test_the_planner_keeps_to_equation_9():
    simulator = Planner().simulator(Scenario(GameConfig(epochs=30)), "test", 0)
    weights = np.array([move.weights for move, _ in play(Planner(), simulator)])
    assert (weights.min(), weights.max()) == (0.2, 5.0)
    # Clipping upwards is all that can lift the sum above L.
    assert (np.where(weights > 0.2, weights, 0).sum(axis=1) <= 10 + 1e-9).all()


def test_the_planner_beats_uir_with_the_same_lever():
    scenario = Scenario(ENVIRONMENTS["sparse_random"])
    planner, uir = (scores(m, scenario, {}, 9, "validation", range(2)) for m in (Planner(), UIR()))
    assert (planner > 1.003 * uir).all()


def test_marginal_pay_drives_creators_away_when_matching_is_sharp_and_soft_pay_does_not():
    config = GameConfig(
        group_sizes=(100, 50, 20, 10),
        n_creators=240,
        dim=16,
        cluster_std=0.28,
        creator_init_std=0.17,
        temperature=0.01,
    )
    welfare, idle = [], []
    for method in (Marginal(), NoIntervention(), MarginalSoft()):
        *_, (_, epoch) = play(method, method.simulator(Scenario(config), "validation", 0))
        audience = epoch.audience
        welfare.append(epoch.welfare)
        idle.append((audience < 0.02 * audience.mean()).mean())
    assert welfare == sorted(welfare)
    assert idle[0] > 0.3 > 0.05 > idle[2]

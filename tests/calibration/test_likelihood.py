"""The compiled gradient and the held-out score, against the likelihood written out in full."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize_scalar
from scipy.sparse import csr_array

from cext3.calibration.likelihood import Pairs
from cext3.calibration.posterior import Cloud, Posterior


def model_of(kind, users, creators, appeal):
    clouds = (Cloud(x.astype("f4"), np.full((len(x), 1), -20, "f4")) for x in (users, creators))
    rates = np.zeros(len(users), "f4"), appeal.astype("f4"), np.zeros(1, "f4")
    return Posterior(kind, *clouds, *rates)


def affinity(kind, users, creators):
    if kind == "dot":
        return users @ creators.T
    return -np.sqrt(np.square(users[:, None] - creators).sum(axis=2) + 0.01)


def least_loss(kind, occurred, share, users, creators, appeal):
    def loss(activity, row, log_rates):
        chance = share * -np.expm1(-np.exp(activity + log_rates))
        return -np.log(np.where(row, chance, 1 - chance)).sum()

    rows = zip(occurred, affinity(kind, users, creators) + appeal, strict=True)
    return sum(minimize_scalar(loss, (-2, -1), args=row).fun for row in rows)


@pytest.mark.parametrize(("kind", "share"), [("distance", 1.0), ("dot", 0.7)])
def test_with_few_creators_the_gradient_is_exact(kind, share):
    rng = np.random.default_rng(0)
    point = [0.5 * rng.normal(size=shape) for shape in ((4, 2), (12, 2), (12,))]
    occurred = rng.permuted(np.arange(12) < np.full((4, 1), 3), axis=1)
    model = model_of(kind, *point)
    found = Pairs(csr_array(occurred), share).slopes(model, model.users[0], model.creators[0], rng)
    for index, slope in enumerate(found):

        def loss(values, index=index):
            moved = [*point[:index], values.reshape(point[index].shape), *point[index + 1 :]]
            return least_loss(kind, occurred, share, *moved)

        expected = approx_fprime(point[index].ravel(), loss, 1e-5)
        np.testing.assert_allclose(slope.ravel(), expected, atol=0.05)


def test_with_sampled_controls_the_truth_is_a_stationary_point():
    """Stretching the true positions, or shrinking them, must meet a slope back towards them."""
    rng = np.random.default_rng(0)
    users, creators, appeal = rng.normal(size=(2000, 3)), rng.normal(size=(600, 3)), np.zeros(600)
    rates = np.exp(affinity("distance", 2 * users, 2 * creators))
    rates *= 20 / rates.sum(axis=1, keepdims=True)
    pairs = Pairs(csr_array(rng.poisson(rates) > 0))

    def slope_by_stretch(stretch):
        model = model_of("distance", stretch * users, stretch * creators, appeal)
        slopes = pairs.slopes(model, model.users.mean, model.creators.mean, rng)
        return np.vdot(slopes.users, users) + np.vdot(slopes.creators, creators)

    assert slope_by_stretch(1.85) < 0 < slope_by_stretch(2.15)


def test_the_number_of_threads_changes_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    point = [rng.normal(size=shape) for shape in ((3000, 2), (500, 2), (500,))]
    pairs, found = Pairs(csr_array(rng.random((3000, 500)) < 0.05)), []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        model = model_of("dot", *point)
        found.append(
            pairs.slopes(model, model.users[0], model.creators[0], np.random.default_rng(1))
        )
    assert found[0].users.all()
    np.testing.assert_equal(*found)


def test_a_held_out_pair_is_scored_among_the_creators_new_to_its_user():
    appeal = np.log(np.arange(1, 1001))
    model = model_of("distance", np.zeros((1, 0)), np.zeros((1000, 0)), appeal)
    seen, held_out = (csr_array(np.arange(1000)[None] == creator) for creator in (999, 499))
    chance = np.exp(Pairs(seen, 0.7).log_chances(model, held_out))
    assert chance == pytest.approx([500 / np.arange(1, 1000).sum()], rel=2e-3)

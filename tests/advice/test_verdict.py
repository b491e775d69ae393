"""The recommendation follows the intervals, on scores whose answer is known."""

import numpy as np
import pytest
import xarray as xr

from cext3.advice.verdict import contenders, judge
from cext3.advice.worlds import WITH_EXIT

WOBBLE = np.array([-1, 1, 0, 0.5, -0.5])


def results(*conditions):
    """Each condition gives (gain, spread) in percent for `a`, `b` and the barred `central`."""
    scores = [
        [np.full(5, 0.5), *(0.5 * (1 + (gain + spread * WOBBLE) / 100) for gain, spread in row)]
        for row in conditions
    ]
    return xr.Dataset(
        dict.fromkeys(("score", "resampled_score"), (("condition", "method", "seed"), scores))
        | {"allowed": ("method", [0, 1, 1, 0])},
        {
            "method": ["no_intervention", "a", "b", "central"],
            "condition": [f"case {index}" for index in range(len(conditions))],
        },
    )


CLEAR = [(5, 0.1), (2, 0.1), (20, 0.1)]


def test_the_best_allowed_method_wins():
    verdict = judge(results(CLEAR, CLEAR))
    assert (verdict.recommended, verdict.tied_with, verdict.holds) == ("a", [], True)
    assert verdict.gain.mean == pytest.approx(5)


def test_a_gain_within_the_noise_is_not_recommended():
    verdict = judge(results([(1, 3), (-2, 0.1), (20, 0.1)], CLEAR))
    assert (verdict.featured, verdict.recommended) == ("a", "no_intervention")
    assert [(check.leader, check.status) for check in verdict.checks] == [("a", "flips")]


def test_a_sure_gain_beats_a_larger_doubtful_one():
    verdict = judge(results([(5, 9), (4, 0.1), (20, 0.1)]))
    assert (verdict.recommended, verdict.tied_with, verdict.holds) == ("b", ["a"], None)


@pytest.mark.parametrize(
    ("rerun", "leader", "status"),
    [
        ([(2, 0.1), (4, 0.1), (20, 0.1)], "b", "flips"),
        ([(1, 3), (0.5, 3), (20, 0.1)], "a", "unclear"),
        ([(4, 0.1), (4.1, 3), (20, 0.1)], "b", "holds"),
    ],
)
def test_other_worlds(rerun, leader, status):
    verdict = judge(results(CLEAR, rerun))
    assert (verdict.checks[0].leader, verdict.checks[0].status) == (leader, status)
    assert (verdict.recommended, verdict.holds) == ("a", status == "holds")


@pytest.mark.parametrize(
    ("elsewhere", "recommended"),
    [
        ([(-1, 0.1), (0.5, 0.1), (20, 0.1)], "b"),
        ([(1, 0.1), (5, 0.1), (20, 0.1)], "b"),
        ([(-3, 0.1), (-4, 0.1), (20, 0.1)], "no_intervention"),
    ],
)
def test_a_loss_or_a_large_regret_elsewhere_outweighs_a_lead_as_assumed(elsewhere, recommended):
    assert judge(results(CLEAR, elsewhere)).recommended == recommended


def test_a_gain_from_driving_creators_out_counts_for_nothing():
    scores = results(CLEAR, [(30, 0.1), (60, 0.1), (20, 0.1)])
    verdict = judge(scores.assign_coords(condition=["as assumed", WITH_EXIT]))
    assert verdict.recommended == "a"
    np.testing.assert_allclose(verdict.ranges(), 5)  # At a welfare of 0.5, both units agree.


def test_those_that_clearly_gain_go_on_first():
    assert contenders(results([(5, 9), (4, 0.1), (20, 0.1)])) == (["b", "a"], [])

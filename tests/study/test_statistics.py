import numpy as np
import pytest
from scipy import stats

from cext3.study.game_cell import gini
from cext3.study.statistics import Interval, gain_interval, mean_interval
from cext3.study.summary import top_tenth_share


def test_independent_trials_get_students_interval():
    values = np.random.default_rng(0).normal(size=12)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_interval(values)[1:] == pytest.approx(expected)
    assert mean_interval(values[None]) == mean_interval(values)


@pytest.mark.parametrize("seeds", [2, 3, 5])
@pytest.mark.parametrize("spread_between_seeds", [0, 0.001, 0.02])
@pytest.mark.parametrize("gain", [0, 1], ids=["A/A", "A/B"])
def test_gains_cover_the_truth_93_to_97_times_in_100(seeds, spread_between_seeds, gain):
    """An untrained method has no spread between seeds; a trained one has its luck in training."""
    rng, trials = np.random.default_rng(1), 1500
    populations = rng.normal(0.6, 0.02, (trials, seeds, 20))
    luck = rng.normal(0, spread_between_seeds, (trials, seeds, 1))
    values, reference = populations + 0.002 * rng.standard_t(5, (2, *populations.shape))
    intervals = map(gain_interval, (1 + gain / 100) * values + luck, reference)
    assert 0.93 <= np.mean([each.low <= gain <= each.high for each in intervals]) <= 0.97


def test_pairing_removes_what_populations_share():
    reference = np.random.default_rng(2).normal(0.6, 0.05, (3, 20))
    assert gain_interval(1.002 * reference, reference) == pytest.approx((0.2, 0.2, 0.2))


def test_one_observation_has_no_interval():
    assert gain_interval([[0.66]], [[0.6]]).text(unit="%") == "+10.00%"


def test_gini_is_half_the_relative_mean_difference():
    values, counts = np.array([0.2, 0.9, 0.5, 0.0]), np.array([1, 3, 2, 1])
    people = values.repeat(counts)
    expected = np.abs(people[:, None] - people).mean() / (2 * people.mean())
    assert gini(values, counts.astype(float)) == pytest.approx(expected)


def test_top_tenth_share():
    assert top_tenth_share(np.ones(25)) == pytest.approx(0.1)
    assert top_tenth_share(np.array([-5, 6, 2, *[0] * 7])) == pytest.approx(0.75)


def test_what_rounds_to_zero_has_no_sign():
    assert Interval(-0.001, -0.004, 0.3).text(unit="%") == "0.00% [0.00, +0.30]"

"""Means and paired gains with 95% intervals."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

LEVEL = 0.95
_SIGN_OF_ZERO = re.compile(r"(?<!e)[-+](?=0(?:\.0+)?(?![.\d]))")


class Interval(NamedTuple):
    """An estimate and its 95% interval, which is NaN if one observation is all there is."""

    mean: float
    low: float
    high: float

    def text(self, spec: str = "+.2f", unit: str = "") -> str:
        """For example `+0.52% [+0.31, +0.73]`. What rounds to zero has no sign."""
        if np.isnan(self.mean):
            return "–"
        bounds = "" if np.isnan(self.low) else f" [{self.low:{spec}}, {self.high:{spec}}]"
        return _SIGN_OF_ZERO.sub("", f"{self.mean:{spec}}{unit}{bounds}")


NO_INTERVAL = Interval(np.nan, np.nan, np.nan)


def mean_interval(values: ArrayLike) -> Interval:
    """Return the mean of independent trials (n,), or of episodes in seeds (seeds, episodes).

    Episodes of one seed may share a trained policy, so this is Student's interval over the seeds'
    means. It covers 95% of the time whether or not seeds differ by more than their episodes do.
    With one seed the interval is over its episodes, and leaves out the chance in training.
    """
    table = np.asarray(values, dtype=np.float64)
    table = table.reshape(-1, 1) if table.ndim < 2 or len(table) == 1 else table
    seeds, mean = len(table), float(table.mean()) if table.size else np.nan
    if seeds < 2:
        return Interval(mean, np.nan, np.nan)
    variance = table.mean(axis=1).var(ddof=1)
    margin = float(stdtrit(seeds - 1, (1 + LEVEL) / 2) * np.sqrt(variance / seeds))
    return Interval(mean, mean - margin, mean + margin)


def ratio_interval(numerator: ArrayLike, denominator: ArrayLike) -> Interval:
    """Return mean(numerator) / mean(denominator) for paired values, by the delta method."""
    above, below = np.asarray(numerator, np.float64), np.asarray(denominator, np.float64)
    if below.mean() == 0:
        return NO_INTERVAL
    ratio = above.mean() / below.mean()
    return mean_interval(ratio + (above - ratio * below) / below.mean())


def gain_interval(values: ArrayLike, reference: ArrayLike) -> Interval:
    """Return the paired gain over a reference, in percent of the size of the reference's mean."""
    # Utility can be negative, and a rise is a gain all the same.
    size = np.multiply(reference, np.sign(np.asarray(reference).mean()))
    return ratio_interval(100 * np.subtract(values, reference, dtype=np.float64), size)

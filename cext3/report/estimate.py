"""A number or an interval as people read it, in every table, figure and sentence."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cext3.study.statistics import Interval, mean_interval

_MOST_EXTRA_DIGITS = 3


@dataclass(frozen=True)
class Estimate:
    """As a cell of a table, it is marked if it is a clear gain or a clear loss.

    Zero has no sign. If an end of the interval would round to zero, more digits show its side.
    """

    value: Interval | float
    spec: str = "+.2f"
    unit: str = ""
    better: int = 0
    """The sign of an improvement, or 0 if this is no change, or is not to be judged."""

    @classmethod
    def mean(cls, trials: ArrayLike, spec: str, unit: str = "", better: int = 0) -> "Estimate":
        return cls(mean_interval(trials), spec, unit, better)

    @property
    def interval(self) -> Interval:
        if isinstance(self.value, Interval):
            return self.value
        return Interval(float(self.value), np.nan, np.nan)

    @property
    def outcome(self) -> int:
        """1 for a clear gain, -1 for a clear loss, and otherwise 0."""
        side = int(self.interval.low > 0) - int(self.interval.high < 0)
        return self.better * side if side and self._spec_that_shows_ends() else 0

    def _spec_that_shows_ends(self) -> str | None:
        """Return None if an end is so near zero that rounding error may have put it there."""
        start, _, rest = self.spec.partition(".")
        nearest = min(abs(self.interval.low), abs(self.interval.high))
        for extra in range(_MOST_EXTRA_DIGITS + 1) if nearest > 0 else ():
            spec = f"{start}.{int(rest[:-1]) + extra}{rest[-1]}"
            if re.search("[1-9]", format(nearest, spec)):
                return spec
        return None

    def point(self) -> str:
        """Return the mean alone, as in `+0.52%`."""
        mean = self.interval.mean
        is_clear = self.interval.low > 0 or self.interval.high < 0
        spec = Estimate(Interval(mean, mean, mean), self.spec)._spec_that_shows_ends()
        return Interval(mean, np.nan, np.nan).text(
            spec if is_clear and spec else self.spec, self.unit
        )

    def __str__(self) -> str:
        return self.interval.text(self._spec_that_shows_ends() or self.spec, self.unit)

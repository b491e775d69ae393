"""Turn a log's numeric and categorical columns, gaps and all, into a click model's inputs."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import logit

from cext3.errors import InputError
from cext3.promotion.arrays import Array, Indices
from cext3.readers.click_log import ClickLog

MOST_CATEGORIES = 200
"""Indicator inputs in all. The cost of valuing an impression grows with their square."""
RAREST_CATEGORY = 10
_LARGEST_INPUT = 5.0
_SUREST_PCTR = 1e-7


class Scale(NamedTuple):
    """Centres and scales numbers, with long tails drawn in and gaps at the centre."""

    centre: float
    typical: float
    spread: float

    @classmethod
    def of(cls, values: Array) -> Self | None:
        seen = values[~np.isnan(values)]
        if not len(seen) or np.ptp(seen) == 0:
            return None
        centre = np.median(seen)
        typical = np.median(np.abs(seen[seen != centre] - centre))
        return cls(centre, typical, np.arcsinh((seen - centre) / typical).std())

    def apply(self, values: Array) -> Array:
        tamed = np.arcsinh((values - self.centre) / self.typical) / self.spread
        return np.nan_to_num(np.clip(tamed, -_LARGEST_INPUT, _LARGEST_INPUT))


class Features:
    """Scales and categories are learnt from the `known` rows only.

    Inputs are made a trial at a time, since a whole log's would not fit in memory. The logit of
    the user's own pCTR, if there is one, is the first input.
    """

    def __init__(self, log: ClickLog, known: Indices) -> None:
        self._amounts: list[NDArray[np.floating]] = []
        if log.pctrs is not None:
            self._amounts.append(logit(log.pctrs.clip(_SUREST_PCTR, 1 - _SUREST_PCTR)))
        categories = []
        for column in log.sheet.roles.get("numeric", []):
            values = column.numbers(gaps=True)
            if scale := Scale.of(values[known]):
                self._amounts.append(scale.apply(values).astype(np.float32))
            if np.isnan(values).any():  # That a value is missing may itself predict a click.
                categories.append(np.isnan(values).astype(np.int32))
        for column in log.sheet.roles.get("categorical", []):
            categories.append(column.labels(gaps=True).codes.astype(np.int32) + 1)

        candidates = []
        for index, codes in enumerate(categories):
            counts = np.bincount(codes[known])
            counts[counts.argmax()] = 0  # The intercept stands for the commonest.
            frequent = np.flatnonzero(counts >= RAREST_CATEGORY)
            candidates += [(-counts[code], index, code) for code in frequent]
        commonest = sorted(candidates)[:MOST_CATEGORIES]
        # For each column with indicators: its rows' codes, and each code's input, or -1 for none.
        inputs = {index: np.full(categories[index].max() + 1, -1) for _, index, _ in commonest}
        for place, (_, index, code) in enumerate(commonest, start=len(self._amounts)):
            inputs[index][code] = place
        self._indicators = [(categories[index], places) for index, places in inputs.items()]
        self._width = len(self._amounts) + len(commonest)
        if not self._width:
            raise InputError(
                f"{log.sheet.file} has no feature to learn from: each is constant, or has no "
                f"second value that occurs {RAREST_CATEGORY} times."
            )

    def of(self, rows: Indices) -> csr_array:
        """Return (rows, k) inputs."""
        places = [np.full(len(rows), place) for place in range(len(self._amounts))]
        places += [inputs[codes[rows]] for codes, inputs in self._indicators]
        values = [amounts[rows] for amounts in self._amounts]
        values += [np.ones(len(rows))] * len(self._indicators)
        columns = np.stack(places, axis=1, dtype=np.int32)
        present = columns >= 0
        ends = np.concatenate([[0], present.sum(axis=1).cumsum()])
        entries = np.stack(values, axis=1, dtype=float)[present], columns[present], ends
        return csr_array(entries, shape=(len(rows), self._width))

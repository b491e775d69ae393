"""Greedy selection from a pool, under a count or a budget."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cext3.errors import InputError
from cext3.promotion.arrays import Array, Indices, checked_amount, finite_array
from cext3.promotion.information.coverage import Coverage
from cext3.promotion.information.utilities import Utility

_FIRST_BATCH = 16


class Selection(NamedTuple):
    """What greedy selection picked from a pool."""

    chosen: Indices
    """Rows of the pool, in the order picked."""
    gains: Array
    """What each added."""

    @property
    def value(self) -> float:
        """The sum of the gains."""
        return float(self.gains.sum())


def select_by_count(utility: Utility, rows: Array, count: int) -> Selection:
    """Pick `count` of the (n, width) rows, leaving `utility` as it was.

    For a submodular utility the result is within `1 - 1/e` of the best set.
    """
    if not 0 <= count <= len(rows):
        raise InputError(f"cannot pick {count} from a pool of {len(rows)}")
    ones = np.ones(len(rows))
    return _greedy(utility, rows, ones, count, divisors=ones)


def select_by_budget(utility: Utility, rows: Array, costs: ArrayLike, budget: float) -> Selection:
    """Pick rows whose costs (n,) fit the budget, leaving `utility` as it was.

    Greedy by gain per cost and greedy by gain can each be arbitrarily bad. The better of the two
    is within `(1 - 1/e) / 2` of the best set for a submodular utility.
    """
    prices = finite_array(costs, "costs", 1)
    if len(prices) != len(rows) or (prices <= 0).any():
        raise InputError(f"each of the {len(rows)} rows needs one positive cost")
    budget = checked_amount(budget, "budget")
    runs = [_greedy(utility, rows, prices, budget, by) for by in (prices, np.ones(len(rows)))]
    return max(runs, key=lambda selection: selection.value)


def _greedy(
    utility: Utility, rows: Array, costs: Array, budget: float, divisors: Array
) -> Selection:
    utility = deepcopy(utility)
    rows = finite_array(rows, "rows", 2)
    if type(utility) is Coverage and len(rows):
        return _greedy_coverage(utility, rows, costs, budget, divisors)
    scores = np.full(len(rows), np.inf)  # upper bounds on gain / divisor
    open_rows = costs <= budget
    chosen: list[int] = []
    gains: list[float] = []
    spent = 0.0
    while open_rows.any():
        scores[~open_rows] = -np.inf
        if utility.submodular and chosen:
            _refresh_leaders(utility, rows, divisors, scores)
        else:
            scores = np.where(open_rows, utility.gains(rows) / divisors, -np.inf)
        best = int(scores.argmax())
        chosen.append(best)
        gains.append(scores[best] * divisors[best])
        utility.absorb(rows[best])
        spent += costs[best]
        open_rows[best] = False
        open_rows &= spent + costs <= budget
    return Selection(np.array(chosen, dtype=np.intp), np.array(gains))


def _greedy_coverage(
    coverage: Coverage, rows: Array, costs: Array, budget: float, divisors: Array
) -> Selection:
    from cext3.promotion.information.facility_location import (
        lazy_greedy,  # only coverage pays for Numba
    )

    if rows.shape[1] != len(coverage.best):
        raise InputError(f"rows have {rows.shape[1]} columns for {len(coverage.best)} points")
    chosen, gains = lazy_greedy(
        np.ascontiguousarray(rows), coverage.best, costs, float(budget), divisors
    )
    return Selection(np.array(chosen, dtype=np.intp), np.array(gains))


def _refresh_leaders(utility: Utility, rows: Array, divisors: Array, scores: Array) -> None:
    """Lazy evaluation: recompute bounds, in growing batches, until a fresh score leads."""
    order = np.argsort(-scores)[: np.count_nonzero(scores > -np.inf)]
    start, size, leader = 0, _FIRST_BATCH, -np.inf
    while start < len(order) and scores[order[start]] >= leader:
        batch = order[start : start + size]
        scores[batch] = utility.gains(rows[batch]) / divisors[batch]
        leader = max(leader, scores[batch].max())
        start += size
        size += size // 2

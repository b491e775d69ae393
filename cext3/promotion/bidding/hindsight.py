"""The most value that a budget could have bought, had every price been known beforehand."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cext3.errors import InputError
from cext3.promotion.arrays import Flags, checked_amount, finite_array


class HindsightOptimum(NamedTuple):
    """The most that a budget could have bought at known prices."""

    value: float
    """The knapsack's linear relaxation, so no bidder can beat it, at first or second price.

    It is the value of `won` plus that of the part of one more impression that the change buys.
    """
    won: Flags
    """(auctions,): the impressions bought whole."""
    spend: float
    """What `won` costs."""
    shadow_price: float
    """The value of one more unit of money; 0 if the budget buys everything of value."""


def hindsight_optimum(values: ArrayLike, prices: ArrayLike, budget: float) -> HindsightOptimum:
    """Return the most that a budget could have bought, at known (auctions,) `prices`.

    Impressions are bought in order of value for money.
    """
    return hindsight_optima(values, prices, [budget])[0]


def hindsight_optima(
    values: ArrayLike, prices: ArrayLike, budgets: Iterable[float]
) -> list[HindsightOptimum]:
    """The optimum for each of several budgets, from one sort."""
    gains, costs = finite_array(values, "values", 1), finite_array(prices, "prices", 1)
    if len(gains) != len(costs) or (gains < 0).any() or (costs < 0).any():
        raise InputError("each auction needs one value and one price, both 0 or more")
    wanted = np.flatnonzero(gains)
    order = wanted[np.argsort(costs[wanted] / gains[wanted], kind="stable")]
    running_cost = np.cumsum(costs[order])

    def optimum(budget: float) -> HindsightOptimum:
        count = int(np.searchsorted(running_cost, budget, side="right"))
        won = np.zeros(len(gains), dtype=bool)
        won[order[:count]] = True
        spend = float(running_cost[count - 1]) if count else 0.0
        margin = float(gains[order[count]] / costs[order[count]]) if count < len(order) else 0.0
        return HindsightOptimum(
            float(gains[won].sum()) + margin * (budget - spend), won, spend, margin
        )

    return [optimum(checked_amount(budget, "budget")) for budget in budgets]

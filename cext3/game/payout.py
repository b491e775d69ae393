"""The second stage of pay, in plain NumPy: from each creator's total to the money that it gets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from cext3.game.parts import Catalogue, Part
from cext3.game.population import Array, Indices

Schedule = Callable[[Array, Array], Array]
"""(total (..., n), position (..., n, d)) -> pay (..., n), each creator's from its own alone."""


@dataclass(frozen=True)
class Statement:
    """The platform's books for one epoch, with an entry for each creator."""

    total: Array
    """(n,): what the pay rule and any earlier stage gave it; zero if it is absent."""
    position: Array
    """(n, d): its content."""
    present: NDArray[np.bool_]
    """(n,): whether it is in the market."""
    tenure: Indices
    """(n,): earlier epochs that it has spent there since it last entered."""
    pay: Array | None = None
    """(n,): what it was paid in the end. Past statements have this."""


@dataclass(frozen=True)
class LinearSchedule:
    """rate * total + base, and `retainer` more at the position `kept` (n, d).

    Creators can search under such terms in one pass of the kernel.
    """

    rate: float = 1.0
    base: float = 0.0
    retainer: float = 0.0
    kept: Array | None = None

    def __call__(self, total: Array, position: Array) -> Array:
        pay = self.rate * total + self.base
        if self.kept is None:
            return pay
        return pay + self.retainer * (position == self.kept).all(axis=-1)


class Payout(Part):
    """The base of all second stages. Define `schedule`."""

    memory: ClassVar[int] = 10
    """Past statements that it is shown."""

    def schedule(self, books: Statement, history: Sequence[Statement]) -> Schedule:
        """Return the terms of an epoch whose `books` are these, after `history` (latest last).

        It is asked twice an epoch: to pay creators, and for the terms that they plan by, which are
        those of a next epoch in which nothing has changed. `history` is never empty: it begins
        with creators' starting positions, unpaid.
        """
        raise NotImplementedError(f"{type(self).__name__} must define schedule(books, history)")


class Budget(Payout):
    """Shares a fixed sum in proportion to totals, counted from the lowest if that is negative.

    Creators take the rate as given. If all totals are zero, they share the sum equally.
    """

    total: float = Field(gt=0, le=1e12)
    """The sum paid in each epoch."""

    def schedule(self, books: Statement, history: Sequence[Statement]) -> Schedule:
        return share_out(self.total, books.total[books.present])


def share_out(budget: float, totals: Array) -> LinearSchedule:
    """Return terms under which these totals get the budget, and none gets less than zero."""
    lowest = float(totals.min(initial=0.0))
    if (claimed := float((totals - lowest).sum())) > 0:
        rate = budget / claimed
        return LinearSchedule(rate, -rate * lowest)
    return LinearSchedule(1.0, budget / max(len(totals), 1) - lowest)


class Retainer(Payout):
    """A bonus for content that has not changed since the last epoch."""

    bonus: float = Field(default=0.05, ge=0, le=1e6)
    """The bonus, as a share of the mean size of a creator's total."""

    def schedule(self, books: Statement, history: Sequence[Statement]) -> Schedule:
        amount = self.bonus * np.abs(books.total).sum() / max(books.present.sum(), 1)
        return LinearSchedule(retainer=float(amount), kept=history[-1].position)


PAYOUTS = Catalogue("payout", Payout, budget=Budget, retainer=Retainer)

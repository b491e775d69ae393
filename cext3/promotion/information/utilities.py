"""Set functions over impressions. Each sees an impression as one row of numbers."""

from abc import ABC, abstractmethod

import numpy as np

from cext3.promotion.arrays import Array, checked_amount

_FIRST_REACH = 8  # rows that are valued after a change; it doubles while nothing changes


class Utility(ABC):
    """The value of a growing set of impressions; 0 while the set is empty."""

    submodular: bool
    """Whether no gain can grow as the set does, which is what lazy greedy selection needs."""

    value: float = 0.0

    @abstractmethod
    def gains(self, rows: Array) -> Array:
        """(n,) what each of the (n, width) rows would add to the set, taken on its own."""

    def add(self, rows: Array) -> None:
        """Put a batch of (n, width) rows into the set."""
        for row in rows:
            self.value += float(self.gains(row[None])[0])
            self.absorb(row)

    @abstractmethod
    def absorb(self, row: Array) -> None:
        """Update what later gains depend on, leaving `value` to `add`."""

    def is_changed_by(self, row: Array) -> bool:
        """Say whether absorbing a row may change any gain."""
        return True

    def look_ahead(self, rows: Array) -> "Lookahead":
        """Prepare to value (n, width) rows one after another, of which some are absorbed."""
        return Lookahead(self, rows)


class Lookahead:
    """The gains of rows that come in order, each given the rows absorbed before it.

    One row at a time, nearly all the cost is NumPy's for each call. So gains are worked out for
    several rows at once, and again only when the set has changed in a way that matters.
    """

    def __init__(self, utility: Utility, rows: Array) -> None:
        self._utility, self._rows = utility, rows
        self._gains: list[float] = [0.0] * len(rows)
        self._known_until, self._reach = 0, len(rows)

    def gain(self, index: int) -> float:
        if index >= self._known_until:
            ahead = slice(index, index + self._reach)
            self._gains[ahead] = self._utility.gains(self._rows[ahead]).tolist()
            self._known_until, self._reach = ahead.stop, 2 * self._reach
        return self._gains[index]

    def absorb(self, index: int, row: Array) -> None:
        """Absorb the row at `index`, which may have changed now that its label is known."""
        if self._utility.is_changed_by(row):
            self._utility.absorb(row)
            self._known_until, self._reach = 0, _FIRST_REACH

    def close(self) -> None:
        """Leave the utility with every row absorbed."""


class Additive(Utility):
    """A row is one number, such as a pCTR or an entropy, and a set's value is their sum."""

    submodular = True

    def gains(self, rows: Array) -> Array:
        return rows[:, 0].copy()

    def absorb(self, row: Array) -> None:
        """No gain depends on the set."""

    def is_changed_by(self, row: Array) -> bool:
        return False


class Gated(Utility):
    """The confidence gate. A row is a flag, set where the model is unsure, then `inner`'s row.

    A flagged impression gains `high_value`, whatever `inner` says.
    """

    def __init__(self, inner: Utility, high_value: float) -> None:
        self.inner = inner
        self.high_value = high_value
        self.submodular = inner.submodular

    def gains(self, rows: Array) -> Array:
        return np.where(rows[:, 0], self.high_value, self.inner.gains(rows[:, 1:]))

    def absorb(self, row: Array) -> None:
        self.inner.absorb(row[1:])

    def is_changed_by(self, row: Array) -> bool:
        return self.inner.is_changed_by(row[1:])


class Objective(Utility):
    """`F = beta V + (1 - beta) U`. A row is the pCTR, then the row of the information `U`.

    `exchange_rate` is the value of one unit of information in clicks; the slides use 1.
    """

    def __init__(self, information: Utility, beta: float, exchange_rate: float = 1.0) -> None:
        self.information = information
        self.beta = checked_amount(beta, "beta", 1.0)
        self.exchange_rate = exchange_rate
        self.submodular = information.submodular or beta == 1

    def gains(self, rows: Array) -> Array:
        return self.beta * rows[:, 0] + self.weight * self.information.gains(rows[:, 1:])

    @property
    def weight(self) -> float:
        """What one unit of information adds to `F`."""
        return (1 - self.beta) * self.exchange_rate

    def absorb(self, row: Array) -> None:
        self.information.absorb(row[1:])

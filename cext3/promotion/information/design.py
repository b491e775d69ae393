"""Optimal experimental design. A row is a vector g that adds `g g'` to the information J."""

import numpy as np

from cext3.errors import InputError
from cext3.promotion.arrays import Array, finite_array
from cext3.promotion.information.utilities import Lookahead, Utility

_BLOCK = 48  # rows whose products with one another are kept


class _Design(Utility):
    """Keeps the inverse of J by Sherman-Morrison updates, so a row costs O(d^2)."""

    def __init__(self, information: Array) -> None:
        """Start from (d, d) information, such as `gamma I`."""
        try:
            root = np.linalg.inv(np.linalg.cholesky(finite_array(information, "information", 2)))
        except np.linalg.LinAlgError as error:
            raise InputError(
                "the starting information must be positive definite; "
                "raise the prior precision or standardise the features"
            ) from error
        self.covariance = root.T @ root

    def absorb(self, row: Array) -> None:
        shift = self.covariance @ row
        shift /= np.sqrt(1 + row @ shift)
        self.covariance -= np.outer(shift, shift)


class DOptimal(_Design):
    """The rise in `log det J`."""

    submodular = True

    def gains(self, rows: Array) -> Array:
        return np.log1p(np.vecdot(rows @ self.covariance, rows))


class AOptimal(_Design):
    """The fall in `trace(J^-1)`, the parameters' total variance."""

    submodular = False

    def gains(self, rows: Array) -> Array:
        shifts = rows @ self.covariance
        projected = self.project(shifts)
        return np.vecdot(projected, projected) / (1 + np.vecdot(shifts, rows))

    def project(self, shifts: Array) -> Array:
        """Map (n, d) shifts to vectors whose squared length is the fall in variance that counts."""
        return shifts

    def look_ahead(self, rows: Array) -> Lookahead:
        return _VarianceLookahead(self, rows)


class IOptimal(AOptimal):
    """The fall in `sum g' J^-1 g` over (k, d) validation vectors: Theorem 1's G."""

    def __init__(self, information: Array, validation: Array) -> None:
        if not len(validation):
            raise InputError("the validation set is empty, so no variance can be reduced")
        super().__init__(information)
        # R'R equals V'V, and R has at most d rows however large the validation set is.
        vectors = finite_array(validation, "validation vectors", 2)
        self._root = np.asarray(np.linalg.qr(vectors, mode="r"))

    def project(self, shifts: Array) -> Array:
        return shifts @ self._root.T


class _VarianceLookahead(Lookahead):
    """For rows that no label changes. Each win updates the rows' products with one another, and
    the (d, d) covariance takes the wins of a whole block at once, by Woodbury's identity.
    """

    def __init__(self, design: AOptimal, rows: Array) -> None:
        self._design, self._rows = design, rows
        self._start = self._stop = 0
        self._taken: list[int] = []

    def _begin_block(self, start: int) -> None:
        self.close()
        rows = self._rows[start : start + _BLOCK]
        self._start, self._stop = start, start + len(rows)
        self._shifts = rows @ self._design.covariance
        projected = self._design.project(self._shifts)
        self._first_overlaps = self._shifts @ rows.T + np.eye(len(rows))  # I + g' J^-1 g
        self._overlaps, self._falls = self._first_overlaps.copy(), projected @ projected.T

    def gain(self, index: int) -> float:
        if index >= self._stop:
            self._begin_block(index)
        at = index - self._start
        return max(0.0, self._falls.item(at, at) / self._overlaps.item(at, at))

    def absorb(self, index: int, row: Array) -> None:
        self._taken.append(at := index - self._start)
        later = slice(at + 1, None)
        shares = self._overlaps[later, at, None] / self._overlaps.item(at, at)
        self._overlaps[later] -= shares * self._overlaps[at]
        falls = self._falls[at:]
        falls[1:] -= shares * falls[0]
        falls[1:, later] -= falls[1:, at, None] * shares.T

    def close(self) -> None:
        if taken := self._taken:
            root = np.linalg.cholesky(self._first_overlaps[taken][:, taken])
            shifts = np.linalg.inv(root) @ self._shifts[taken]
            self._design.covariance -= shifts.T @ shifts
            self._taken = []

"""Gradient coverage: how near each validation gradient is to one that has been bought."""

import numpy as np

from cext3.errors import InputError
from cext3.promotion.arrays import Array
from cext3.promotion.information.factored import Gradients
from cext3.promotion.information.utilities import Utility

_BLOCK_ENTRIES = 2**16  # temporaries of this size stay in the processor's cache


class GradientKernel:
    """`exp(-sharpness |g - g'|^2)` against fixed validation gradients.

    `sharpness` is the slides' kernel lambda. Left out, it is one over the mean squared distance
    between validation gradients, which suits gradients of any scale.
    """

    def __init__(self, validation: Gradients, sharpness: float | None = None) -> None:
        if not len(validation):
            raise InputError("the validation set is empty, so there is nothing to cover")
        if sharpness is not None and not 0 < sharpness < np.inf:
            raise InputError(f"sharpness is {sharpness}; it must be positive")
        # Column-major storage turns one impression's products into contiguous sweeps.
        self.validation = Gradients(
            tuple((np.asfortranarray(d), np.asfortranarray(x)) for d, x in validation.layers)
        )
        self._squared_norms = validation.squared_norms()
        self.sharpness = self._natural_sharpness() if sharpness is None else sharpness

    def _natural_sharpness(self) -> float:
        count = len(self.validation)
        mean_squared = sum(np.sum((d.T @ x / count) ** 2) for d, x in self.validation.layers)
        spread = 2 * float(self._squared_norms.mean() - mean_squared)
        return 1 / spread if spread > 1e-12 * self._squared_norms.mean() else 1.0

    def __call__(self, gradients: Gradients) -> Array:
        """(n, validation points) similarities: the rows that `Coverage` takes."""
        exponent = gradients.inner(self.validation)
        exponent -= 0.5 * self._squared_norms
        exponent -= 0.5 * gradients.squared_norms()[:, None]
        exponent *= 2 * self.sharpness
        return np.exp(np.minimum(exponent, 0.0, out=exponent), out=exponent)


class Coverage(Utility):
    """Facility location: the sum, over validation points, of the best similarity in the set."""

    submodular = True

    def __init__(self, points: int) -> None:
        self.best = np.zeros(points)  # the cached maxima

    def gains(self, rows: Array) -> Array:
        gains = np.empty(len(rows))
        step = max(1, _BLOCK_ENTRIES // len(self.best))
        for start in range(0, len(rows), step):
            excess = rows[start : start + step] - self.best
            np.maximum(excess, 0.0, out=excess).sum(axis=1, out=gains[start : start + step])
        return gains

    def add(self, rows: Array) -> None:
        self.absorb(rows.max(axis=0, initial=0.0))
        self.value = float(self.best.sum())

    def absorb(self, row: Array) -> None:
        np.maximum(self.best, row, out=self.best)

    def is_changed_by(self, row: Array) -> bool:
        return bool((row > self.best).any())

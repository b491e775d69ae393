"""Plain geometry, for behaviours, observations and measures. The kernels compute their own."""

from collections.abc import Callable

import numpy as np


def distances(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return (points, centres) distances."""
    # From a nearby origin, or the expansion would cancel away the answer.
    points, centres = points - centres[0], centres - centres[0]
    squared = np.square(points).sum(1)[:, None] + np.square(centres).sum(1) - 2 * points @ centres.T
    return np.sqrt(np.maximum(squared, 0))


def lengths(vectors: np.ndarray) -> np.ndarray:
    """Return lengths along the last axis."""
    return np.sqrt(np.vecdot(vectors, vectors))


def unit_length(vectors: np.ndarray) -> np.ndarray:
    """Scale vectors along the last axis to length 1. A zero vector stays zero."""
    return vectors / np.maximum(lengths(vectors)[..., None], 1e-300)


def numerical_gradient(
    function: Callable[[np.ndarray], np.ndarray], points: np.ndarray
) -> np.ndarray:
    """Return the (k, d) gradient of a function from (k, d) points to a value for each."""
    nudge = 1e-6 * max(float(np.abs(points).max(initial=0)), 1e-3)
    rises = [function(points + h) - function(points - h) for h in nudge * np.eye(points.shape[1])]
    return np.column_stack(rises) / (2 * nudge)

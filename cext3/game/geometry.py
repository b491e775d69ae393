"""Distances for observations and measures. The kernels compute their own."""

import numpy as np


def distances(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return (points, centres) distances."""
    squared = np.square(points).sum(1)[:, None] + np.square(centres).sum(1) - 2 * points @ centres.T
    return np.sqrt(np.maximum(squared, 0))

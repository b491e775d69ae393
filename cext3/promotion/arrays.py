"""Array types, and the checks that every array passes before it can touch any state."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cext3.errors import InputError

Array = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]


class Labelled(NamedTuple):
    """Impressions whose outcome is known."""

    features: Array
    """(n, d)."""
    labels: Array
    """(n,): 1 for a click, and otherwise 0."""

    def take(self, rows: slice | Flags | Indices) -> "Labelled":
        """Return some of the rows."""
        return Labelled(self.features[rows], self.labels[rows])

    def join(self, other: "Labelled") -> "Labelled":
        """Return these rows followed by the other's."""
        return Labelled(
            np.concatenate([self.features, other.features]),
            np.concatenate([self.labels, other.labels]),
        )


def floats(column: Array) -> Iterator[float]:
    """Python's own numbers, which are quicker than NumPy's, without a list of them all."""
    return iter(memoryview(np.ascontiguousarray(column)))  # type: ignore[arg-type]


def finite_array(values: ArrayLike, name: str, ndim: int) -> Array:
    """Return a float64 array of `ndim` dimensions, or name the first entry that is unusable."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numeric: {error}") from error
    if array.ndim != ndim:
        raise InputError(f"{name} must have {ndim} dimension(s), not the shape {array.shape}")
    if not np.isfinite(array).all():
        position = np.argwhere(~np.isfinite(array))[0].tolist()
        where = f"{name}{position}" if ndim else name
        raise InputError(f"{where} is {array[tuple(position)]}; it must be finite")
    return array


def checked_amount(value: float, name: str, most: float = np.inf) -> float:
    """Return a finite number between 0 and `most`."""
    # A plain float in range is the hot path of every bid.
    if isinstance(value, float) and 0.0 <= value <= most and value != math.inf:
        return float(value)
    amount = float(finite_array(value, name, 0))
    if not 0.0 <= amount <= most:
        limit = "0 or more" if most == np.inf else f"between 0 and {most}"
        raise InputError(f"{name} is {amount}; it must be {limit}")
    return amount


def checked_features(values: ArrayLike, width: int | None, name: str = "features") -> Array:
    """Return (n, width) finite features."""
    features = finite_array(values, name, 2)
    if width is not None and features.shape[1] != width:
        raise InputError(f"{name} have {features.shape[1]} columns; the model takes {width}")
    return features


def checked_labels(values: ArrayLike, count: int, name: str = "labels") -> Array:
    """Return (count,) labels, each 0 or 1."""
    labels = finite_array(values, name, 1)
    if len(labels) != count:
        raise InputError(f"there are {len(labels)} {name} for {count} rows of features")
    wrong = np.flatnonzero((labels != 0) & (labels != 1))
    if len(wrong):
        raise InputError(f"{name}[{wrong[0]}] is {labels[wrong[0]]}; a label is 0 or 1")
    return labels


def checked_labelled(data: tuple[ArrayLike, ArrayLike], width: int | None, name: str) -> Labelled:
    """Return a private copy of a non-empty (features, labels) pair."""
    if not np.size(data[0]):
        raise InputError(f"the {name} set is empty; it needs at least one labelled impression")
    features = checked_features(data[0], width, f"{name} features")
    labels = checked_labels(data[1], len(features), f"{name} labels")
    return Labelled(features.copy(), labels.copy())

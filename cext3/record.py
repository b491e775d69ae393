"""Named arrays: how methods and experiments hand over results without knowing the store."""

from typing import NamedTuple

from numpy.typing import ArrayLike


class Variable(NamedTuple):
    """One NetCDF variable. One that is named after its only dimension labels that dimension."""

    dims: tuple[str, ...]
    values: ArrayLike
    long_name: str


Record = dict[str, Variable]

"""Numba for a plain loop, cached on disk where a folder can be written."""

from collections.abc import Callable
from typing import Any

import numba


def jit(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` so that it releases the GIL and its sums may use vector instructions."""
    options = {"fastmath": {"reassoc", "nsz"}, "nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # nowhere to write a cache
        return numba.njit(**options)(function)

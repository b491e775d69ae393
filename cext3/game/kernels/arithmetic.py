"""Operations that the kernels fuse, as plain NumPy. Importing this module is cheap."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Lanes = Any
"""One float32 for each user of a block. See `lanes`."""
Rows = NDArray[np.float32]
"""Memory that holds lanes, with users along the last axis."""
Array = NDArray[np.float64]

NOBODY = -1e9
"""The relevance of a creator that is not there: so low that it has no share at any temperature."""


def against_odds(odds: Lanes, power: Lanes) -> Lanes:
    """Return 1 / (1 + odds * 2**power). Compiled, the power saturates at about -80 and 80."""
    return 1 / (1 + odds * np.exp2(power))


def bounded_exp2(power: Lanes) -> Lanes:
    """Return 2**power, kept clear of infinity and of slow subnormals."""
    return np.exp2(np.clip(power, -80, 80))


def multiply_add(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """Return a * b + c, in one instruction where the processor has it."""
    return a * b + c

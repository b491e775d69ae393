"""Small loops that NumPy would do slowly, or with large temporaries."""

import numpy as np
from numpy.typing import NDArray

from cext3.game.kernels.arithmetic import Array, Rows
from cext3.game.kernels.instructions import WIDTH
from cext3.game.kernels.lanes import inner_loops


def lay_out(users: Array, origin: Array, scale: float, blocks: Rows) -> None:
    """Arrange (m, d) users in blocks, repeating the last to fill the last block."""
    inner_loops()
    for block in range(len(blocks)):
        for lane in range(WIDTH):
            user = min(block * WIDTH + lane, len(users) - 1)
            for axis in range(users.shape[1]):
                blocks[block, axis, lane] = (users[user, axis] - origin[axis]) * scale


def stretch(steps: Array, length: float) -> None:
    """Scale each row of `steps` to `length`."""
    for step in steps:
        squared = 1e-300
        for part in step:
            squared += part * part
        factor = length / np.sqrt(squared)
        for axis in range(len(step)):
            step[axis] *= factor


def visit(
    centres: Array, memberships: NDArray[np.intp], mix: float, chance: Array, offsets: Array
) -> None:
    """Add to each user's offset the centre of the group that `chance` sends it to (Eq. 7)."""
    partners = memberships.shape[1] - 1
    for user in range(len(offsets)):
        slot = 1 + int(chance[user] / mix * partners)
        group = memberships[user, slot * (slot <= partners)]
        for axis in range(offsets.shape[1]):
            offsets[user, axis] += centres[group, axis]


def sum_by_group(values: Array, mass: Array, groups: NDArray[np.intp], sums: Array) -> float:
    """Add each user's value, times its mass, to its group's sum. Return the sum over all."""
    group, running, everyone = groups[0], sums[groups[0]], 0.0
    for user in range(len(values)):
        if groups[user] != group:  # Users mostly come in runs, whose sum can stay in a register.
            sums[group] = running
            group, running = groups[user], sums[groups[user]]
        running += values[user] * mass[user]
    sums[group] = running
    for part in sums:
        everyone += part
    return everyone

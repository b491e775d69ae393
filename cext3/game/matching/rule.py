"""What a matching rule provides to the kernels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cext3.game.kernels.arithmetic import NOBODY as NOBODY
from cext3.game.kernels.arithmetic import Lanes, Rows
from cext3.game.kernels.lanes import inlined


@inlined
def zero_if_nobody(utility: Lanes) -> Lanes:
    """A user with nobody to choose from has a utility of zero."""
    return np.where(utility > NOBODY / 2, utility, 0.0)


@dataclass(frozen=True)
class Matching:
    """A rule that shares each user's attention among creators.

    No users x creators matrix is ever held. A rule instead keeps a `summary` of all creators, a
    few numbers for each user, and derives from it the `rivals` that one creator faces. Both are
    (rows, WIDTH) arrays for one block of users. All functions but `blank` are compiled, so a
    rule's parameters travel in rows of the summary.
    """

    blank: Callable[[ArrayLike, ArrayLike], list[ArrayLike]]
    """(temperature, top K), each one number or (m,) -> the rows of a summary of no creators."""
    add_creators: Callable[[Rows, Rows], None]
    """(summary, relevance): add a creator for each row of `relevance`, which it may overwrite."""
    expected_utility: Callable[[Rows], Lanes]
    """(summary) -> users' utility. Prepares for `leave_one_out`; more creators may follow."""
    leave_one_out: Callable[[Rows, Lanes, Rows], None]
    """(summary, a creator's relevance, rivals): fill `rivals` with everyone else. A creator that
    is not in the summary has the relevance NOBODY."""
    counterfactual: Callable[[Rows, Rows, Lanes], tuple[Lanes, Lanes, Lanes]]
    """(summary, rivals, relevance) -> if it had that relevance: its match probability, the
    utility that it adds, and the user's utility."""
    rival_rows: int
    outside_option: float | None = None
    """The utility of a user who chooses nobody, if users may."""
    leave_one_out_for_share: Callable[[Rows, Lanes, Rows], object] | None = None
    """A quicker `leave_one_out`, if there is one, after which only match probability is right."""
    cutoff: Callable[[Rows], Lanes] | None = None
    """(summary) -> a relevance below which any creator has no match probability and adds nothing,
    if there is one. Such pairs are skipped."""
    rival_rows_for_share: int | None = None
    """How many rows of `rivals` match probability needs, if they are the first and not all."""

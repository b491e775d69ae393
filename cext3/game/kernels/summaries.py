"""Match users with creators: build each user's summary of them, and sample from it."""

from typing import NamedTuple

import numpy as np
from numba import types

from cext3.game.kernels.arithmetic import Rows
from cext3.game.kernels.compilation import Function, Routine, floats
from cext3.game.kernels.lanes import inlined, inner_loops, load, store
from cext3.game.kernels.scoring import (
    CREATORS,
    FRAME,
    STRETCH_ROWS,
    TILE,
    Creators,
    Frame,
    Tile,
    gather,
    score,
)

ADD = Routine(types.none(floats(3), *[types.intp] * 3, floats(2)))
FINISH = Routine(types.none(floats(3), *[types.intp] * 2, floats(2)))
_call_add, _call_finish = ADD.call, FINISH.call


class Users(NamedTuple):
    """Users with their relevance, and the addresses of their matching rule's routines."""

    blocks: Rows
    frame: Frame
    add: int
    finish: int


USERS = types.NamedTuple((floats(3), FRAME, types.intp, types.intp), Users)
SUMMARISE = Routine(
    types.none(
        *(types.intp, types.intp, USERS, CREATORS, types.UniTuple(types.intp, 2)),
        *(floats(3), floats(3), floats(2), floats(2), types.boolean, TILE),
    ),
    for_python_too=True,
)
_call_summarise = SUMMARISE.call


def build_add(add_creators: Function) -> Function:
    def add(summary: Rows, start: int, stop: int, count: int, relevance: Rows) -> None:
        inner_loops()
        for block in range(start, stop):
            first = (block - start) * count
            add_creators(summary[block], relevance[first : first + count])

    return add


def build_finish(expected_utility: Function) -> Function:
    def finish(summary: Rows, start: int, stop: int, utility: Rows) -> None:
        inner_loops()
        for block in range(start, stop):
            store(utility, block, expected_utility(summary[block]))

    return finish


def summarise(
    first: int,
    last: int,
    users: Users,
    creators: Creators,
    joining: tuple[int, int],
    before: Rows,
    summary: Rows,
    utility: Rows,
    kept: Rows,
    recalled: bool,
    tile: Tile,
) -> None:
    """For blocks `first` to `last`, fill `summary` with `before` and a range of creators.

    Unless they are empty, also fill users' `utility`, without which a summary can only be added
    to, and `kept` (blocks x n, WIDTH) with the relevance of creators who must all be present. If
    that is `recalled`, it is read and not filled.
    """
    for row in range(first * summary.shape[1], last * summary.shape[1]):
        store(summary, row, load(before, row))
    (coming, end), stride = joining, len(creators.present)
    while True:
        count, following = gather(users.frame, creators, coming, end, tile)
        if count == 0:
            break
        for start in range(first, last, STRETCH_ROWS // count):
            stop = min(start + STRETCH_ROWS // count, last)
            scored = kept[start * stride + coming :] if len(kept) else tile.relevance
            room = scored, stride if len(kept) else count, tile.quality[:0]
            if not recalled:
                score(users.frame, users.blocks, start, stop, tile, count, *room)
            # Matching may overwrite what it is given, so it gets a copy of what is kept.
            for block in range(stop - start if len(kept) else 0):
                for row in range(count):
                    store(tile.relevance, block * count + row, load(scored, block * stride + row))
            _call_add(users.add, (summary, start, stop, count, tile.relevance))
        coming = following
    if len(utility):
        _call_finish(users.finish, (summary, first, last, utility))


@inlined
def summarise_rivals(
    first: int,
    last: int,
    routine: int,
    users: Users,
    creators: Creators,
    previous: int,
    creator: int,
    levels: Rows,
    utility: Rows,
    kept: Rows,
    tile: Tile,
) -> None:
    """Make the last of `levels` the summary of all but `creator`, as it was for `previous`.

    A summary cannot forget a creator. So the first level is blank, and each next one adds the half
    of the rest in which the creator is not. Levels that it shares with `previous` (-1 for none),
    who alone may have moved since, still hold, and all creators' turns take n log n.
    `routine` is the address of `summarise`. `kept` is as that left it, and is kept up to date.
    """
    if len(kept) and previous >= 0:
        gather(users.frame, creators, previous, previous + 1, tile)
        stride = len(creators.present)
        room = kept[first * stride + previous :], stride, tile.quality[:0]
        score(users.frame, users.blocks, first, last, tile, 1, *room)
    for level in range(1, len(levels)):
        halvings = len(levels) - 1 - level
        if creator >> halvings != previous >> halvings:
            start = ((creator >> halvings) ^ 1) << halvings
            half = start, min(start + (1 << halvings), len(creators.present))
            wanted = utility[: 0 if halvings else len(utility)]
            summaries = levels[level - 1], levels[level], wanted, kept, len(kept) > 0
            _call_summarise(routine, (first, last, users, creators, half, *summaries, tile))


def build_sample(leave_one_out: Function, counterfactual: Function) -> Function:
    def sample(
        first: int,
        last: int,
        users: Users,
        creators: Creators,
        summary: Rows,
        chance: Rows,
        utility: Rows,
        rivals: Rows,
        tile: Tile,
    ) -> None:
        """Give each user the relevance of the creator at whom its `chance` runs out."""
        coming = 0
        while coming < len(creators.present):
            count, coming = gather(users.frame, creators, coming, len(creators.present), tile)
            for block in range(first, last):
                room = tile.relevance, count, tile.quality[:0]
                score(users.frame, users.blocks, block, block + 1, tile, count, *room)
                state = summary[block]
                for row in range(count):
                    relevance, left = load(tile.relevance, row), load(chance, block)
                    leave_one_out(state, relevance, rivals)
                    share, _, _ = counterfactual(state, rivals, relevance)
                    reached = (left >= 0.0) * (share > 1e-20)
                    store(utility, block, np.where(reached, relevance, load(utility, block)))
                    store(chance, block, left - share)

    return sample

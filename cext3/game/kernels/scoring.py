"""Score a tile of creators against a stretch of users: the part that every kernel shares.

Users come in blocks, (blocks, d, WIDTH). A block serves a whole tile from the first-level cache,
and a stretch is as many blocks as leave their relevance there too. Relevance has a row for each
creator of the tile, and those of the stretch's next block come a `stride` of rows later.
"""

from typing import NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from cext3.game.kernels.arithmetic import Array, Lanes, Rows
from cext3.game.kernels.compilation import Function, Routine, doubles, floats
from cext3.game.kernels.formula import Program
from cext3.game.kernels.instructions import WIDTH
from cext3.game.kernels.lanes import (
    evaluate,
    inlined,
    inner_loops,
    load,
    prefetch,
    spread,
    store,
    zeros,
)

LARGEST_TILE = 40
STRETCH_ROWS = max(5120 // WIDTH, LARGEST_TILE)
CACHED_COORDINATES = 100_000
"""Users with more coordinates than this outgrow the caches, and are worth fetching ahead."""


class Frame(NamedTuple):
    """A relevance, for which coordinates are (position - origin) * scale."""

    score: int
    """The address of its `SCORE`."""
    origin: Array
    scale: float
    of_term: Rows
    of_link: Rows
    """The constants of its two programs."""


class Creators(NamedTuple):
    coordinates: Array
    quality: Rows
    present: NDArray[np.bool_]


class Tile(NamedTuple):
    """Room for a tile of creators, and their relevance to a stretch of users."""

    points: Rows
    """(LARGEST_TILE, d), in the frame."""
    quality: Rows
    ceiling: Rows
    """Matching sees a creator's relevance capped at this."""
    relevance: Rows
    """(STRETCH_ROWS, WIDTH)."""


FRAME = types.NamedTuple((types.intp, doubles(1), types.float64, floats(1), floats(1)), Frame)
CREATORS = types.NamedTuple((doubles(2), floats(1), types.boolean[::1]), Creators)
TILE = types.NamedTuple((floats(2), floats(1), floats(1), floats(2)), Tile)
SCORE = Routine(
    types.none(
        *(floats(1), floats(1), floats(3), *[types.intp] * 3),
        *(floats(2), floats(1), floats(2), types.intp, floats(1)),
    )
)
_call_score = SCORE.call


def build_score(term: Program, link: Program) -> Function:
    def score(
        of_term: Rows,
        of_link: Rows,
        users: Rows,
        start: int,
        stop: int,
        count: int,
        points: Rows,
        quality: Rows,
        relevance: Rows,
        stride: int,
        wanted: Rows,
    ) -> None:
        inner_loops()
        dim, whole = users.shape[1], count - count % 4
        # What comes from main memory is fetched bit by bit, while the processor is busy.
        fours, fetched = max(whole // 4, 1), 0
        of_users = dim // fours + 1 if users.size > CACHED_COORDINATES else 0
        of_wanted = -(-len(wanted) // (WIDTH * fours * (stop - start)))
        given = of_term, of_link, users, start, stride, points, quality, relevance
        for block in range(start, stop):
            for row in range(0, whole, 4):
                for ahead in range(of_users):
                    prefetch(users, (block + 1) * dim + row // 4 * of_users + ahead)
                for _ in range(of_wanted):
                    prefetch(wanted, fetched)
                    fetched += 1
                rows = row, row + 1, row + 2, row + 3
                _score_four(term, link, given, (block, block, block, block), rows)
        for row in range(whole, count):
            for block in range(start, stop, 4):
                last = stop - 1
                blocks = block, min(block + 1, last), min(block + 2, last), min(block + 3, last)
                _score_four(term, link, given, blocks, (row, row, row, row))

    return score


@inlined
def _score_four(term: Program, link: Program, given: tuple, blocks: tuple, rows: tuple) -> None:
    """Four sums at a time share their loads, and are enough to keep the processor busy."""
    of_term, of_link, users, start, stride, points, quality, relevance = given
    dim = users.shape[1]

    def add(total: Lanes, k: int, axis: int) -> Lanes:
        pair = load(users, blocks[k] * dim + axis), spread(points, rows[k] * dim + axis)
        return evaluate(term, of_term, (total, pair[0], pair[1]))

    def finish(total: Lanes, k: int) -> None:
        linked = evaluate(link, of_link, (total, spread(quality, rows[k])))
        store(relevance, (blocks[k] - start) * stride + rows[k], linked)

    a = b = c = d = zeros()
    for axis in range(dim):
        a, b, c, d = add(a, 0, axis), add(b, 1, axis), add(c, 2, axis), add(d, 3, axis)
    finish(a, 0)
    finish(b, 1)
    finish(c, 2)
    finish(d, 3)


@inlined
def score(
    frame: Frame,
    users: Rows,
    start: int,
    stop: int,
    tile: Tile,
    count: int,
    relevance: Rows,
    stride: int,
    wanted: Rows,
) -> None:
    """Fill the relevance of a tile's first `count` creators to the blocks from `start`.

    Meanwhile bring the flat array `wanted` into cache.
    """
    constants, creators = (frame.of_term, frame.of_link), (count, tile.points, tile.quality)
    _call_score(frame.score, (*constants, users, start, stop, *creators, relevance, stride, wanted))


@inlined
def place(frame: Frame, coordinates: Array, tile: Tile, row: int) -> None:
    """Write one creator's coordinates to a row of a tile."""
    for axis in range(len(coordinates)):
        tile.points[row, axis] = (coordinates[axis] - frame.origin[axis]) * frame.scale


@inlined
def gather(frame: Frame, creators: Creators, start: int, stop: int, tile: Tile) -> tuple[int, int]:
    """Fill a tile with those present from `start` on. Return how many, and where to go on."""
    count = 0
    while start < stop and count < LARGEST_TILE:
        if creators.present[start]:
            place(frame, creators.coordinates[start], tile, count)
            tile.quality[count] = creators.quality[start]
            count += 1
        start += 1
    return count, start

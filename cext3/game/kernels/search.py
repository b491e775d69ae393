"""Creators' search for better pay: what some points would earn, and moves to the best of them."""

from typing import NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from cext3.game.kernels.arithmetic import NOBODY, Array, Rows
from cext3.game.kernels.compilation import Routine
from cext3.game.kernels.lanes import inlined, load, spread, store, total
from cext3.game.kernels.loops import Ledger, Pay, earn
from cext3.game.kernels.scoring import STRETCH_ROWS, Creators, Tile, place, score
from cext3.game.kernels.summaries import Users, summarise_rivals

_VECTOR = types.float64[::1]
POINT_MAP = Routine(types.none(_VECTOR, _VECTOR))
"""(point, parameters): change the point in place."""
COST = Routine(types.float64(_VECTOR, _VECTOR, _VECTOR))
"""(start, point, parameters) -> the cost of moving to the point, and of being there."""
_call_map, _call_cost = POINT_MAP.call, COST.call
NO_PARAMETERS = np.empty(0)


class Terms(NamedTuple):
    """A payoff is rate x total + base - cost, and `retainer` more for staying put.

    `cost`, `project` and `encode` are routines' addresses, or 0 for none.
    """

    rate: float = 1.0
    base: float = 0.0
    retainer: float = 0.0
    cost: int = 0
    of_cost: Array = NO_PARAMETERS
    project: int = 0
    """Brings the end of a step into the content space."""
    of_project: Array = NO_PARAMETERS
    encode: int = 0
    """Turns a position into coordinates."""


class Search(NamedTuple):
    """Rounds of options, each going on from the best of the last, and room for the outcome."""

    jumps: Array
    """(n, p, d), or (1, p, d) for all: the points of the first round."""
    steps: Array
    """(n, rounds, candidates, d): those of later rounds, from where the creator then is."""
    errors: Array
    """(n, ...), or empty. Round by round, the error in the payoff that is seen for each option and
    then for staying, as a share of the current payoff."""
    positions: Array
    """(n, d), which are moved."""
    totals: Array
    """(n, 1 + p + rounds x candidates): filled with the totals for standing and each option."""


class Memory(NamedTuple):
    """One thread's room for a search."""

    tile: Tile
    ledger: Ledger
    points: Array
    """(3, LARGEST_TILE, d): see `_HERE`."""
    payoffs: Array
    """(3, LARGEST_TILE): see `_HELD`."""
    encoded: Array
    """(d,)."""


_HERE, _TRIAL, _BEST = range(3)  # where a round began, its current option, and its best so far
_HELD, _BEST_SEEN, _BEST_TRUE = range(3)
_STANDING, _JUMPING = -2, -1  # the rounds before those of steps


@inlined
def _copy(source: Array, target: Array) -> None:
    for axis in range(len(source)):
        target[axis] = source[axis]


def map_points(routine: int, parameters: Array, points: Array) -> None:
    for row in range(len(points)):
        _call_map(routine, (points[row], parameters))


@inlined
def _pass_over_users(
    users: Users,
    summary: Rows,
    kept: Rows,
    pay: Pay,
    members: tuple[int, int],
    standing: bool,
    together: bool,
    memory: Memory,
) -> None:
    """Sum the pay of a tile of creators, who may all be `together` at its first point."""
    tile, (first, count), blocks = memory.tile, members, len(users.blocks)
    for row in range(count):
        store(memory.ledger.sums, row, 0.0)
    for start in range(0, blocks, STRETCH_ROWS // count):
        stop = min(start + STRETCH_ROWS // count, blocks)
        scored, stride = tile.relevance, count
        if standing and len(kept):
            stride = len(kept) // blocks
            scored = kept[start * stride + first :]
        elif together:
            # Scored once, without quality. Filling from the end overwrites no row before its use.
            quality, tile.quality[0] = tile.quality[0], 0
            score(users.frame, users.blocks, start, stop, tile, 1, scored, 1)
            tile.quality[0] = quality
            for block in range(stop - start - 1, -1, -1):
                relevance = load(tile.relevance, block)
                for row in range(count):
                    store(
                        tile.relevance, block * count + row, relevance + spread(tile.quality, row)
                    )
        else:
            score(users.frame, users.blocks, start, stop, tile, count, scored, stride)
        earn(summary, pay, start, stop, count, standing, tile.ceiling, scored, stride, memory.ledger)


@inlined
def _payoff(terms: Terms, earned: float, start: Array, point: Array, present: bool) -> float:
    payoff, stays = terms.rate * earned + terms.base, terms.retainer != 0
    for axis in range(len(point) if stays else 0):
        stays &= point[axis] == start[axis]
    if stays:
        payoff += terms.retainer
    if terms.cost:  # An absent creator has nothing to move.
        payoff -= _call_cost(terms.cost, (start if present else point, point, terms.of_cost))
    return payoff


@inlined
def climb(
    first: int,
    last: int,
    users: Users,
    creators: Creators,
    summary: Rows,
    among_them: bool,
    kept: Rows,
    pay: Pay,
    terms: Terms,
    search: Search,
    memory: Memory,
) -> None:
    """Run the search of creators `first` to `last`, each with its rivals held still.

    Those present are in the `summary` too if `among_them`. `kept` is as `summarise` left it.
    """
    jumps, steps, errors, positions, totals = search
    tile, ledger, points, payoffs, encoded = memory
    for start in range(first, last, ledger.rivals.shape[1]):
        count, option_at, error_at = min(ledger.rivals.shape[1], last - start), 0, 0
        for row in range(count):
            tile.quality[row] = creators.quality[start + row]
            tile.ceiling[row] = np.inf if among_them and creators.present[start + row] else NOBODY
            _copy(positions[start + row], points[_HERE, row])
        for turn in range(_STANDING, steps.shape[1]):
            standing = turn == _STANDING
            options = 1 if standing else jumps.shape[1] if turn == _JUMPING else steps.shape[2]
            noisy = len(errors) > 0 and not standing
            together = turn == _JUMPING and len(jumps) == 1
            for option in range(options):
                for row in range(count):
                    trial = points[_TRIAL, row]
                    if turn == _JUMPING:
                        _copy(jumps[0 if together else start + row, option], trial)
                    else:
                        _copy(points[_HERE, row], trial)
                    if turn >= 0:
                        for axis in range(len(trial)):
                            trial[axis] += steps[start + row, turn, option, axis]
                        if terms.project:
                            _call_map(terms.project, (trial, terms.of_project))
                    if terms.encode:
                        _copy(trial, encoded)
                        _call_map(terms.encode, (encoded, encoded[:0]))
                    place(users.frame, encoded if terms.encode else trial, tile, row)
                _pass_over_users(
                    users, summary, kept, pay, (start, count), standing, together, memory
                )
                for row in range(count):
                    creator, trial = start + row, points[_TRIAL, row]
                    earned = float(total(load(ledger.sums, row)))
                    earned = totals[creator, option_at] = (
                        pay.floor if earned < pay.floor else earned
                    )
                    present = creators.present[creator]
                    seen = true = _payoff(terms, earned, positions[creator], trial, present)
                    size = abs(payoffs[_HELD, row])
                    if noisy:
                        seen += size * errors[creator, error_at + option]
                        if option == 0:
                            payoffs[_BEST_SEEN, row] += size * errors[creator, error_at + options]
                    if standing or seen > payoffs[_BEST_SEEN, row]:
                        payoffs[_BEST_SEEN, row], payoffs[_BEST_TRUE, row] = seen, true
                        _copy(trial, points[_BEST, row])
                option_at += 1
            error_at += options + 1 if noisy and options else 0
            for row in range(count):
                payoffs[_HELD, row] = payoffs[_BEST_SEEN, row] = payoffs[_BEST_TRUE, row]
                _copy(points[_BEST, row], points[_HERE, row])
        for row in range(count):
            _copy(points[_HERE, row], positions[start + row])


def climb_in_turn(
    movers: NDArray[np.intp],
    users: Users,
    creators: Creators,
    levels: Rows,
    utility: Rows,
    pay: Pay,
    terms: Terms,
    search: Search,
    memory: Memory,
) -> None:
    """Run the search of each of `movers`, in rising order, against rivals as they then stand."""
    previous, rivals = np.intp(-1), levels[-1]
    for mover in movers:
        blocks = np.intp(0), len(users.blocks)
        summarise_rivals(*blocks, users, creators, previous, mover, levels, utility, memory.tile)
        climb(
            mover, mover + 1, users, creators, rivals, False, utility[:0], pay, terms, search, memory
        )
        coordinates, previous = creators.coordinates[mover], mover
        _copy(search.positions[mover], coordinates)
        if terms.encode:
            _call_map(terms.encode, (coordinates, coordinates[:0]))

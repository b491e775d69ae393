"""Creators' search for better pay: what some points would earn, and moves to the best of them."""

from typing import NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from cext3.game.kernels.arithmetic import NOBODY, Array, Rows
from cext3.game.kernels.compilation import Routine, doubles, floats
from cext3.game.kernels.lanes import inlined, load, spread, store, total
from cext3.game.kernels.loops import LEDGER, PAY, Ledger, Pay, earn
from cext3.game.kernels.scoring import (
    CREATORS,
    LARGEST_TILE,
    STRETCH_ROWS,
    TILE,
    Creators,
    Tile,
    place,
    score,
)
from cext3.game.kernels.summaries import USERS, Users, summarise_rivals

_VECTOR = doubles(1)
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
    distant: Rows
    """The ledger's rivals, flat, if every pass reads them all from main memory; or empty."""
    here: Array
    """(LARGEST_TILE, d): where each creator began the round."""
    best: Array
    """Likewise its best option so far."""
    trials: Array
    """Likewise the points being tried."""
    held: Array
    """(LARGEST_TILE,): the payoff `here`."""
    best_seen: Array
    best_true: Array
    """Likewise that of the `best`, with its error and without."""
    encoded: Array
    """(d,)."""


_TERMS = types.NamedTuple((*[types.float64] * 3, *[types.intp, _VECTOR] * 2, types.intp), Terms)
_SEARCH = types.NamedTuple((doubles(3), doubles(4), *[doubles(2)] * 3), Search)
_MEMORY = types.NamedTuple((TILE, LEDGER, floats(1), *[doubles(2)] * 3, *[_VECTOR] * 4), Memory)
CLIMB = Routine(
    types.none(
        *(types.intp, types.intp, USERS, CREATORS, floats(3), types.boolean, floats(2)),
        *(PAY, _TERMS, _SEARCH, _MEMORY),
    ),
    for_python_too=True,
)
_call_climb = CLIMB.call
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
    first: int,
    quality: Rows,
    options: int,
    standing: bool,
    together: bool,
    memory: Memory,
) -> None:
    """Sum the pay for some `options` of the creators from `first`, whose `quality` is given.

    If creators are `together` at each option, the tile holds only those points, without quality.
    """
    tile, count, blocks = memory.tile, len(quality), len(users.blocks)
    rows = options * count
    for option in range(options):
        for member in range(count):
            store(memory.ledger.sums, option * count + member, 0.0)
            memory.ledger.owners[option * count + member] = member
    for start in range(0, blocks, STRETCH_ROWS // rows):
        stop = min(start + STRETCH_ROWS // rows, blocks)
        scored, stride = tile.relevance, options if together else rows
        if standing and len(kept):
            stride = len(kept) // blocks
            scored = kept[start * stride + first :]
        else:
            each = len(memory.distant) // blocks
            wanted = memory.distant[start * each : stop * each]
            score(users.frame, users.blocks, start, stop, tile, stride, scored, stride, wanted)
        if together:
            # Filling from the end overwrites no row before its use.
            for point in range((stop - start) * options - 1, -1, -1):
                relevance, stride = load(scored, point), rows
                for member in range(count):
                    store(scored, point * count + member, relevance + spread(quality, member))
        earn(summary, pay, start, stop, rows, standing, tile.ceiling, scored, stride, memory.ledger)


@inlined
def _step(terms: Terms, start: Array, step: Array, end: Array) -> None:
    for axis in range(len(end)):
        end[axis] = start[axis] + step[axis]
    if terms.project:
        _call_map(terms.project, (end, terms.of_project))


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
    tile, ledger, _, here, best, trials, held, best_seen, best_true, encoded = memory
    for start in range(first, last, ledger.rivals.shape[1]):
        count, total_at, error_at = min(ledger.rivals.shape[1], last - start), 0, 0
        quality = creators.quality[start : start + count]
        for member in range(count):
            listed = among_them and creators.present[start + member]
            tile.ceiling[member] = np.inf if listed else NOBODY
            _copy(positions[start + member], here[member])

        for turn in range(_STANDING, steps.shape[1]):
            standing, jumping = turn == _STANDING, turn == _JUMPING
            options = 1 if standing else jumps.shape[1] if jumping else steps.shape[2]
            noisy, together = len(errors) > 0 and not standing, jumping and len(jumps) < len(totals)
            for member in range(count if noisy and options else 0):
                best_seen[member] += abs(held[member]) * errors[start + member, error_at + options]
            for lowest in range(0, options, LARGEST_TILE // count):
                highest, row = min(lowest + LARGEST_TILE // count, options), 0
                for option in range(lowest, highest):
                    for member in range(1 if together else count):
                        creator, point = start + member, trials[row]
                        if standing or jumping:
                            own = 0 if together else creator
                            _copy(jumps[own, option] if jumping else here[member], point)
                        else:
                            _step(terms, here[member], steps[creator, turn, option], point)
                        if terms.encode:
                            _copy(point, encoded)
                            _call_map(terms.encode, (encoded, encoded[:0]))
                        place(users.frame, encoded if terms.encode else point, tile, row)
                        tile.quality[row] = 0 if together else quality[member]
                        row += 1
                asked = start, quality, highest - lowest, standing, together
                _pass_over_users(users, summary, kept, pay, *asked, memory)
                for row in range((highest - lowest) * count):
                    member, option = row % count, lowest + row // count
                    creator, point = start + member, trials[row // count if together else row]
                    earned: float = np.float64(total(load(ledger.sums, row)))
                    earned = pay.floor if earned < pay.floor else earned
                    totals[creator, total_at + option] = earned
                    present = creators.present[creator]
                    seen = true = _payoff(terms, earned, positions[creator], point, present)
                    if noisy:
                        seen += abs(held[member]) * errors[creator, error_at + option]
                    if standing or seen > best_seen[member]:
                        best_seen[member], best_true[member] = seen, true
                        _copy(point, best[member])
            total_at += options
            error_at += options + 1 if noisy and options else 0
            for member in range(count):
                held[member] = best_seen[member] = best_true[member]
                _copy(best[member], here[member])

        for member in range(count):
            _copy(here[member], positions[start + member])


def climb_in_turn(
    routines: tuple[int, int],
    movers: NDArray[np.intp],
    users: Users,
    creators: Creators,
    levels: Rows,
    utility: Rows,
    kept: Rows,
    pay: Pay,
    terms: Terms,
    search: Search,
    memory: Memory,
) -> None:
    """Run the search of each of `movers`, in rising order, against rivals as they then stand.

    `routines` are the addresses of `summarise` and `climb`.
    """
    previous, blocks = np.intp(-1), (np.intp(0), len(users.blocks))
    for mover in movers:
        who = users, creators, previous, mover
        summarise_rivals(*blocks, routines[0], *who, levels, utility, kept, memory.tile)
        market = users, creators, levels[-1], False, kept
        _call_climb(routines[1], (mover, mover + 1, *market, pay, terms, search, memory))
        coordinates, previous = creators.coordinates[mover], mover
        _copy(search.positions[mover], coordinates)
        if terms.encode:
            _call_map(terms.encode, (coordinates, coordinates[:0]))

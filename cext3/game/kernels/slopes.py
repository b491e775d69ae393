"""The gradient of each creator's pay in its own coordinates."""

import numpy as np
from numba import types

from cext3.game.kernels.arithmetic import NOBODY, Array, Lanes, Rows, multiply_add
from cext3.game.kernels.compilation import Function, Routine, floats
from cext3.game.kernels.formula import Program
from cext3.game.kernels.lanes import evaluate, every, inner_loops, load, spread, store, total, zeros
from cext3.game.kernels.loops import Pay
from cext3.game.kernels.scoring import STRETCH_ROWS, Creators, Frame, Tile, place, score

TILE = 12
"""Few, so that a stretch is long and the sums for every axis are seldom read and written."""
RISE = Routine(
    types.none(
        *(floats(3), floats(1), floats(2), *[types.intp] * 3, types.float32),
        *(floats(1), floats(2), floats(3)),
    )
)
_call_rise = RISE.call


def no_cutoff(_summary: Rows) -> Lanes:
    return zeros() - np.inf


def build_rise(
    leave_one_out: Function, counterfactual: Function, rule: Program, cutoff: Function
) -> Function:
    def rise(
        summary: Rows,
        constants: Rows,
        weights: Rows,
        start: int,
        stop: int,
        count: int,
        nudge: float,
        ceiling: Rows,
        relevance: Rows,
        rivals: Rows,
    ) -> None:
        """Replace each relevance by the rise in pay from `nudge` below it to `nudge` above."""
        inner_loops()

        def earned(state: Rows, row: int, asked: Lanes, weight: Lanes) -> Lanes:
            share, gain, utility = counterfactual(state, rivals[row], asked)
            return evaluate(rule, constants, (asked, share, gain, utility, weight, 0.0))

        for block in range(start, stop):
            state, first = summary[block], (block - start) * count
            for row in range(count):
                own = load(relevance, first + row)
                if not every(own + nudge < cutoff(state)):
                    leave_one_out(state, np.minimum(own, spread(ceiling, row)), rivals[row])
            for row in range(count):
                own, difference = load(relevance, first + row), zeros()
                if not every(own + nudge < cutoff(state)):
                    below = earned(state, row, own - nudge, load(weights, block))
                    difference = earned(state, row, own + nudge, load(weights, block)) - below
                store(relevance, first + row, difference)

    return rise


def build_slopes(link: Program, term_slope: Program, link_slope: Program) -> Function:
    def slopes(
        first: int,
        last: int,
        users: Rows,
        unlinked: Frame,
        of_slopes: tuple[Rows, Rows],
        creators: Creators,
        summary: Rows,
        pay: Pay,
        nudge: float,
        gradient: Array,
        tile: Tile,
        room: tuple[Rows, Rows, Rows],
    ) -> None:
        """`unlinked` scores the bare sum over axes, and holds the constants of `link`."""
        (of_term_slope, of_link_slope), (sums, steepness, rivals) = of_slopes, room
        dim, pull = users.shape[1], tile.relevance

        def add(sum_so_far: Lanes, row: int, axis: int, user: Lanes, at: int) -> Lanes:
            slope = evaluate(
                term_slope, of_term_slope, (user, spread(tile.points, row * dim + axis))
            )
            return multiply_add(load(pull, at + row), slope, sum_so_far)

        for lowest in range(first, last, TILE):
            count = min(TILE, last - lowest)
            for row in range(count):
                place(unlinked, creators.coordinates[lowest + row], tile, row)
                tile.ceiling[row] = np.inf if creators.present[lowest + row] else NOBODY
            for row in range(TILE * dim):
                store(sums, row, 0.0)
            # Rows are summed in fours. Those past `count` read what is there, and are not used.
            for start in range(0, len(users), (STRETCH_ROWS - 3) // count):
                stop = min(start + (STRETCH_ROWS - 3) // count, len(users))
                score(unlinked, users, start, stop, tile, count, pull, count, tile.quality[:0])
                for at in range(0, (stop - start) * count, count):
                    for row in range(count):
                        summed, quality = (
                            load(pull, at + row),
                            spread(creators.quality, lowest + row),
                        )
                        store(steepness, at + row, evaluate(link_slope, of_link_slope, (summed,)))
                        store(pull, at + row, evaluate(link, unlinked.of_link, (summed, quality)))
                rule, scores = (pay.constants, pay.weights), (tile.ceiling, pull, rivals)
                _call_rise(pay.routine, (summary, *rule, start, stop, count, nudge, *scores))
                for row in range((stop - start) * count):
                    store(pull, row, load(pull, row) * load(steepness, row))
                for axis in range(dim):
                    for row in range(0, count, 4):
                        k = axis * TILE + row
                        a, b, c, d = (
                            load(sums, k),
                            load(sums, k + 1),
                            load(sums, k + 2),
                            load(sums, k + 3),
                        )
                        for block in range(start, stop):
                            user, at = load(users, block * dim + axis), (block - start) * count
                            a, b = add(a, row, axis, user, at), add(b, row + 1, axis, user, at)
                            c, d = add(c, row + 2, axis, user, at), add(d, row + 3, axis, user, at)
                        store(sums, k, a)
                        store(sums, k + 1, b)
                        store(sums, k + 2, c)
                        store(sums, k + 3, d)
            for row in range(count):
                for axis in range(dim):
                    summed_rise = total(load(sums, axis * TILE + row))
                    gradient[lowest + row, axis] = summed_rise * unlinked.scale / (2 * nudge)

    return slopes

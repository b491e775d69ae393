"""The compiled loops that add up what a stretch of users pays a tile of creators.

They are apart from scoring, because a processor cannot overlap enough of the joint loop.
A `rule` maps (relevance, share, gain, utility, a user's weight, a sum) to the new sum.
"""

from typing import NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from cext3.game.kernels.arithmetic import Rows
from cext3.game.kernels.compilation import Function, Routine, floats
from cext3.game.kernels.formula import Program
from cext3.game.kernels.lanes import (
    evaluate,
    every,
    inlined,
    inner_loops,
    load,
    prefetch,
    spread,
    store,
)


class Pay(NamedTuple):
    routine: int
    """The address of the rule's `EARN`, or for a gradient its `RISE`."""
    constants: Rows
    weights: Rows
    floor: float


class Ledger(NamedTuple):
    """What is kept about a tile from one pass over users to the next."""

    sums: Rows
    """(LARGEST_TILE, WIDTH)."""
    owners: NDArray[np.uint32]
    """(LARGEST_TILE,): the creator whose option each row holds. Standing, each has its own row."""
    rivals: Rows
    """(blocks, tile, rows, WIDTH), or with one block if there is no second pass."""
    known: NDArray[np.bool_]
    """(blocks, tile), likewise: whether those rivals have been worked out."""
    pairs: NDArray[np.int32]
    """(STRETCH_ROWS + 1, 2): room for a list of blocks and rows."""


PAY = types.NamedTuple((types.intp, floats(1), floats(2), types.float64), Pay)
LEDGER = types.NamedTuple(
    (floats(2), types.uint32[::1], floats(4), types.boolean[:, ::1], types.int32[:, ::1]), Ledger
)
EARN = Routine(
    types.none(
        *(floats(3), floats(1), floats(2), *[types.intp] * 3, types.boolean),
        *(floats(1), floats(2), types.intp, LEDGER),
    )
)
_call_earn = EARN.call


@inlined
def earn(
    summary: Rows,
    pay: Pay,
    start: int,
    stop: int,
    count: int,
    standing: bool,
    ceiling: Rows,
    relevance: Rows,
    stride: int,
    ledger: Ledger,
) -> None:
    """Add to the ledger's sums. The first pass, with creators `standing`, finds their rivals."""
    rule, scores = (pay.constants, pay.weights), (ceiling, relevance, stride)
    _call_earn(pay.routine, (summary, *rule, start, stop, count, standing, *scores, ledger))


def build_earn(leave_one_out: Function, counterfactual: Function, rule: Program) -> Function:
    def earn(
        summary: Rows,
        constants: Rows,
        weights: Rows,
        start: int,
        stop: int,
        count: int,
        standing: bool,
        ceiling: Rows,
        relevance: Rows,
        stride: int,
        ledger: Ledger,
    ) -> None:
        inner_loops()
        sums, owners, rivals, _, _ = ledger
        for block in range(start, stop):
            state, faced = summary[block], rivals[block if len(rivals) > 1 else 0]
            first = (block - start) * stride
            for row in range(count if standing else 0):
                prefetch(relevance, first + stride + row)
                own = np.minimum(load(relevance, first + row), spread(ceiling, row))
                leave_one_out(state, own, faced[row])
            for row in range(count):
                asked = load(relevance, first + row)
                share, gain, utility = counterfactual(state, faced[owners[row]], asked)
                inputs = asked, share, gain, utility, load(weights, block), load(sums, row)
                store(sums, row, evaluate(rule, constants, inputs))

    return earn


def build_earn_above_cutoff(
    leave_one_out: Function, counterfactual: Function, rule: Program, cutoff: Function
) -> Function:
    """As `build_earn`, for a rule that pays nothing below each user's `cutoff`."""

    def earn_above_cutoff(
        summary: Rows,
        constants: Rows,
        weights: Rows,
        start: int,
        stop: int,
        count: int,
        standing: bool,
        ceiling: Rows,
        relevance: Rows,
        stride: int,
        ledger: Ledger,
    ) -> None:
        inner_loops()
        sums, owners, rivals, known, pairs = ledger
        lasting, spare, listed = len(rivals) > 1 or len(summary) == 1, rivals.shape[2] - 1, 0
        for block in range(start, stop):
            least, first = cutoff(summary[block]), (block - start) * stride
            for row in range(count if standing and lasting else 0):
                prefetch(relevance, first + stride + row)
                store(rivals[block, row], spare, load(relevance, first + row))
                known[block, row] = False
            # Listed without a branch, which the processor could not predict.
            for row in range(count):
                pairs[listed, 0], pairs[listed, 1] = block, row
                listed += not every(load(relevance, first + row) < least)
        for pair in range(listed):
            block, row = pairs[pair, 0], pairs[pair, 1]
            state, slot, owner = summary[block], block if lasting else 0, owners[row]
            faced, asked = rivals[slot, owner], load(relevance, (block - start) * stride + row)
            if standing or not known[slot, owner]:
                own = asked if standing else load(faced, spare)
                leave_one_out(state, np.minimum(own, spread(ceiling, owner)), faced)
                known[slot, owner] = True
            share, gain, utility = counterfactual(state, faced, asked)
            inputs = asked, share, gain, utility, load(weights, block), load(sums, row)
            store(sums, row, evaluate(rule, constants, inputs))

    return earn_above_cutoff

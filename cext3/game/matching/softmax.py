"""Softmax matching over all creators (Eq. 3).

The most relevant creator, the leader, is kept out of the sums, and exponents are taken relative
to the best of whoever is being summed. So nothing underflows at a low temperature, and "everyone
but me" never cancels when one creator dominates a user.
"""

import numpy as np
from numpy.typing import ArrayLike

from cext3.game.kernels.arithmetic import Lanes, Rows, against_odds, bounded_exp2, multiply_add
from cext3.game.kernels.lanes import inlined, load, store
from cext3.game.matching.rule import NOBODY, Matching, zero_if_nobody

# Rows of a summary. DECAY is -1 / (temperature ln 2). A pool sums exp(relevance / temperature);
# its yield weights each term by relevance. The rest's leave out the leader.
DECAY, LEADER, RUNNER_UP, REST_POOL, REST_YIELD, POOL, YIELD = range(7)
SUMMARY_ROWS = 7
# Rows of one creator's rivals.
OFFSET, RIVAL_POOL, RIVAL_UTILITY = range(3)
RIVAL_ROWS = 3


def blank(temperature: ArrayLike, _top_k: ArrayLike) -> list[ArrayLike]:
    return [-np.log2(np.e) / np.asarray(temperature), NOBODY, NOBODY, 0, 0, 0, 0]


@inlined
def add_creators(summary: Rows, relevance: Rows) -> None:
    leader, runner_up = load(summary, LEADER), load(summary, RUNNER_UP)
    for row in range(len(relevance)):
        newcomer = load(relevance, row)
        beaten = np.minimum(newcomer, leader)
        store(relevance, row, beaten)
        leader, runner_up = np.maximum(newcomer, leader), np.maximum(beaten, runner_up)
    rescale = bounded_exp2(load(summary, DECAY) * (runner_up - load(summary, RUNNER_UP)))
    store(summary, LEADER, leader)
    store(summary, RUNNER_UP, runner_up)
    pool, earned = load(summary, REST_POOL) * rescale, load(summary, REST_YIELD) * rescale
    for row in range(len(relevance)):
        beaten = load(relevance, row)
        appeal = bounded_exp2(load(summary, DECAY) * (load(summary, RUNNER_UP) - beaten))
        pool, earned = pool + appeal, multiply_add(appeal, beaten, earned)
    store(summary, REST_POOL, pool)
    store(summary, REST_YIELD, earned)


@inlined
def expected_utility(summary: Rows) -> Lanes:
    leader = load(summary, LEADER)
    rescale = bounded_exp2(load(summary, DECAY) * (leader - load(summary, RUNNER_UP)))
    pool = multiply_add(load(summary, REST_POOL), rescale, 1.0)
    earned = multiply_add(load(summary, REST_YIELD), rescale, leader)
    store(summary, POOL, pool)
    store(summary, YIELD, earned)
    return zero_if_nobody(earned / pool)


@inlined
def leave_one_out_for_share(summary: Rows, own: Lanes, rivals: Rows) -> tuple[Lanes, Lanes]:
    """Return the creator's own appeal, and its rivals' pool."""
    decay, leader = load(summary, DECAY), load(summary, LEADER)
    appeal = bounded_exp2(decay * (leader - own))
    leads = own == leader
    pool = np.where(leads, load(summary, REST_POOL), load(summary, POOL) - appeal)
    store(rivals, OFFSET, -decay * np.where(leads, load(summary, RUNNER_UP), leader))
    store(rivals, RIVAL_POOL, pool)
    return appeal, pool


@inlined
def leave_one_out(summary: Rows, own: Lanes, rivals: Rows) -> None:
    appeal, pool = leave_one_out_for_share(summary, own, rivals)
    leads = own == load(summary, LEADER)
    earned = np.where(leads, load(summary, REST_YIELD), load(summary, YIELD) - appeal * own)
    store(rivals, RIVAL_UTILITY, zero_if_nobody(earned / pool))


@inlined
def counterfactual(summary: Rows, rivals: Rows, relevance: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    behind = multiply_add(load(summary, DECAY), relevance, load(rivals, OFFSET))
    share = against_odds(load(rivals, RIVAL_POOL), behind)
    gain = share * (relevance - load(rivals, RIVAL_UTILITY))
    return share, gain, load(rivals, RIVAL_UTILITY) + gain


SOFTMAX = Matching(
    blank,
    add_creators,
    expected_utility,
    leave_one_out,
    counterfactual,
    RIVAL_ROWS,
    leave_one_out_for_share=leave_one_out_for_share,
    rival_rows_for_share=RIVAL_UTILITY,
)

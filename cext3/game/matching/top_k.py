"""Softmax matching among each user's K most relevant creators (5.3), with ties broken at random.

A summary is that of `softmax` for the top K, followed by the ranking itself.
"""

import numpy as np
from numpy.typing import ArrayLike

from cext3.game.kernels.arithmetic import Lanes, Rows, bounded_exp2, multiply_add
from cext3.game.kernels.lanes import inlined, load, store, zeros
from cext3.game.matching import softmax
from cext3.game.matching.ranking import NONE_DROPPED, count_around, insert_all
from cext3.game.matching.rule import NOBODY, Matching

# LAST_IN and FIRST_OUT are the relevance at ranks K and K + 1. For each, OPEN counts the places
# left to creators at that level, and TIED those creators. DROPPED takes two rows.
PLACES, LAST_IN, OPEN_IN, TIED_IN, FIRST_OUT, OPEN_OUT, TIED_OUT, DROPPED = range(
    softmax.SUMMARY_ROWS, softmax.SUMMARY_ROWS + 8
)
RANKING = DROPPED + len(NONE_DROPPED)
THRESHOLD, TIE_CHANCE, STAND_IN_GAIN = range(softmax.RIVAL_ROWS, softmax.RIVAL_ROWS + 3)


def blank(temperature: ArrayLike, top_k: ArrayLike) -> list[ArrayLike]:
    derived, ranking = [0] * (DROPPED - LAST_IN), [NOBODY] * (int(np.max(top_k)) + 1)
    return [*softmax.blank(temperature, top_k), top_k, *derived, *NONE_DROPPED, *ranking]


@inlined
def _ranking_end(summary: Rows) -> int:
    """Return the row past the last that this block of users needs."""
    places = 0
    for lane in summary[PLACES]:
        places = max(places, int(lane))
    return RANKING + places + 1


def add_creators(summary: Rows, relevance: Rows) -> None:
    insert_all(summary[RANKING : _ranking_end(summary)], summary[DROPPED:], relevance)


def expected_utility(summary: Rows) -> Lanes:
    ranking, places = summary[RANKING : _ranking_end(summary)], load(summary, PLACES)
    runner_up = np.where(places > 1, load(ranking, 1), NOBODY)
    last_in, first_out = load(ranking, 0), load(ranking, 1)
    pool, earned = zeros() + 1.0, runner_up
    for rank in range(1, len(ranking) - 1):
        inside = places > rank
        last_in = np.where(inside, load(ranking, rank), last_in)
        first_out = np.where(inside, load(ranking, rank + 1), first_out)
        appeal = bounded_exp2(load(summary, softmax.DECAY) * (runner_up - load(ranking, rank)))
        appeal *= inside * (rank > 1)
        pool, earned = pool + appeal, multiply_add(appeal, load(ranking, rank), earned)
    store(summary, softmax.LEADER, load(ranking, 0))
    store(summary, softmax.RUNNER_UP, runner_up)
    store(summary, softmax.REST_POOL, pool)
    store(summary, softmax.REST_YIELD, earned)
    store(summary, LAST_IN, last_in)
    store(summary, FIRST_OUT, first_out)
    for level, open_places, tied in ((LAST_IN, OPEN_IN, TIED_IN), (FIRST_OUT, OPEN_OUT, TIED_OUT)):
        above, level_with = count_around(ranking, summary[DROPPED:], load(summary, level))
        store(summary, open_places, places - above)
        store(summary, tied, level_with)
    return softmax.expected_utility(summary)


def leave_one_out(summary: Rows, own: Lanes, rivals: Rows) -> None:
    # A creator shares a user with its K - 1 best rivals, and must beat the K-th to get in.
    inside = own >= load(summary, LAST_IN)
    softmax.leave_one_out(summary, np.maximum(own, load(summary, LAST_IN)), rivals)
    threshold = np.where(inside, load(summary, FIRST_OUT), load(summary, LAST_IN))
    open_places = np.where(inside, load(summary, OPEN_OUT), load(summary, OPEN_IN))
    tied = np.where(inside, load(summary, TIED_OUT), load(summary, TIED_IN))
    store(rivals, THRESHOLD, threshold)
    store(rivals, TIE_CHANCE, (open_places + (own > threshold)) / (tied + 1.0 - (own == threshold)))
    _, stand_in_gain, _ = softmax.counterfactual(summary, rivals, threshold)
    store(rivals, STAND_IN_GAIN, np.where(threshold > NOBODY / 2, stand_in_gain, 0.0))


def counterfactual(summary: Rows, rivals: Rows, relevance: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    share, gain, _ = softmax.counterfactual(summary, rivals, relevance)
    threshold, stand_in_gain = load(rivals, THRESHOLD), load(rivals, STAND_IN_GAIN)
    chance = np.where(relevance == threshold, load(rivals, TIE_CHANCE), relevance > threshold)
    gain = chance * (gain - stand_in_gain)
    return chance * share, gain, load(rivals, softmax.RIVAL_UTILITY) + stand_in_gain + gain


def cutoff(summary: Rows) -> Lanes:
    return load(summary, FIRST_OUT)


TOP_K = Matching(
    blank,
    add_creators,
    expected_utility,
    leave_one_out,
    counterfactual,
    softmax.RIVAL_ROWS + 3,
    cutoff=cutoff,
)

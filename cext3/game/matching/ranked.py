"""A ranked list of K creators, in which rank k has the attention 1 / log2(k + 1).

An empty place has a relevance of zero, so no creator below zero is listed.
"""

import numpy as np
from numpy.typing import ArrayLike

from cext3.game.kernels.arithmetic import Lanes, Rows, multiply_add
from cext3.game.kernels.lanes import inlined, load, store
from cext3.game.matching.ranking import insert_all, rival_at
from cext3.game.matching.rule import Matching

# A summary has two rows for those dropped, K of the fall in attention after each rank, and K + 1
# of the ranking.
FALL = 2


@inlined
def _ranking_start(summary: Rows) -> int:
    return (len(summary) + FALL) // 2


def blank(_temperature: ArrayLike, top_k: ArrayLike) -> list[ArrayLike]:
    if np.min(top_k) < 1:
        raise ValueError("a ranked list needs a top_k of at least 1")
    ranks = np.arange(1, int(np.max(top_k)) + 1)
    return [0, 0, *-np.diff(1 / np.log2(ranks + 1), append=0), *np.zeros(len(ranks) + 1)]


def add_creators(summary: Rows, relevance: Rows) -> None:
    insert_all(summary[_ranking_start(summary) :], summary, relevance)


def expected_utility(summary: Rows) -> Lanes:
    ranking = summary[_ranking_start(summary) :]
    utility = listed = load(ranking, 0) * 0.0
    for rank in range(len(ranking) - 1):
        listed += load(ranking, rank)
        utility += listed * load(summary, FALL + rank)
    return utility


def leave_one_out(_summary: Rows, own: Lanes, rivals: Rows) -> None:
    store(rivals, 0, own)


def counterfactual(summary: Rows, rivals: Rows, relevance: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    ranking, own = summary[_ranking_start(summary) :], load(rivals, 0)
    attention = gain = listed = without = relevance * 0.0
    for rank in range(len(ranking) - 1):
        rival = rival_at(ranking, rank, own)
        listed += rival
        attention = multiply_add(relevance - rival >= 0.0, load(summary, FALL + rank), attention)
        gain = multiply_add(np.maximum(relevance - rival, 0.0), load(summary, FALL + rank), gain)
        without = multiply_add(listed, load(summary, FALL + rank), without)
    return attention, gain, without + gain


def cutoff(summary: Rows) -> Lanes:
    return load(summary, len(summary) - 1)


RANKED_LIST = Matching(
    blank,
    add_creators,
    expected_utility,
    leave_one_out,
    counterfactual,
    rival_rows=1,
    cutoff=cutoff,
)

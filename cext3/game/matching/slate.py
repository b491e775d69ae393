"""Logit choice from a ranked slate, with position bias and the option to choose nothing.

A user picks rank k with odds attention_k * exp(relevance_k / temperature), and nothing with odds
exp(outside option / temperature). Creators of equal relevance are ranked at random.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from cext3.game.kernels.arithmetic import Lanes, Rows, bounded_exp2, multiply_add
from cext3.game.kernels.lanes import inlined, load, store
from cext3.game.matching.ranking import NONE_DROPPED, count_around, insert_all, rival_at
from cext3.game.matching.rule import NOBODY, Matching, zero_if_nobody

# After these rows of a summary come K rows of attention, and K + 1 of the ranking.
DECAY, OUTSIDE, LOG_SUM, DROPPED = range(4)
ATTENTION = DROPPED + len(NONE_DROPPED)
OWN, RIVAL_UTILITY = range(2)


def _blank(
    attention: Callable[[np.ndarray], np.ndarray],
    outside_option: float,
    log_sum: bool,
    temperature: ArrayLike,
    top_k: ArrayLike,
) -> list[ArrayLike]:
    ranks = np.arange(1, int(np.max(top_k)) + 1)
    shown = [
        paid * np.less_equal(k, top_k) for k, paid in zip(ranks, attention(ranks), strict=True)
    ]
    settings = -np.log2(np.e) / np.asarray(temperature), outside_option, float(log_sum)
    return [*settings, *NONE_DROPPED, *shown, *[NOBODY] * (len(ranks) + 1)]


@inlined
def _ranking_start(summary: Rows) -> int:
    return (len(summary) + ATTENTION) // 2


@inlined
def _choose(summary: Rows, own: Lanes, relevance: Lanes) -> tuple[Lanes, Lanes]:
    """With `own` moved to `relevance`, return the chance of choosing that level, and utility."""
    ranking, decay, outside = (
        summary[_ranking_start(summary) :],
        load(summary, DECAY),
        load(summary, OUTSIDE),
    )
    # Exponents are taken from the best option, so nothing underflows at a low temperature.
    best = np.maximum(np.maximum(relevance, outside), rival_at(ranking, 0, own))
    pool = bounded_exp2(decay * (best - outside))
    earned, at_level, unplaced = pool * outside, pool * 0.0, relevance
    for rank in range(len(ranking) - 1):
        rival = rival_at(ranking, rank, own)
        listed, unplaced = np.maximum(rival, unplaced), np.minimum(rival, unplaced)
        odds = load(summary, ATTENTION + rank) * bounded_exp2(decay * (best - listed))
        pool, earned = pool + odds, multiply_add(odds, listed, earned)
        at_level = multiply_add(listed == relevance, odds, at_level)
    utility = best - np.log2(pool) / decay if summary[LOG_SUM, 0] else earned / pool
    return at_level / pool, zero_if_nobody(utility)


def add_creators(summary: Rows, relevance: Rows) -> None:
    insert_all(summary[_ranking_start(summary) :], summary[DROPPED:], relevance)


def expected_utility(summary: Rows) -> Lanes:
    nobody = load(summary, DECAY) * 0.0 + NOBODY
    return _choose(summary, nobody, nobody)[1]


def leave_one_out_for_share(_summary: Rows, own: Lanes, rivals: Rows) -> None:
    store(rivals, OWN, own)


def leave_one_out(summary: Rows, own: Lanes, rivals: Rows) -> None:
    store(rivals, OWN, own)
    store(rivals, RIVAL_UTILITY, _choose(summary, own, own * 0.0 + NOBODY)[1])


def counterfactual(summary: Rows, rivals: Rows, relevance: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    own = load(rivals, OWN)
    at_level, utility = _choose(summary, own, relevance)
    _, tied = count_around(summary[_ranking_start(summary) :], summary[DROPPED:], relevance)
    share = at_level / np.maximum(tied + 1.0 - (own == relevance), 1.0)
    return share, utility - load(rivals, RIVAL_UTILITY), utility


def cutoff(summary: Rows) -> Lanes:
    return load(summary, len(summary) - 1)


def slate_matching(
    attention: Callable[[np.ndarray], np.ndarray], outside_option: float | None, log_sum: bool
) -> Matching:
    """`attention` maps ranks, counted from 1, to the factors on their odds."""
    blank = partial(
        _blank, attention, NOBODY if outside_option is None else outside_option, log_sum
    )
    return Matching(
        blank,
        add_creators,
        expected_utility,
        leave_one_out,
        counterfactual,
        2,
        outside_option,
        leave_one_out_for_share,
        cutoff,
    )

"""The few most relevant creators of each user, which every truncated rule keeps.

A `ranking` has rows of descending relevance. `dropped` has two rows: the relevance of the best
creator that fell off it, and how many such there were. Together they count any tie that matters.
"""

import numpy as np

from cext3.game.kernels.arithmetic import Lanes, Rows
from cext3.game.kernels.lanes import every, inlined, load, store
from cext3.game.matching.rule import NOBODY

NONE_DROPPED = (NOBODY, 0.0)
_HEAT = 10
"""Newcomers that compete among themselves before any meets the ranking."""


@inlined
def _insert(ranking: Rows, highest: int, newcomer: Lanes) -> Lanes:
    """Put a creator in its place, at rank `highest` or below, and return the one that drops off."""
    for rank in range(highest, len(ranking)):
        held = load(ranking, rank)
        store(ranking, rank, np.maximum(held, newcomer))
        newcomer = np.minimum(held, newcomer)
    return newcomer


@inlined
def _promote_best(relevance: Rows, first: int, end: int) -> Lanes:
    """Bring the highest of some rows to the first, and return it."""
    best = load(relevance, first)
    for row in range(first + 1, end):
        other = load(relevance, row)
        store(relevance, row, np.minimum(other, best))
        best = np.maximum(other, best)
    store(relevance, first, best)
    return best


@inlined
def insert_all(ranking: Rows, dropped: Rows, relevance: Rows) -> None:
    """Each heat goes in best first, until the rest of it is too low for every user."""
    level, tied = load(dropped, 0), load(dropped, 1)
    for start in range(0, len(relevance), _HEAT):
        row, end = start, min(start + _HEAT, len(relevance))
        while row < end:
            best = _promote_best(relevance, row, end)
            if every(best <= level):
                break
            last = _insert(ranking, row - start, best)
            tied = np.where(last > level, 0.0, tied) + (last >= level)
            level, row = np.maximum(last, level), row + 1
        for rest in range(row, end):
            tied += load(relevance, rest) == level
    store(dropped, 0, level)
    store(dropped, 1, tied)


@inlined
def count_around(ranking: Rows, dropped: Rows, level: Lanes) -> tuple[Lanes, Lanes]:
    """Count the creators above a relevance that is within the ranking, and those level with it."""
    above, tied = level * 0.0, (load(dropped, 0) == level) * load(dropped, 1)
    for rank in range(len(ranking)):
        above += load(ranking, rank) > level
        tied += load(ranking, rank) == level
    return above, tied


@inlined
def rival_at(ranking: Rows, rank: int, own: Lanes) -> Lanes:
    """Return the relevance at a rank once the creator with relevance `own` is left out."""
    held = load(ranking, rank)
    return np.where(held > own, held, load(ranking, rank + 1))

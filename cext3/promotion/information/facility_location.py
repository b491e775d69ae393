"""Lazy greedy selection for coverage, compiled."""

import heapq

import numpy as np

from cext3.jit import jit
from cext3.promotion.arrays import Array

_SPARSE_SHARE = 8  # a row is listed once it improves on at most one point in this many


@jit
def _dense_gain(row: Array, best: Array) -> tuple[float, int]:
    gain, improved = 0.0, 0
    for point in range(len(best)):
        excess = row[point] - best[point]
        gain += excess if excess > 0 else 0.0
        improved += excess > 0
    return gain, improved


@jit
def _prune(points: np.ndarray, values: Array, best: Array) -> tuple[float, int]:
    """Sum the gain over a row's listed points, and move those it still improves to the front."""
    gain, kept = 0.0, 0
    for entry in range(len(points)):
        point, value = points[entry], values[entry]
        points[kept], values[kept] = point, value
        gain += max(value - best[point], 0.0)
        kept += value > best[point]
    return gain, kept


@jit
def lazy_greedy(
    rows: Array, best: Array, costs: Array, budget: float, divisors: Array
) -> tuple[list[int], list[float]]:
    """Pick by gain / divisor until nothing fits; return rows and gains, and raise `best` (k,).

    Rereading (n, k) similarities is what lazy greedy spends its time on. But maxima only rise, so
    a point that a row has stopped improving never matters to it again: once few are left, the row
    is reduced to a list of them.
    """
    count, width = rows.shape
    room = width // _SPARSE_SHARE
    points = np.empty(count * room + 1, dtype=np.int32)
    values = np.empty(count * room + 1)
    starts, lengths = np.zeros(count, np.int64), np.full(count, -1)  # -1 until listed
    used = 0
    scored_at = np.full(count, -1)
    queue = [(-np.inf, row) for row in range(count)]
    chosen, gains = [0][:0], [0.0][:0]  # empty, but typed
    spent, cheapest = 0.0, costs.min()
    while queue and spent + cheapest <= budget:
        score, row = heapq.heappop(queue)
        if spent + costs[row] > budget:
            continue
        if scored_at[row] == len(chosen):
            chosen.append(row)
            gains.append(-score * divisors[row])
            spent += costs[row]
            for point in range(width):
                best[point] = max(best[point], rows[row, point])
            continue
        if lengths[row] >= 0:
            listed = slice(starts[row], starts[row] + lengths[row])
            gain, lengths[row] = _prune(points[listed], values[listed], best)
        else:
            gain, improved = _dense_gain(rows[row], best)
            if improved <= room:
                starts[row], lengths[row] = used, improved
                for point in range(width):
                    points[used], values[used] = point, rows[row, point]
                    used += rows[row, point] - best[point] > 0
        scored_at[row] = len(chosen)
        heapq.heappush(queue, (-gain / divisors[row], row))
    return chosen, gains

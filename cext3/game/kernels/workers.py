"""Threads and their working memory. Work is split so that results never depend on the split."""

import math
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import numpy as np

from cext3.game.kernels import slopes
from cext3.game.kernels.arithmetic import Rows
from cext3.game.kernels.instructions import WIDTH
from cext3.game.kernels.lanes import aligned_empty
from cext3.game.kernels.loops import Ledger
from cext3.game.kernels.scoring import LARGEST_TILE, STRETCH_ROWS, Tile
from cext3.game.kernels.search import Memory

# Below this many user-creator pairs, starting threads costs more than it saves.
PAIRS_PER_THREAD = 2_000_000
# Each thread needs working memory for every user, and more of them only queue for memory.
MOST_THREADS = 8
_CACHED_RIVALS_BYTES, _DISTANT_BYTES = 500_000, 4_000_000
NOTHING_KEPT = np.empty((0, WIDTH), np.float32)


def available_threads() -> int:
    """Return OMP_NUM_THREADS, which Snakemake sets, or else the cores that we may use."""
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    if allowed.isdigit() and int(allowed) > 0:
        return min(int(allowed), MOST_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_THREADS)


def in_parts(work: Callable[[int, int], None], count: int, threads: int) -> None:
    """Call `work(first, last)` on ranges that cover range(count), each on a thread of its own."""
    if threads <= 1 or count <= 1:
        work(0, count)
        return
    threads = min(threads, count)
    bounds = [count * k // threads for k in range(threads + 1)]
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, bounds, bounds[1:]))


def _tile_size(blocks: int, rival_rows: int) -> int:
    """Take as many creators as leave their rivals in cache, or else read users least often."""
    fitting = _CACHED_RIVALS_BYTES // (blocks * rival_rows * 4 * WIDTH) // 4 * 4
    return min(fitting, LARGEST_TILE) if fitting >= 8 else LARGEST_TILE


class Workspace(threading.local):
    """Each thread's working memory, which is reused because fresh pages are slow."""

    def __init__(self) -> None:
        self._pools: dict[str, Rows] = {}
        self._kept, self._kept_for = NOTHING_KEPT, object()
        self.tile = lru_cache(8)(self._tile)
        self.memory = lru_cache(32)(self._memory)
        self.for_slopes = lru_cache(8)(self._for_slopes)

    def _rows(self, use: str, *shape: int) -> Rows:
        """Return a (*shape, WIDTH) array that lasts until the next is taken for the same use."""
        size = math.prod(shape)
        if use not in self._pools or len(self._pools[use]) < size:
            self.memory.cache_clear()  # or it would hold on to the old pool
            self._pools[use] = aligned_empty(size)
        return self._pools[use][:size].reshape(*shape, WIDTH)

    def _tile(self, dim: int) -> Tile:
        relevance = aligned_empty(STRETCH_ROWS)
        relevance[:] = 0
        quality, ceiling = np.zeros((2, LARGEST_TILE), np.float32)
        return Tile(np.zeros((LARGEST_TILE, dim), np.float32), quality, ceiling, relevance)

    def _memory(self, blocks: int, dim: int, rival_rows: int, skips: bool, most: int) -> Memory:
        """Return room to search with rivals kept for `blocks`, and tiles of at `most` so many.

        If the search `skips` pairs below a cutoff, a creator's rivals take one more row.
        """
        rival_rows += skips
        size = min(_tile_size(blocks, rival_rows), most)
        ledger = Ledger(
            aligned_empty(LARGEST_TILE),
            np.zeros(LARGEST_TILE, np.uint32),
            self._rows("rivals", blocks, size, rival_rows),
            np.empty((blocks, size), bool),
            np.empty((STRETCH_ROWS + 1, 2), np.int32),
        )
        room = *np.empty((3, LARGEST_TILE, dim)), *np.zeros((3, LARGEST_TILE)), np.empty(dim)
        distant = ledger.rivals.size if ledger.rivals.nbytes > _DISTANT_BYTES and not skips else 0
        return Memory(self.tile(dim), ledger, ledger.rivals.ravel()[:distant], *room)

    def _for_slopes(self, dim: int, rival_rows: int) -> tuple[Rows, Rows, Rows]:
        shapes = (slopes.TILE * dim,), (STRETCH_ROWS,), (slopes.TILE, rival_rows)
        sums, steepness, rivals = (aligned_empty(*shape) for shape in shapes)
        return sums, steepness, rivals

    def keep(self, owner: object, rows: int) -> Rows:
        """Return room for the relevance of every pair, in place of the last owner's."""
        if len(self._kept) != rows:
            self._kept = self._rows("kept", rows)
        self._kept_for = owner
        return self._kept

    def kept(self, owner: object) -> Rows:
        return self._kept if owner is self._kept_for else NOTHING_KEPT


WORKSPACE = Workspace()

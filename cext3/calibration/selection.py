"""Choose the relevance and the dimension on held-out rows, and test the choice on others."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, get_args

import numpy as np
from scipy.sparse import csr_array
from scipy.special import stdtrit

from cext3.calibration.inference import fit
from cext3.calibration.likelihood import Pairs
from cext3.calibration.posterior import Kind

DIMENSIONS = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
_FIRST_TRIED = 6
_SHARES = {"training": 0.7, "validation": 0.15, "test": 0.15}
_MOST_PAIRS, _MOST_CELLS_SCORED = 300_000, 10_000_000
FEWEST_USERS = 5
"""Of a creator whose rows take part. With fewer, no model can place it and still be tested."""
FEWEST_TESTED = 30
LEAST_GAIN = 0.01
"""Nats a row. Below it, tastes change the chance of a choice by less than 1%."""


class Gain(NamedTuple):
    """Mean nats per held-out row over another model."""

    mean: float
    error: float
    """Its standard error, by user, since one user's rows are alike."""
    users: int

    @property
    def margin(self) -> float:
        return float(stdtrit(self.users - 1, 0.975) * self.error)


@dataclass(frozen=True)
class Selection:
    kind: Kind
    dimensions: int
    gain: Gain
    """Over popularity alone, on rows that took no part in the fit or the choice."""
    tested_rows: int
    tried: dict[tuple[Kind, int], float]
    """Each model's gain on the rows that chose among them."""

    @property
    def has_signal(self) -> bool:
        return self.tested_rows >= FEWEST_TESTED and self.gain.mean - self.gain.margin > LEAST_GAIN


def select(
    liked: csr_array,
    kind: Kind | None,
    dimensions: int | None,
    seed: int,
    after_fit: Callable[[], object] = lambda: None,
) -> Selection:
    """Choose what is None. Another kind than distance must clearly do better."""
    training, validation, test = _split(liked, np.random.default_rng([seed, 0]))
    first: tuple[Kind, int] = (kind or "distance", dimensions or _FIRST_TRIED)
    if min(validation.nnz, test.nnz) < FEWEST_TESTED:
        return Selection(*first, Gain(0.0, np.nan, 0), test.nnz, {})
    pairs, held_out = Pairs(training, _SHARES["training"]), validation + 2 * test
    user, _ = held_out.nonzero()
    tried: dict[tuple[Kind, int], float] = {}

    @cache
    def log_chances(kind: Kind, dimensions: int) -> np.ndarray:
        model = fit(pairs, kind, dimensions, np.random.default_rng([seed, 1]))
        after_fit()
        return pairs.log_chances(model, held_out)

    def gain(model: tuple[Kind, int], over: tuple[Kind, int], part: int = 1) -> Gain:
        rows = held_out.data == part
        return _by_user((log_chances(*model) - log_chances(*over))[rows], user[rows])

    def beats(model: tuple[Kind, int], other: tuple[Kind, int], errors: float = 0) -> bool:
        tried.update({each: gain(each, popularity).mean for each in (other, model)})
        lead = gain(model, other)
        return lead.mean > errors * lead.error

    def best_size(kind: Kind, start: int) -> tuple[Kind, int]:
        if dimensions:
            return kind, dimensions
        ladder: list[tuple[Kind, int]] = [(kind, size) for size in DIMENSIONS]
        rung = begun = DIMENSIONS.index(start)
        while rung + 1 < len(ladder) and beats(ladder[rung + 1], ladder[rung]):
            rung += 1
        while 0 < rung <= begun and beats(ladder[rung - 1], ladder[rung]):
            rung -= 1
        # Too few dimensions understate the sharpness, while spare ones do little harm.
        is_unclear = rung < begun and not beats(ladder[rung], ladder[begun], 2)
        return ladder[begun if is_unclear else rung]

    popularity: tuple[Kind, int] = ("distance", 0)
    best = best_size(*first)
    # A sphere spends one dimension on its radius.
    size = dimensions or next((size for size in DIMENSIONS if size > best[1]), best[1])
    for other in () if kind else get_args(Kind)[1:]:
        if beats((other, size), best, 2 if best[0] == "distance" else 0):
            best = best_size(other, size)
    tried[best] = gain(best, popularity).mean
    return Selection(*best, gain(best, popularity, part=2), test.nnz, tried)


def _by_user(gains: np.ndarray, user: np.ndarray) -> Gain:
    mean = float(gains.mean(dtype=np.float64))
    totals, users = np.bincount(user, gains - mean), len(np.unique(user))
    variance = totals @ totals * users / (users - 1) if users > 1 else np.nan
    return Gain(mean, float(np.sqrt(variance) / len(gains)), users)


def _split(liked: csr_array, rng: np.random.Generator) -> list[csr_array]:
    """Deal the pairs of a sample of users. A pair's rows go one way, or repeats would leak."""
    users = rng.permutation(liked.shape[0])
    sample = liked[users[: 1 + np.searchsorted(np.diff(liked.indptr)[users].cumsum(), _MOST_PAIRS)]]
    sample = sample[
        :, np.bincount(sample.indices, minlength=liked.shape[1]) >= FEWEST_USERS
    ].tocoo()
    part = rng.choice(len(_SHARES), sample.nnz, p=list(_SHARES.values()))
    scored = min(sample.shape[0], _MOST_CELLS_SCORED // max(sample.shape[1], 1))
    parts = []
    for index, rows in enumerate((sample.shape[0], scored, scored)):
        chosen = (part == index) & (sample.row < rows)
        cells = np.ones(np.count_nonzero(chosen), np.int8), (sample.row[chosen], sample.col[chosen])
        parts.append(csr_array(cells, shape=(rows, sample.shape[1])))
    return parts


def unsaturated(liked: csr_array, rng: np.random.Generator) -> csr_array:
    """Keep a user to half of all creators: those that its rows, in random order, would meet first.

    One who has met them all would otherwise show no taste, however unequal the counts.
    """
    most, liked = -(-liked.shape[1] // 2), liked.copy()
    for user in np.flatnonzero(np.diff(liked.indptr) > most):
        amounts = liked.data[liked.indptr[user] : liked.indptr[user + 1]]
        amounts[np.argsort(rng.standard_exponential(len(amounts)) / amounts)[most:]] = 0
    liked.eliminate_zeros()
    return liked

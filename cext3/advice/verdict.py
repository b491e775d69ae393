"""From a comparison's scores to a recommendation. Every claim follows a paired 95% interval."""

from typing import Literal, NamedTuple

import numpy as np
import xarray as xr

from cext3.advice.comparison import BASELINE
from cext3.advice.worlds import WITH_EXIT
from cext3.study.statistics import Interval, gain_interval
from cext3.study.user_intervals import gain_interval_over_users

_NEGLIGIBLE = 0.005
"""A gain, in percent, that would print as zero and may be rounding error."""
_FINALISTS = 3


class Check(NamedTuple):
    """How the featured method fares in one world."""

    condition: str
    leader: str
    """The best choice there; after a flip, the best that clearly beats the recommendation."""
    gain: Interval
    mismatch_cut: float
    status: Literal["holds", "unclear", "flips"]


class Recommendation(NamedTuple):
    featured: str
    """The recommended method or, if that is no intervention, the one that came nearest."""
    recommended: str
    tied_with: list[str]
    """Allowed methods that the featured one does not clearly beat in the assumed world."""
    assumed: Check
    checks: list[Check]
    """The other worlds."""

    @property
    def gain(self) -> Interval:
        return self.assumed.gain

    @property
    def holds(self) -> bool | None:
        return all(check.status == "holds" for check in self.checks) if self.checks else None

    @property
    def losses(self) -> list[Check]:
        return [check for check in self.checks if check.gain.high < -_NEGLIGIBLE]

    def ranges(self) -> tuple[tuple[float, float], tuple[float, float]]:
        """Return the lowest and highest gain over the worlds, and likewise the cut in mismatch."""
        counted = [
            c for c in (self.assumed, *self.checks) if _gain_counts(c.condition, c.gain.mean)
        ]
        gains, cuts = zip(*((c.gain.mean, c.mismatch_cut) for c in counted), strict=True)
        return (min(gains), max(gains)), (min(cuts), max(cuts))


def _gain_counts(world: str, gain: float = 0.0) -> bool:
    """The game sets no value on variety, so it gains by driving weak creators out."""
    return world != WITH_EXIT or gain < 0


def labels(results: xr.Dataset, dimension: str) -> list[str]:
    return [str(label) for label in results[dimension].values]


def allowed_methods(results: xr.Dataset) -> list[str]:
    return [str(name) for name in results["method"].values[results["allowed"].values == 1]]


def played_everywhere(results: xr.Dataset) -> list[str]:
    whole = results["score"].notnull().all(("condition", "seed"))
    return [name for name in allowed_methods(results) if whole.sel({"method": name})]


def with_resampled(results: xr.Dataset, variable: str = "score") -> xr.DataArray:
    """Return `variable` with a last dimension `draw`: the file's users, then resampled ones."""
    both = [results[variable], results[f"resampled_{variable}"]]
    return xr.concat(both, "draw").transpose(..., "draw")


def _of(scores: xr.DataArray, method: str) -> np.ndarray:
    """Return (draw, seed). `sel(method=...)` would name xarray's own option."""
    return np.asarray(scores.sel({"method": method}).values.T)


def gain(scores: xr.DataArray, method: str, over: str = BASELINE) -> Interval:
    """Return the gain in percent, from `scores` (method, seed, draw)."""
    values, reference = _of(scores, method), _of(scores, over)
    if np.isnan(values[1]).any():
        return gain_interval(values[0], reference[0])
    return gain_interval_over_users(values, reference)


def mismatch_cut(scores: xr.DataArray, method: str) -> float:
    """Return the percentage of the shortfall from a perfect match that `method` removes.

    Unlike a gain, it does not depend on where relevance counts as zero.
    """
    after, before = (float(_of(scores, name)[0].mean()) for name in (method, BASELINE))
    return 100 * (after - before) / (1 - before) if before < 1 else np.nan


def segment_gains(results: xr.Dataset, method: str) -> list[Interval]:
    utilities = with_resampled(results, "segment_utility").transpose("segment", ...)
    return [gain(utility, method) for utility in utilities]


def contenders(results: xr.Dataset) -> tuple[list[str], list[str]]:
    """Return the methods to try in the other worlds, and those to try if none of them holds."""
    assumed, allowed = with_resampled(results)[0], allowed_methods(results)
    clear = _clearly_above(assumed, allowed, BASELINE)
    ranked = sorted(allowed, key=lambda name: (name not in clear, -_mean(assumed, name)))
    return ranked[:_FINALISTS], [name for name in ranked[_FINALISTS:] if name in clear]


def judge(results: xr.Dataset) -> Recommendation:
    """Of methods that clearly gain as assumed and clearly lose nowhere, take the least regret."""
    worlds = dict(zip(labels(results, "condition"), with_resampled(results), strict=True))
    assumed, tested = next(iter(worlds.values())), played_everywhere(results)
    clear = _clearly_above(assumed, tested, BASELINE)
    sound = [
        name
        for name in clear
        if all(gain(scores, name).high >= -_NEGLIGIBLE for scores in worlds.values())
    ]
    candidates = sound or clear or tested
    means = np.array(
        [[gain(worlds[w], name).mean for name in candidates] for w in filter(_gain_counts, worlds)]
    )
    featured = candidates[int((means.max(axis=1, keepdims=True) - means).max(axis=0).argmin())]
    recommended = featured if sound else BASELINE

    def check(world: str, scores: xr.DataArray) -> Check:
        choices, gained = [BASELINE, *tested], gain(scores, featured)
        better = _clearly_above(scores, choices, recommended)
        leader = max(better or choices, key=lambda name: _mean(scores, name))
        doubtful = bool(sound) and not gained.low > _NEGLIGIBLE
        status: Literal["holds", "unclear", "flips"] = (
            "flips" if better else "unclear" if doubtful else "holds"
        )
        return Check(world, leader, gained, mismatch_cut(scores, featured), status)

    rivals = [name for name in allowed_methods(results) if name != featured]
    tied = [name for name in rivals if not _clearly_above(assumed, [featured], name)]
    first, *others = (check(world, scores) for world, scores in worlds.items())
    return Recommendation(featured, recommended, tied, first, others)


def _mean(scores: xr.DataArray, method: str) -> float:
    return float(_of(scores, method)[0].mean())


def _clearly_above(scores: xr.DataArray, methods: list[str], rival: str) -> list[str]:
    return [name for name in methods if gain(scores, name, rival).low > _NEGLIGIBLE]

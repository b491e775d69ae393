"""From a comparison's scores to a recommendation. Every claim follows a paired 95% interval."""

from typing import Literal, NamedTuple

import xarray as xr

from cext3.advice.comparison import BASELINE
from cext3.study.statistics import Interval, gain_interval


class Check(NamedTuple):
    """How the recommendation fares under one condition."""

    condition: str
    leader: str
    """The highest mean there, among the allowed methods and no intervention."""
    gain: Interval
    """Of the featured method."""
    status: Literal["holds", "unclear", "flips"]


class Verdict(NamedTuple):
    featured: str
    """The allowed method with the highest mean, as assumed."""
    recommended: str
    """The featured method if it clearly beats no intervention, which is otherwise the advice."""
    gain: Interval
    tied_with: list[str]
    """Allowed methods that the featured one does not clearly beat."""
    checks: list[Check]

    @property
    def holds(self) -> bool | None:
        return all(check.status == "holds" for check in self.checks) if self.checks else None


def labels(results: xr.Dataset, dimension: str) -> list[str]:
    return [str(label) for label in results[dimension].values]


def allowed_methods(results: xr.Dataset) -> list[str]:
    return [str(name) for name in results["method"].values[results["allowed"].values == 1]]


def gain(scores: xr.DataArray, method: str, over: str = BASELINE) -> Interval:
    """Return the gain in percent, from `scores` (method, seed)."""
    # `sel(method=...)` would name xarray's own option rather than the dimension.
    return gain_interval(scores.sel({"method": method}).values, scores.sel({"method": over}).values)


def segment_gains(results: xr.Dataset, method: str) -> list[Interval]:
    return [
        gain(utility, method) for utility in results["segment_utility"].transpose("segment", ...)
    ]


def judge(results: xr.Dataset) -> Verdict:
    allowed = allowed_methods(results)

    def leader(scores: xr.DataArray) -> str:
        return max(allowed, key=lambda name: float(scores.sel({"method": name}).mean()))

    assumed, *reruns = results["score"]
    featured = leader(assumed)
    recommended = featured if gain(assumed, featured).low > 0 else BASELINE
    checks = []
    for condition, scores in zip(labels(results, "condition")[1:], reruns, strict=True):
        beaten = any(gain(scores, name, recommended).low > 0 for name in (BASELINE, *allowed))
        still_gains = recommended == BASELINE or gain(scores, recommended).low > 0
        status: Literal["holds", "unclear", "flips"] = (
            "flips" if beaten else "holds" if still_gains else "unclear"
        )
        best = leader(scores) if gain(scores, leader(scores)).mean > 0 else BASELINE
        checks.append(Check(condition, best, gain(scores, featured), status))
    tied = [
        name for name in allowed if name != featured and not gain(assumed, featured, name).low > 0
    ]
    return Verdict(featured, recommended, gain(assumed, featured), tied, checks)

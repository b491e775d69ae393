"""A published claim beside our measurement, and the rules that turn intervals into verdicts."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from cext3.report.estimate import Estimate
from cext3.study.statistics import Interval

Verdict = Literal["holds", "does not hold", "inconclusive", "no verdict"]


class Measurement(NamedTuple):
    quantity: str
    estimate: Estimate


class Claim(NamedTuple):
    source: str
    """Where it is made, such as "Slides, experiment 1"."""
    statement: str
    published: str
    measured: str
    verdict: Verdict
    measurements: Sequence[Measurement] = ()
    """What the verdict rests on, the most telling first."""
    exhibits: Sequence[str] = ()
    """The names of the tables, or failing that figures, that show the results behind them."""


def positive(interval: Interval) -> Verdict:
    """Judge "this is above zero"."""
    if interval.low > 0:
        return "holds"
    return "does not hold" if interval.high <= 0 else "inconclusive"


def at_least(interval: Interval, published: float) -> Verdict:
    """Judge "this is above zero, by about `published`": refuted if that figure is out of reach."""
    return "does not hold" if interval.high < published else positive(interval)


def within(interval: Interval, margin: float) -> Verdict:
    """Judge "this is within `margin` of zero"."""
    if -margin <= interval.low and interval.high <= margin:
        return "holds"
    outside = interval.low > margin or interval.high < -margin
    return "does not hold" if outside else "inconclusive"


def all_of(verdicts: Iterable[Verdict]) -> Verdict:
    """Judge a claim that needs every one of its parts."""
    found = set(verdicts) or {"no verdict"}
    order: tuple[Verdict, ...] = ("does not hold", "no verdict", "inconclusive", "holds")
    return next(verdict for verdict in order if verdict in found)

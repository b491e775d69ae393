"""The lift of each outcome in each stratum of prior CTR, from a table with one row per post."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits

from cext3.errors import InputError
from cext3.promotion.arrays import Array, finite_array
from cext3.promotion.lift.adjusted import Adjustment, Balance, Overlap
from cext3.promotion.lift.basis import covariate
from cext3.promotion.lift.raw import raw_lift
from cext3.promotion.lift.sample import FilterCount, Stratum, apply_filters, ctr_strata
from cext3.promotion.lift.settings import LiftSettings
from cext3.readers.post_columns import (
    FILTER_COLUMNS,
    FLAG_COLUMNS,
    KPIS,
    OUTCOME_COLUMN,
    PRIOR_COUNTS,
)


class Lift(NamedTuple):
    """One outcome in one stratum. Lifts are in percent, and NaN where they are undefined."""

    stratum: str
    ctr_low: float
    ctr_high: float
    kpi: str
    day: int | None
    promoted_posts: int
    organic_posts: int
    promoted_mean: float
    organic_mean: float
    lift_pct: float
    """The adjusted lift: `promoted_mean / unpromoted_mean - 1`."""
    low_pct: float
    high_pct: float
    unpromoted_mean: float
    """What the promoted posts would have averaged without promotion."""
    raw_lift_pct: float
    """The field study's figure: `promoted_mean / organic_mean - 1`."""
    raw_low_pct: float
    raw_high_pct: float


class LiftAnalysis(NamedTuple):
    """What `analyse_lift` found. Of the table's `posts`, the `filters` left `kept`."""

    lifts: list[Lift]
    filters: list[FilterCount]
    posts: int
    kept: int
    balance: list[Balance]
    overlap: list[Overlap]


def analyse_lift(
    table: Mapping[str, ArrayLike],
    settings: LiftSettings | None = None,
    *,
    outcomes: Sequence[str] = (),
    covariates: Sequence[str] = (),
    cluster: str | None = None,
) -> LiftAnalysis:
    """Filter, stratify and compare the posts of a DataFrame or a mapping of columns.

    `outcomes` default to the columns named like `clicks_7d`. `covariates` were known before the
    campaign, and are adjusted for with the prior counts. Posts that share a value of `cluster`,
    such as a creator's id, need not be independent.
    """
    settings = settings or LiftSettings()
    outcomes = outcomes or sorted(
        (name for name in table if OUTCOME_COLUMN.fullmatch(str(name))),
        key=lambda name: (_kpi_and_day(name)[1], KPIS.index(_kpi_and_day(name)[0])),
    )
    further = _further_columns(table, [*covariates, *([cluster] if cluster else [])])
    columns = _checked_columns(table, outcomes, needs_priors=not covariates)
    for name, values in (columns | further).items():
        if np.shape(values) != columns["promoted"].shape:
            raise InputError(f"{name} and promoted differ in length")
    keep, filters = apply_filters(columns, settings)
    kept = {name: values[keep] for name, values in columns.items()}
    promoted = kept["promoted"] == 1
    if promoted.all() or not promoted.any():
        removals = "; ".join(f"{rule}: {removed}" for rule, removed in filters if removed)
        raise InputError(
            f"{promoted.sum()} promoted and {(~promoted).sum()} organic posts pass the filters, "
            f"and both kinds are needed (removed: {removals or 'none'})"
        )

    known: dict[str, NDArray[np.generic]] = {
        name: kept[name] for name in (*PRIOR_COUNTS, "prior_engagements") if name in kept
    }
    strata = [Stratum("all", np.nan, np.nan, np.ones_like(promoted))]
    if set(PRIOR_COUNTS) <= set(kept):
        known["prior CTR"] = ctr = kept["prior_clicks"] / kept["prior_impressions"]
        strata = ctr_strata(ctr, settings)
    known |= {name: further[name][keep] for name in covariates}
    clusters = None
    if cluster:
        clusters = np.unique(further[cluster][keep].astype(str), return_inverse=True)[1]

    with threadpool_limits(1):  # Sums must not depend on the number of threads.
        adjustment = Adjustment(promoted, [covariate(*each) for each in known.items()], clusters)
        members = [stratum.members for stratum in strata]
        adjusted = {n: adjustment.lifts(kept[n], members, settings.confidence) for n in outcomes}
    lifts = []
    for index, (*label, members_) in enumerate(strata):
        for name in outcomes:
            treated, organic = kept[name][members_ & promoted], kept[name][members_ & ~promoted]
            unpromoted_mean, *lift = adjusted[name][index]
            sizes, means = (len(treated), len(organic)), (_mean(treated), _mean(organic))
            raw = raw_lift(treated, organic, settings.confidence)
            row = [*label, *_kpi_and_day(name), *sizes, *means, *lift, unpromoted_mean, *raw]
            lifts.append(Lift._make(row))
    overlap = [adjustment.overlap(stratum.name, stratum.members) for stratum in strata]
    return LiftAnalysis(lifts, filters, len(keep), int(keep.sum()), adjustment.balance(), overlap)


def _kpi_and_day(outcome: str) -> tuple[str, int | None]:
    match = OUTCOME_COLUMN.fullmatch(outcome)
    return (match[1], int(match[2])) if match else (outcome, None)


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else np.nan


def _further_columns(
    table: Mapping[str, ArrayLike], names: Sequence[str]
) -> dict[str, NDArray[np.generic]]:
    if missing := [name for name in names if name not in table]:
        raise InputError(f"the table lacks {', '.join(missing)}")
    columns = {name: np.asarray(table[name]) for name in names}
    for name, values in columns.items():
        if values.dtype.kind == "f" and np.isinf(values).any():
            raise InputError(f"{name}[{np.isinf(values).argmax()}] is infinite")
    return columns


def _checked_columns(
    table: Mapping[str, ArrayLike], outcomes: Sequence[str], needs_priors: bool
) -> dict[str, Array]:
    required = ["promoted", *(PRIOR_COUNTS if needs_priors else ()), *outcomes]
    missing = [name for name in required if name not in table]
    if not outcomes:
        missing.append("an outcome such as clicks_7d")
    if missing:
        raise InputError(f"the table lacks {', '.join(missing)}")
    names = [name for name in (*required, *PRIOR_COUNTS, *FILTER_COLUMNS) if name in table]
    columns = {name: finite_array(table[name], name, 1) for name in names}
    for name, values in columns.items():
        if len(values) != len(columns["promoted"]):
            raise InputError(f"{name} and promoted differ in length")
        is_flag = name in FLAG_COLUMNS
        wrong = np.flatnonzero((values != 0) & (values != 1) if is_flag else values < 0)
        if len(wrong):
            rule = "0 or 1" if is_flag else "0 or more"
            raise InputError(f"{name}[{wrong[0]}] is {values[wrong[0]]:g}; it must be {rule}")
    if set(PRIOR_COUNTS) <= set(columns):
        wrong = np.flatnonzero(columns["prior_clicks"] > columns["prior_impressions"])
        if len(wrong):
            raise InputError(f"prior_clicks[{wrong[0]}] exceeds prior_impressions[{wrong[0]}]")
    return columns

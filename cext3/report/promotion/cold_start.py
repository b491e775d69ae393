"""The cold-start simulation. Nothing here is field data."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from cext3.report.claim import Claim, Measurement, positive
from cext3.report.estimate import Estimate
from cext3.report.promotion.common import (
    BIDDER_COLOURS,
    Row,
    interval_table,
    label,
    names,
)
from cext3.report.prose import Finding
from cext3.report.style import panels, plot_points
from cext3.report.table import Table
from cext3.study.statistics import Interval, gain_interval

_DRAWN = ("impressions", "earned_impressions", "engagements")
_WEAK = {"stratum": "low", "kpi": "engagements"}
_STRONG = {"stratum": "high", "kpi": "earned_impressions"}


def _lift(cell: xr.Dataset, arm: str, **where: str | int) -> Interval:
    # A table has hundreds of these, for which `sel` is too slow.
    place = {dim: cell.indexes[dim].get_loc(key) for dim, key in where.items()}
    own, arms = cell.variables["outcome"].isel(place), cell.indexes["arm"]
    return gain_interval(*(own.isel({"arm": arms.get_loc(k)}).values for k in (arm, "organic")))


def _promoted_arms(cell: xr.Dataset) -> list[str]:
    return [arm for arm in names(cell, "arm") if arm != "organic"]


def table(cell: xr.Dataset) -> Table:
    grid = product(
        names(cell, "platform"), names(cell, "day"), names(cell, "stratum"), _promoted_arms(cell)
    )
    rows: list[Row] = [
        {
            "Platform": label(platform),
            "Day": str(day),
            "Prior CTR": label(stratum),
            "Bidder": label(arm),
        }
        | {
            label(kpi): Estimate(
                _lift(cell, arm, platform=platform, day=day, stratum=stratum, kpi=kpi),
                "+.0f",
                "%",
                better=1,
            )
            for kpi in names(cell, "kpi")
        }
        for platform, day, stratum, arm in grid
    ]
    note = "A simulation, not field data. Earned impressions leave out the paid ones."
    return interval_table(cell, "Simulated lift of promoted over organic posts", rows, note)


def figure(cell: xr.Dataset) -> Figure:
    drawing, axes = panels(2 * len(_DRAWN), size=(3.0, 2.7))
    strata, arms, day = names(cell, "stratum"), _promoted_arms(cell), names(cell, "day")[0]
    for each, (platform, kpi) in zip(axes, product(names(cell, "platform"), _DRAWN), strict=True):
        for shift, arm in zip(np.linspace(-0.21, 0.21, len(arms)), arms, strict=True):
            lifts = [
                _lift(cell, arm, platform=platform, day=day, stratum=s, kpi=kpi) for s in strata
            ]
            positions = np.arange(len(strata)) + shift
            plot_points(each, positions, lifts, "o", color=BIDDER_COLOURS[arm], label=label(arm))
        each.axhline(0, color="0.6", linewidth=0.8, zorder=0)
        each.set_xticks(range(len(strata)), map(label, strata))
        each.set(title=f"{label(platform)} platform", xlabel="Prior CTR")
        each.set_ylabel(f"{label(kpi)}: lift (%)")
    drawing.suptitle(f"Simulation, day {day}")
    drawing.legend(
        *axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(arms)
    )
    return drawing


def findings(cell: xr.Dataset) -> list[Finding]:
    found, day = [], names(cell, "day")[0]
    for platform in names(cell, "platform"):
        weak, strong = (
            Estimate(_lift(cell, "uniform", platform=platform, day=day, **where), "+.1f", "%")
            for where in (_WEAK, _STRONG)
        )
        text = (
            f"By day {day}, naive promotion changes weak posts' engagements by {weak}, and strong "
            f"posts' earned impressions by {strong}."
        )
        found.append(Finding(f"{label(platform)} platform", text, is_headline=True))
    return found


def _claims_on(cell: xr.Dataset, source: str) -> Iterator[Claim]:
    """`cell` holds one platform and one day."""

    def claim(statement: str, published: str, what: str, lift: Interval, sign: int = 1) -> Claim:
        estimate = Estimate(lift, "+.1f", "%")
        verdict = positive(lift if sign > 0 else Interval(-lift.mean, -lift.high, -lift.low))
        measured = [Measurement(f"{what}, by day {cell.day.item()}", estimate)]
        return Claim(source, statement, published, str(estimate), verdict, measured, ["lift"])

    yield claim(
        "Naive promotion raises weak posts' engagements",
        "+200%",
        "Lift in weak posts' engagements",
        _lift(cell, "uniform", **_WEAK),
    )
    for kpi, published in (("impressions", "about -25%"), ("earned_impressions", "not given")):
        what = f"strong posts' {label(kpi).lower()}"
        lift = _lift(cell, "uniform", stratum="high", kpi=kpi)
        yield claim(f"Naive promotion lowers {what}", published, f"Lift in {what}", lift, sign=-1)
    earned = cell.outcome.sel(_STRONG)
    for arm in ("coverage", "expected_fisher"):
        yield claim(
            f"{label(arm)} bidding earns strong posts more impressions than naive",
            "argued, not measured",
            f"Strong posts' earned impressions: {label(arm)} over Uniform",
            gain_interval(earned.sel(arm=arm), earned.sel(arm="uniform")),
        )


def claims(cell: xr.Dataset) -> list[Claim]:
    return [
        claim
        for platform in names(cell, "platform")
        for claim in _claims_on(
            cell.sel(platform=platform, day=names(cell, "day")[0]),
            f"Slides, field study; simulated with {label(platform).lower()} CTR estimates",
        )
    ]

"""Experiment 2: budget feasibility."""

import xarray as xr
from matplotlib.figure import Figure

from cext3.report.claim import Claim, Measurement, all_of, positive, within
from cext3.report.estimate import Estimate
from cext3.report.promotion.common import (
    Row,
    interval_table,
    intervals,
    label,
    names,
    settings,
)
from cext3.report.prose import Finding
from cext3.report.style import log_scale, panels, plot_points
from cext3.report.table import Table

_SOURCE = "Slides, experiment 2"
_FOLLOWS_PCT = 5


def _error_pct(cell: xr.Dataset) -> xr.DataArray:
    return 100 * (cell.spend_by_eta / settings(cell)["budget"] - 1)


def eta_table(cell: xr.Dataset) -> Table:
    error = _error_pct(cell)
    rows: list[Row] = [
        {
            "Eta": f"{eta:g}",
            "Absolute error": Estimate.mean(abs(error.sel(eta=eta)), ".1f", "%"),
            "Overspend": Estimate.mean(error.sel(eta=eta), "+.1f", "%"),
        }
        for eta in names(cell, "eta")
    ]
    title = f"Experiment 2: the uncapped printed pacer on a budget of {settings(cell)['budget']:g}"
    return interval_table(cell, title, rows, "Published: a U-shaped error, without figures.")


def spend_table(cell: xr.Dataset) -> Table:
    share = 100 * cell.spend / cell.budget
    rows: list[Row] = [
        {"Budget": f"{budget:g}"}
        | {
            f"{label(pacer)} pacer": Estimate.mean(
                share.sel(budget=budget, pacer=pacer), ".1f", "%"
            )
            for pacer in names(cell, "pacer")
        }
        for budget in names(cell, "budget")
    ]
    note = f"The printed pacer runs uncapped at eta {settings(cell)['eta']:g}."
    return interval_table(cell, "Experiment 2: share of the budget spent", rows, note)


def figure(cell: xr.Dataset) -> Figure:
    drawing, (left, right) = panels(2, size=(3.8, 2.9))
    plot_points(left, cell.eta, intervals(abs(_error_pct(cell)), "eta"))
    log_scale(left, "x")
    left.set(xlabel="Learning rate eta", ylabel="Mean absolute spending error (%)")
    left.set(title="Printed pacer, uncapped", ylim=(0, None))
    right.axline((0, 0), slope=1, color="0.7", linewidth=0.8, label="Budget")
    for pacer, marker in zip(names(cell, "pacer"), "ox", strict=True):
        spend = intervals(cell.spend.sel(pacer=pacer), "budget")
        plot_points(right, cell.budget, spend, marker, label=label(pacer))
    right.set(xlabel="Budget", ylabel="Spend", title="Spend against budget")
    right.legend()
    return drawing


def _misses(cell: xr.Dataset, pacer: str) -> dict[float, Estimate]:
    """Return the overspend at each budget, from the furthest off."""
    found = intervals(100 * (cell.spend.sel(pacer=pacer) / cell.budget - 1), "budget")
    pairs = sorted(zip(names(cell, "budget"), found, strict=True), key=lambda p: -abs(p[1].mean))
    return {budget: Estimate(miss, "+.1f", "%") for budget, miss in pairs}


def findings(cell: xr.Dataset) -> list[Finding]:
    found = []
    for pacer in names(cell, "pacer"):
        budget, miss = next(iter(_misses(cell, pacer).items()))
        text = f"Its spend is furthest from the budget at {budget:g}, by {miss}."
        found.append(Finding(f"{label(pacer)} pacer", text, is_headline=True))
    return found


def claims(cell: xr.Dataset) -> list[Claim]:
    error = abs(_error_pct(cell))
    best = error.isel(eta=int(error.mean("trial").values.argmin()))
    ends = [error.isel(eta=end) for end in (0, -1)]
    excesses = [
        Measurement(
            f"Absolute error at eta {float(end.eta):g}, less that at {float(best.eta):g}",
            Estimate.mean(end - best, "+.1f", " points"),
        )
        for end in ends
    ]
    misses = _misses(cell, "printed")
    budget, worst = next(iter(misses.items()))
    return [
        Claim(
            _SOURCE,
            "Spending error is least at an intermediate learning rate",
            "U-shaped",
            ", ".join(
                f"{float(x.mean()):.1f}% at eta {float(x.eta):g}" for x in (ends[0], best, ends[1])
            ),
            all_of(positive(excess.estimate.interval) for excess in excesses),
            excesses,
            ["eta"],
        ),
        Claim(
            _SOURCE,
            f"At eta {settings(cell)['eta']:g}, spend is within {_FOLLOWS_PCT}% of every budget",
            "spend follows the budget",
            f"furthest off at {budget:g}: {worst}",
            all_of(within(miss.interval, _FOLLOWS_PCT) for miss in misses.values()),
            [Measurement(f"Overspend of a budget of {b:g}", miss) for b, miss in misses.items()],
            ["spend"],
        ),
    ]

"""Bidders against the hindsight optimum, in calm, shifting and faulty markets."""

import json
from itertools import product

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from cext3.report.estimate import Estimate
from cext3.report.promotion.common import Row, interval_table, intervals, label, names
from cext3.report.prose import Finding, outcomes, sentence
from cext3.report.style import PALETTE, panels, plot_points
from cext3.report.table import Table
from cext3.study.statistics import ratio_interval

_ORACLE = "Knowing the win curve"
_METHOD = (
    "The hindsight optimum knows every price and pays no more, which at first price no bidder "
    f"can. '{_ORACLE}' is the best fixed shadow price in hindsight, given each moment's true win "
    "curve and prompt reports. The best rival is the one with the least mean loss in that row, and "
    "the lead over it is the first bidder's, in percentage points."
)


def _name(bidder: str) -> str:
    return bidder if ":" in bidder else label(bidder)


def _losses(cell: xr.Dataset) -> xr.Dataset:
    return 100 - 100 * cell[["value", "informed_value"]] / cell.optimum


def _row(cell: xr.Dataset, losses: xr.Dataset) -> tuple[Row, xr.DataArray, xr.DataArray]:
    """Each bidder's mean loss; and by trial, that of the first bidder and of its best rival."""
    own, rivals = losses.value.isel(bidder=0), losses.value.isel(bidder=slice(1, None))
    best = rivals.isel(bidder=int(rivals.mean("trial").values.argmin()))
    row: Row = {
        _name(bidder): Estimate(float(losses.value.sel(bidder=bidder).mean()), ".1f", "%")
        for bidder in names(cell, "bidder")
    }
    row[_ORACLE] = Estimate(float(losses.informed_value.mean()), ".1f", "%")
    row["Lead over the best rival"] = Estimate.mean(best - own, "+.1f", better=1)
    return row, own, best


def market_table(cell: xr.Dataset) -> Table:
    rows: list[Row] = []
    for payment, market in product(names(cell, "payment"), names(cell, "market")):
        here = {"payment": payment, "market": market}
        spent = 100 * float(cell.spent.sel(here).isel(bidder=0).mean())
        rows.append(
            {
                "Payment": label(payment),
                "Kind": label(cell.kind.sel(market=market).item()),
                "Market": label(market),
                **_row(cell, _losses(cell).sel(here))[0],
                "First bidder's spend": Estimate(spent, ".1f", "%"),
            }
        )
    return interval_table(cell, "Value lost to the hindsight optimum, by market", rows, _METHOD)


def summary_table(cell: xr.Dataset) -> Table:
    kinds = cell.kind.values
    groups = {kind: kinds == kind for kind in kinds} | {"all": np.ones(len(kinds), dtype=bool)}
    rows: list[Row] = []
    for payment, kind in product(names(cell, "payment"), groups):
        losses = _losses(cell).sel(payment=payment).isel(market=groups[kind]).mean("market")
        row, own, best = _row(cell, losses)
        row["Ratio of losses"] = Estimate(ratio_interval(own, best), ".2f")
        rows.append({"Payment": label(payment), "Markets": label(kind), **row})
    tuned = [
        f"{_name(bidder)}, tuned for {label(payment).lower()}: "
        + ", ".join(f"{name} {value}" for name, value in chosen.items())
        + "."
        for payment, bidder in product(names(cell, "payment"), names(cell, "bidder"))
        if (chosen := json.loads(cell.tuned.sel(payment=payment, bidder=bidder).item()))
    ]
    return interval_table(cell, "Value lost to the hindsight optimum", rows, _METHOD, *tuned)


def figure(cell: xr.Dataset) -> Figure:
    markets, bidders = names(cell, "market"), names(cell, "bidder")
    drawing, axes = panels(cell.sizes["payment"], size=(4.4, 1.6 + 0.3 * len(markets)), sharey=True)
    rows = np.arange(len(markets))
    for each, payment in zip(axes, names(cell, "payment"), strict=True):
        losses = _losses(cell).sel(payment=payment)
        for seat, shift in enumerate(np.linspace(-0.25, 0.25, len(bidders))):
            points = intervals(losses.value.isel(bidder=seat), "market")
            colour, name = PALETTE[seat % len(PALETTE)], _name(bidders[seat])
            plot_points(each, points, rows + shift, "o", color=colour, label=name)
        oracle = losses.informed_value.mean("trial")
        each.plot(oracle, rows, "|", color="black", markersize=12, label=_ORACLE)
        for border in np.flatnonzero(cell.kind.values[1:] != cell.kind.values[:-1]):
            each.axhline(border + 0.5, color="0.7", linewidth=0.8)
        each.set(xlabel="Value lost to the hindsight optimum (%)", title=label(payment))
    axes[0].set_yticks(rows, map(label, markets))
    axes[0].set_ylim(len(markets) - 0.5, -0.5)
    drawing.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return drawing


def findings(cell: xr.Dataset) -> list[Finding]:
    found, losses = [], _losses(cell)
    for payment in names(cell, "payment"):
        rows = (_row(cell, losses.sel(payment=payment, market=m)) for m in names(cell, "market"))
        leads = [Estimate.mean(best - own, "+.1f", better=1) for _, own, best in rows]
        text = sentence(
            "The value that “{}” wins is {}.",
            _name(names(cell, "bidder")[0]),
            outcomes(leads, "that of its best rival", "market"),
        )
        found.append(Finding(label(payment), text, is_headline=True))
    return found

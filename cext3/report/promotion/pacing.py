"""The pacers against the best fixed shadow price in hindsight."""

from itertools import product

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from cext3.report.claim import Claim, Measurement, positive
from cext3.report.estimate import Estimate
from cext3.report.promotion.common import (
    Row,
    interval_table,
    intervals,
    label,
    names,
)
from cext3.report.prose import Finding, span
from cext3.report.style import log_scale, panels, plot_points
from cext3.report.table import Table
from cext3.study.statistics import Interval, ratio_interval


def _value_pct(own: xr.Dataset) -> Interval:
    return ratio_interval(100 * own.value, own.best_value)


def market_table(cell: xr.Dataset) -> Table:
    rows: list[Row] = []
    for payment, rate, market in product(
        *(names(cell, k) for k in ("payment", "budget_rate", "market"))
    ):
        own = cell.sel(market=market, payment=payment, budget_rate=rate)
        rows.append(
            {
                "Payment": label(payment),
                "Budget per auction": f"{rate:g}",
                "Rivals": label(market),
                "Value won": Estimate(_value_pct(own), ".1f", "%"),
                "Least spend": Estimate(100 * float(own.spent.min()), ".1f", "%"),
            }
        )
    note = "Value is against the best fixed shadow price in hindsight, given the true win curve."
    return interval_table(cell, "The adaptive pacer in steady markets", rows, note)


def regret_table(cell: xr.Dataset) -> Table:
    rows: list[Row] = [
        {"Auctions": str(horizon)}
        | {
            f"{label(pacer)} pacer": Estimate.mean(
                cell.regret.sel(horizon=horizon, pacer=pacer), ".1f"
            )
            for pacer in names(cell, "pacer")
        }
        for horizon in names(cell, "horizon")
    ]
    return interval_table(cell, "Value lost to the best fixed shadow price", rows)


def figure(cell: xr.Dataset) -> Figure:
    drawing, (left, right) = panels(2, size=(4.4, 3.6))
    markets = names(cell, "market")
    series = list(product(names(cell, "payment"), names(cell, "budget_rate")))
    for shift, (payment, rate) in zip(np.linspace(-0.2, 0.2, len(series)), series, strict=True):
        points = [
            _value_pct(cell.sel(market=m, payment=payment, budget_rate=rate)) for m in markets
        ]
        name = f"{label(payment)}, {rate:g} an auction"
        plot_points(left, np.arange(len(markets)) + shift, points, "o", label=name)
    left.set_xticks(range(len(markets)), map(label, markets), fontsize=8)
    left.set(
        xlabel="Rivals", ylabel="Value won (% of the best fixed price)", title="Adaptive pacer"
    )
    for pacer, colour in zip(names(cell, "pacer"), ("black", "0.6"), strict=True):
        points = intervals(cell.regret.sel(pacer=pacer) / cell.horizon, "horizon")
        plot_points(right, cell.horizon, points, label=label(pacer), color=colour)
    log_scale(right, "x")
    right.set_xticks(cell.horizon)
    right.axhline(0, color="0.8", linewidth=0.8, zorder=0)
    right.set(xlabel="Auctions", ylabel="Regret per auction", title="First price, uniform rival")
    for axes in (left, right):
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2, fontsize=8)
    return drawing


def findings(cell: xr.Dataset) -> list[Finding]:
    keys = ("payment", "budget_rate", "market")
    settings = (dict(zip(keys, at, strict=True)) for at in product(*(names(cell, k) for k in keys)))
    shares = [Estimate(_value_pct(cell.sel(setting)), ".1f", "%") for setting in settings]
    text = (
        f"Over {len(shares)} steady markets, the adaptive pacer wins {span(shares)} of the value "
        "that the best fixed shadow price does."
    )
    return [Finding("", text, is_headline=True)]


def claims(cell: xr.Dataset) -> list[Claim]:
    found = []
    for pacer in names(cell, "pacer") if cell.sizes["horizon"] > 1 else []:
        rate = cell.regret.sel(pacer=pacer) / cell.horizon
        # The last step decides: any pacer improves on its own start-up.
        shorter, longer = rate.isel(horizon=-2), rate.isel(horizon=-1)
        fall = Measurement("Fall in regret per auction", Estimate.mean(shorter - longer, "+.4f"))
        levels = {f"{int(x.horizon):,}": Estimate.mean(x, ".4f") for x in (shorter, longer)}
        found.append(
            Claim(
                "Slides, Theorem 3",
                f"The {pacer} pacer's regret per auction keeps falling as campaigns lengthen",
                "regret of order sqrt(T)",
                "; ".join(f"{level} at {auctions}" for auctions, level in levels.items()),
                positive(fall.estimate.interval),
                [fall, *(Measurement(f"Regret per auction at {n}", x) for n, x in levels.items())],
                ["regret"],
            )
        )
    return found

"""Experiment 4: end to end."""

from itertools import product

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cext3.report.claim import Claim, Measurement, all_of, positive, within
from cext3.report.estimate import Estimate
from cext3.report.promotion.common import (
    BIDDER_COLOURS,
    Row,
    doubling_claim,
    first_by,
    fisher_comparison,
    interval_table,
    intervals,
    label,
    names,
    plot_rows,
    settings,
)
from cext3.report.prose import Finding
from cext3.report.style import log_scale, panels
from cext3.report.table import Table
from cext3.study.statistics import mean_interval

PUBLISHED = {
    "auc": {
        "proposed": 0.8644,
        "value_only": 0.8159,
        "uncertainty_only": 0.8299,
        "uniform": 0.8497,
        "pctr_linear": 0.8094,
    },
    "log_loss": {
        "proposed": 0.4904,
        "value_only": 0.5706,
        "uncertainty_only": 0.5425,
        "uniform": 0.5625,
        "pctr_linear": 0.5746,
    },
}
_METRICS = {"auc": "AUC", "log_loss": "log loss"}
_BETTER = {"auc": 1, "log_loss": -1}
_TITLES = {"shared": "Five competing bidders", "alone": "Each alone, equal budgets"}
_FISHERS = ("expected_fisher", "expected_fisher_only")
_SMOOTH_PCT = 20


def _change(cell: xr.Dataset, market: str, metric: str) -> xr.DataArray:
    return cell[f"{market}_{metric}"] - cell[f"base_{metric}"]


def _rows(cell: xr.Dataset, market: str) -> list[Row]:
    rows = []
    for bidder in names(cell, market):
        own = cell.sel({market: bidder})
        row: Row = {
            "Bidder": label(bidder),
            "Spend": Estimate(float(own[f"{market}_spend"][:, -1].mean()), ".0f"),
            "Wins": Estimate(float(own[f"{market}_wins"].mean()), ".0f"),
            "Clicks": Estimate(float(own[f"{market}_clicks"].mean()), ".0f"),
        }
        for metric, name in _METRICS.items():
            heading = name[0].upper() + name[1:]
            row[heading] = Estimate(float(own[f"{market}_{metric}"].mean()), ".4f")
            change = _change(own, market, metric)
            row[f"{heading} change"] = Estimate.mean(change, "+.4f", better=_BETTER[metric])
            if market == "shared":
                row[f"Published {name}"] = Estimate(PUBLISHED[metric][bidder], ".4f")
        rows.append(row)
    return rows


def _table(cell: xr.Dataset, market: str) -> Table:
    ceiling = Estimate.mean(cell.ceiling_auc - cell.base_auc, "+.4f")
    note = (
        f"Before the campaign: AUC {float(cell.base_auc.mean()):.4f}, log loss "
        f"{float(cell.base_log_loss.mean()):.4f}. Winning every auction changes AUC by {ceiling}."
    )
    title = f"Experiment 4, {settings(cell)['epochs']} epochs: {_TITLES[market].lower()}"
    return interval_table(cell, title, _rows(cell, market), note)


def shared_table(cell: xr.Dataset) -> Table:
    return _table(cell, "shared")


def alone_table(cell: xr.Dataset) -> Table:
    return _table(cell, "alone")


def fisher_table(cell: xr.Dataset) -> Table:
    rivals = [name for name in names(cell, "alone") if name not in _FISHERS]
    pairs = product(_FISHERS, rivals)
    return fisher_comparison(cell, _change(cell, "alone", "auc"), cell.alone_log_loss, pairs)


def quality_figure(cell: xr.Dataset) -> Figure:
    figure, axes = panels(4, columns=2, size=(4.0, 2.5))
    for market, pair in zip(_TITLES, (axes[:2], axes[2:]), strict=True):
        for each, (metric, name) in zip(pair, _METRICS.items(), strict=True):
            plot_rows(each, _change(cell, market, metric), market, f"Change in test {name}")
            each.set_title(_TITLES[market])
        pair[1].tick_params(labelleft=False)
    return figure


def _band(axes: Axes, curves: xr.DataArray, bidder: str, logarithmic: bool = False) -> None:
    values = curves.copy(data=np.log(curves.values)) if logarithmic else curves
    bounds = np.transpose(intervals(values, "auction"))
    mean, low, high = np.exp(bounds) if logarithmic else bounds
    # The slides' bidder can coincide with uncertainty-only, which is drawn over it.
    colour, width = BIDDER_COLOURS[bidder], 3 if bidder == "proposed" else None
    axes.plot(curves.auction, mean, color=colour, linewidth=width, label=label(bidder))
    axes.fill_between(curves.auction, low, high, color=colour, alpha=0.2, linewidth=0)


def pacing_figure(cell: xr.Dataset) -> Figure:
    figure, axes = panels(4, columns=2, size=(4.6, 2.8))
    chosen = settings(cell)
    # Once the budget is all but gone the shadow price soars, which would flatten the rest.
    before_the_end = max(1, 0.9 * chosen["auctions"])
    for market, (left, right) in zip(_TITLES, (axes[:2], axes[2:]), strict=True):
        left.plot([0, chosen["auctions"]], [0, chosen["budget"]], "k:", label="Even pace", zorder=3)
        for bidder in names(cell, market):
            own = cell.sel({market: bidder})
            _band(left, own[f"{market}_spend"], bidder)
            if market == "alone" or bidder not in ("uniform", "pctr_linear"):  # those never pace
                prices = own[f"{market}_shadow_price"].sel(auction=slice(before_the_end))
                _band(right, prices, bidder, logarithmic=True)
        log_scale(right, "y")
        if market == "shared":  # the printed pacer moves lambda too little for whole decades
            right.set_yscale("linear")
        left.set(xlabel="Auction", ylabel="Cumulative spend", title=_TITLES[market])
        left.set_ylim(0, 1.05 * chosen["budget"])
        right.set(
            xlabel="Auction (last tenth left out)", ylabel="Shadow price", title=_TITLES[market]
        )
        right.legend(*left.get_legend_handles_labels(), loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def findings(cell: xr.Dataset) -> list[Finding]:
    return [
        first_by(_change(cell, market, "auc"), market, title, "the mean change in test AUC")
        for market, title in _TITLES.items()
    ]


def claims(cell: xr.Dataset) -> list[Claim]:
    chosen = settings(cell)
    source = f"Slides, experiment 4 ({chosen['epochs']} epochs)"
    found = []
    for metric, name in _METRICS.items():
        sign = _BETTER[metric]
        scores, published = sign * cell[f"shared_{metric}"], PUBLISHED[metric]
        leads = {
            rival: mean_interval(scores.sel(shared="proposed") - scores.sel(shared=rival))
            for rival in names(cell, "shared")
            if rival != "proposed"
        }
        closest, *_ = rivals = sorted(leads, key=lambda rival: leads[rival].mean)
        claimed = min(sign * (published["proposed"] - published[rival]) for rival in leads)
        found.append(
            Claim(
                source,
                f"The slides' bidder has the best {name} of the five",
                f"leads by {claimed:+.4f}",
                f"leads by {Estimate(leads[closest], '+.4f')} ({label(closest)})",
                all_of(map(positive, leads.values())),
                [
                    Measurement(f"Lead in {name} over: {label(k)}", Estimate(leads[k], "+.4f"))
                    for k in rivals
                ],
                ["shared"],
            )
        )

    share = cell.shared_spend.sel(shared="proposed") / chosen["budget"]
    stray = Estimate.mean(
        100 * abs(share - cell.auction / chosen["auctions"]).max("auction"), ".0f", "%"
    )
    found.append(
        Claim(
            source,
            f"Its spending is smooth: never {_SMOOTH_PCT}% of the budget from an even pace",
            "smooth curves, self-regulating shadow price",
            f"strays by up to {stray}",
            within(stray.interval, _SMOOTH_PCT),
            [Measurement("Greatest distance from an even pace, as a share of the budget", stray)],
            ["pacing"],
        )
    )
    gain = _change(cell, "alone", "auc")
    beyond = source.replace("Slides,", "Beyond the slides,")
    return found + [
        doubling_claim(beyond, gain, *pair)
        for pair in product(_FISHERS, ("proposed", "proposed_adaptive", "coverage"))
    ]

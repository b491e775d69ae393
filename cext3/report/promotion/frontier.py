"""Clicks against model quality, over beta."""

from itertools import cycle

import xarray as xr
from matplotlib.figure import Figure

from cext3.report.estimate import Estimate
from cext3.report.promotion.common import (
    BIDDER_COLOURS,
    Row,
    interval_table,
    intervals,
    label,
    names,
)
from cext3.report.prose import Finding
from cext3.report.style import panels, plot_points
from cext3.report.table import Table


def table(cell: xr.Dataset) -> Table:
    rows: list[Row] = []
    for information in names(cell, "information"):
        for beta in names(cell, "beta"):
            own = cell.sel(information=information, beta=beta)
            rows.append(
                {
                    "Information": label(information),
                    "Beta": f"{beta:g}",
                    "Spend": Estimate(float(own.spend.mean()), ".0f"),
                    "Clicks": Estimate.mean(own.clicks, ".0f"),
                    "AUC change": Estimate.mean(own.auc_gain, "+.4f", better=1),
                    "Log loss change": Estimate.mean(own.log_loss_change, "+.4f", better=-1),
                }
            )
    return interval_table(cell, "Clicks and model quality by beta, at equal budget", rows)


def figure(cell: xr.Dataset) -> Figure:
    drawing, axes = panels(2, size=(4.2, 3.2))
    markers = dict(zip(names(cell, "beta"), cycle("os^Dv<>P")))
    metrics = {"auc_gain": "AUC", "log_loss_change": "log loss"}
    for each, (variable, name) in zip(axes, metrics.items(), strict=True):
        for information in names(cell, "information"):
            own, colour = cell.sel(information=information), BIDDER_COLOURS[information]
            clicks, points = intervals(own.clicks, "beta"), intervals(own[variable], "beta")
            plot_points(each, clicks, points, "-", color=colour, elinewidth=0.6)
            each.plot([], [], color=colour, label=label(information))
            for marker, x, y in zip(markers.values(), clicks, points, strict=True):
                each.plot(x.mean, y.mean, marker=marker, color=colour)
        for beta, marker in markers.items():
            each.plot([], [], marker, color="0.3", label=f"Beta {beta:g}")
        each.set(xlabel="Clicks won", ylabel=f"Change in test {name}")
    drawing.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")
    return drawing


def findings(cell: xr.Dataset) -> list[Finding]:
    found = []
    for information in names(cell, "information") if cell.sizes["beta"] > 1 else []:
        own = cell[["clicks", "auc_gain"]].sel(information=information).sortby("beta")
        change = own.isel(beta=0, drop=True) - own.isel(beta=-1, drop=True)
        text = (
            f"Lowering beta from {float(own.beta[-1]):g} to {float(own.beta[0]):g} changes AUC "
            f"by {Estimate.mean(change.auc_gain, '+.4f')}, and clicks by "
            f"{Estimate.mean(change.clicks, '+.0f')}."
        )
        found.append(Finding(label(information), text, is_headline=True))
    return found

"""Clicks against model quality, over beta."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from cext3.report.promotion.common import (
    BIDDER_COLOURS,
    Entry,
    interval_table,
    intervals,
    label,
    names,
    plot_points,
)
from cext3.report.style import panels
from cext3.report.table import Table


def table(cell: xr.Dataset) -> Table:
    rows: list[dict[str, str | Entry]] = []
    for information in names(cell, "information"):
        for beta in names(cell, "beta"):
            own = cell.sel(information=information, beta=beta)
            rows.append(
                {
                    "Information": label(information),
                    "Beta": f"{beta:g}",
                    "Spend": Entry(float(own.spend.mean()), ".0f"),
                    "Clicks": Entry.mean(own.clicks, ".0f"),
                    "AUC change": Entry.mean(own.auc_gain, "+.4f"),
                    "Log loss change": Entry.mean(own.log_loss_change, "+.4f"),
                }
            )
    return interval_table(cell, "Clicks and model quality by beta, at equal budget", rows)


def figure(cell: xr.Dataset) -> Figure:
    drawing, axes = panels(2, size=(4.0, 3.2))
    for each, variable, name in zip(
        axes, ("auc_gain", "log_loss_change"), ("AUC", "log loss"), strict=True
    ):
        for information, offset in zip(
            names(cell, "information"), ((5, 7), (-20, -14)), strict=True
        ):
            own, colour = cell.sel(information=information), BIDDER_COLOURS[information]
            clicks, low, high = np.transpose(intervals(own.clicks, "beta"))
            points = intervals(own[variable], "beta")
            reach = np.nan_to_num([clicks - low, high - clicks]).clip(0)
            plot_points(
                each,
                clicks,
                points,
                xerr=reach,
                color=colour,
                elinewidth=0.6,
                label=label(information),
            )
            for beta, x, point in zip(names(cell, "beta"), clicks, points, strict=True):
                each.annotate(
                    f"{beta:g}", (x, point.mean), offset, textcoords="offset points", color=colour
                )
        each.set(
            xlabel="Clicks won (points are labelled with beta)", ylabel=f"Change in test {name}"
        )
        each.margins(x=0.1)
    axes[0].legend()
    return drawing

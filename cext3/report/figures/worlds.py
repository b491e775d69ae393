"""Every mechanism in every world, at a glance."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cext3.report.results import Results
from cext3.report.style import plot_gain_map
from cext3.report.worlds import by_world, overall, readable

_SUMMARY = [
    *("worst_gain_pct", "mean_gain_pct", "mean_shortfall_points", "mean_gap_closed_pct"),
    *("median_users_worse_off", "median_creators_halved"),
    *("median_best_response_gap", "median_clone_gain"),
]


def _summary(axes: Axes, totals: pd.DataFrame) -> None:
    shown = readable(totals.filter(_SUMMARY))
    for (column, row), estimate in np.ndenumerate(shown.to_numpy()):
        axes.text(column, row, str(estimate), ha="center", va="center", fontsize=8)
    axes.set_yticks(range(shown.shape[1]), shown.columns)
    axes.set(ylim=(shown.shape[1] - 0.5, -0.5), frame_on=False)
    axes.tick_params(length=0, labelbottom=False)


def worlds(results: Results, name: str) -> Figure:
    found = results.of(name)
    methods, places, rows = found.grid.methods, found.grid.environments, by_world(found)
    gains = rows.set_index(["world", "method"])[["gain_pct", "gain_low", "gain_high"]]
    gains = gains.reindex(pd.MultiIndex.from_product([places, methods]))
    gains.loc[pd.IndexSlice[:, found.grid.reference], :] = np.nan
    size = 2.6 + 0.68 * len(methods), 1.6 + 0.25 * (len(places) + len(_SUMMARY))
    figure = Figure(size, layout="constrained")
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[len(places), len(_SUMMARY)])
    x, y = np.arange(len(methods)), np.arange(len(places))
    plot_gain_map(top, x, y, gains.to_numpy().reshape(len(places), len(methods), 3), reach=30)
    top.set_yticks(y, places)
    top.set_xticks(x, methods)
    top.invert_yaxis()
    top.tick_params(length=0, labeltop=True, labelbottom=False)
    for label in top.get_xticklabels():
        label.set(rotation=30, horizontalalignment="left", rotation_mode="anchor")
    figure.suptitle(f"Gain in welfare over {found.grid.reference} (%), in brackets if not clear")
    _summary(bottom, overall(rows).set_index("method").loc[methods])
    return figure

"""The figure of `cext3 compare`: the ranking, the segments and the worlds."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cext3.advice.comparison import BASELINE
from cext3.advice.labels import short_segment
from cext3.advice.verdict import Recommendation, gain, labels, played_everywhere, with_resampled
from cext3.report.fonts import font_for
from cext3.report.style import PALETTE, colours, error_bars, panels, plot_intervals, plot_points
from cext3.report.table import Table

_GAIN = ["gain_pct", "gain_low", "gain_high"]
_MOST_SEGMENTS, _LONGEST_NAME = 24, 36
_OUTCOME_COLOURS = {"gains": PALETTE[0], "loses": PALETTE[3], "unclear": "0.6"}


def compare_figure(
    results: xr.Dataset, verdict: Recommendation, ranking: Table, segments: Table
) -> Figure:
    rows = max(len(ranking.data), min(len(segments.data), _MOST_SEGMENTS), 10)
    figure, axes = panels(3 if verdict.checks else 2, size=(4.2, 1.2 + 0.26 * rows))
    methods = ranking.data[ranking.data["method"] != BASELINE]
    plot_intervals(axes[0], list(methods["method"]), methods[_GAIN].to_numpy().tolist())
    for label, allowed in zip(axes[0].get_yticklabels(), methods["allowed"], strict=True):
        label.set_color("black" if allowed else "0.55")
    axes[0].set_title(
        "Methods" if methods["allowed"].all() else "Methods (grey: lever not allowed)"
    )
    _plot_segments(axes[1], segments.data, verdict.featured)
    if verdict.checks:
        _plot_worlds(axes[2], results)
    figure.supxlabel("gain over no intervention, %, with 95% intervals", size="medium")
    figure.suptitle(f"Recommended: {verdict.recommended}")
    return figure


def _plot_segments(axes: Axes, data: pd.DataFrame, method: str) -> None:
    title = f"Segments under {method}"
    if len(data) > _MOST_SEGMENTS:
        title += f"\n(the {_MOST_SEGMENTS} most extreme of {len(data)})"
        data = pd.concat([data.head(_MOST_SEGMENTS // 2), data.tail(_MOST_SEGMENTS // 2)])
    mean, reach = error_bars(data[_GAIN].to_numpy())
    places = np.arange(len(data))
    axes.barh(places, mean, 0.6, xerr=reach, color=list(data["outcome"].map(_OUTCOME_COLOURS)))
    axes.axvline(0, color="0.6", linewidth=0.8)
    names = [short_segment(name, _LONGEST_NAME) for name in data["segment"]]
    families = [font_for(name) for name in names]
    axes.set_yticks(
        places,
        [
            name if family else f"no. {row + 1} in the table"
            for name, family, row in zip(names, families, data.index, strict=True)
        ],
    )
    for label, family in zip(axes.get_yticklabels(), families, strict=True):
        label.set_fontfamily(family or "sans-serif")
    axes.invert_yaxis()
    axes.set_title(title)


def _plot_worlds(axes: Axes, results: xr.Dataset) -> None:
    methods, conditions = played_everywhere(results), labels(results, "condition")
    palette, places = colours(labels(results, "method")), np.arange(len(conditions))
    for index, method in enumerate(methods):
        gains = [gain(scores, method) for scores in with_resampled(results)]
        rows = places + 0.7 * ((index + 0.5) / len(methods) - 0.5)
        plot_points(
            axes,
            gains,
            rows,
            "osD^v"[index % 5],
            markersize=3,
            capsize=0,
            color=palette[method],
            label=method,
        )
    axes.axvline(0, color="0.6", linewidth=0.8, zorder=0)
    axes.set_yticks(places, conditions)
    axes.set_yticks(places[1:] - 0.5, minor=True)
    axes.tick_params(axis="y", which="both", length=0)
    axes.grid(axis="y", which="minor", color="0.9")
    axes.invert_yaxis()
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0, borderaxespad=0)
    axes.set_title("The best methods in each world")

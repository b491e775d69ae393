"""A plain table and figure for any experiment: each variable's mean over the dimension `trial`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from cext3.report.style import panels, plot_intervals, plot_points, scale_to
from cext3.report.table import Table
from cext3.study.statistics import Interval, mean_interval

_MOST_ROWS = 200


def _estimates(cell: xr.Dataset) -> Iterator[tuple[xr.DataArray, list[tuple], list[Interval]]]:
    """Yield each variable that is small enough to read, with its places and their intervals."""
    for variable in cell.data_vars.values():
        trials = variable if "trial" in variable.dims else variable.expand_dims("trial")
        trials = trials.transpose(..., "trial")
        if variable.dtype.kind in "biuf" and 0 < trials.size <= _MOST_ROWS * trials.shape[-1]:
            axes = [trials[dim].values for dim in trials.dims[:-1]]
            indices = list(np.ndindex(trials.shape[:-1]))
            places = [tuple(axis[k] for axis, k in zip(axes, at, strict=True)) for at in indices]
            yield trials, places, [mean_interval(trials.values[at]) for at in indices]


def _place_text(variable: xr.DataArray, place: tuple) -> str:
    return ", ".join(f"{dim}={value}" for dim, value in zip(variable.dims, place, strict=False))


def table(cell: xr.Dataset) -> Table:
    rows = [
        (variable.name, _place_text(variable, place), *interval)
        for variable, places, intervals in _estimates(cell)
        for place, interval in zip(places, intervals, strict=True)
    ]
    data = pd.DataFrame(rows, columns=["variable", "at", "mean", "low", "high"])
    note = f"Means over trials, with 95% intervals. Over {_MOST_ROWS} of a variable are left out."
    meanings = [f"{name}: {cell[name].long_name}." for name in data.variable.unique()]
    return Table("Each variable's mean", data, notes=[*meanings, note], name_columns=2)


def figure(cell: xr.Dataset) -> Figure:
    found = list(_estimates(cell))
    drawn, all_axes = panels(max(len(found), 1))
    for axes, (variable, places, intervals) in zip(all_axes, found, strict=False):
        along = variable[variable.dims[0]]
        if variable.ndim == 2 and along.dtype.kind in "iuf":
            plot_points(axes, along, intervals)
            scale_to(axes, "x", along.values.tolist())
            axes.set_xlabel(str(along.name))
        else:
            labels = [", ".join(map(str, place)) for place in places]
            plot_intervals(axes, labels, intervals, zero_line=False)
        axes.set_title(variable.attrs["long_name"], wrap=True)
    return drawn

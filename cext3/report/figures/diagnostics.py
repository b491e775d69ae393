"""What learners reported as they trained: losses, KL, entropy and values."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from cext3.report.results import Results
from cext3.report.style import PALETTE, panel_title, panels

_PREFIX, _STEPS = "diagnostic_", "diagnostic_steps"


def _reported(cell: xr.Dataset) -> list[str]:
    names = (str(name) for name in cell.data_vars if name != _STEPS)
    return [name for name in names if name.startswith(_PREFIX) and cell[name].ndim == 1]


def diagnostics(results: Results) -> Figure:
    """A row for each method whose cells hold any, and a line for each environment and seed."""
    found, places = results.of(), results.of().grid.environments
    rows: dict[str, dict[str, list]] = {}
    for entry in (entry for entry in found.grid.entries if entry.trained):
        for cell in found.cells(entry):
            for name in _reported(cell):
                values = cell[name].values
                has_steps = _STEPS in cell and cell[_STEPS].shape == values.shape
                steps = cell[_STEPS].values if has_steps else np.arange(len(values))
                lines = rows.setdefault(entry.method, {}).setdefault(name, [])
                lines.append(
                    (entry.environment, steps[~np.isnan(values)], values[~np.isnan(values)])
                )
    columns = max(map(len, rows.values()), default=1)
    figure, all_axes = panels(max(len(rows), 1) * columns, columns, (2.3, 1.7))
    legend = {}
    for row, (method, quantities) in enumerate(rows.items()):
        for axes, (name, lines) in zip(all_axes[row * columns :], quantities.items(), strict=False):
            for place, steps, values in lines:
                colour = PALETTE[places.index(place) % len(PALETTE)]
                mark = ".-" if len(steps) < 10 else "-"
                (legend[place],) = axes.plot(steps, values, mark, color=colour, linewidth=0.7)
            quantity = name.removeprefix(_PREFIX).replace("_", " ")
            axes.set_title(panel_title(f"{method}: {quantity}"))
            axes.locator_params(nbins=3)
            axes.yaxis.set_major_formatter("{x:z.5g}")
    for axes in all_axes:
        if not axes.lines:
            axes.set_axis_off()
    if rows:
        figure.legend(legend.values(), legend.keys(), loc="outside upper right", ncols=5)
        figure.supxlabel("training steps", fontsize="medium")
    else:
        figure.text(0.5, 0.5, "No method stored diagnostics.", ha="center")
    return figure

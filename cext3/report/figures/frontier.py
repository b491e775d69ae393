"""Mean welfare against the worst group's."""

import numpy as np
from matplotlib.figure import Figure

from cext3.report.results import Results
from cext3.report.style import panels, plot_points


def frontier(results: Results, grid: str) -> Figure:
    """A line joins the variants of a method in order of their weight on the worst group."""
    found, configs = results.of(grid), results.manifest.configs
    places, reference = found.grid.environments, found.grid.reference
    figure, all_axes = panels(len(places), size=(5.0, 3.9))
    for axes, place in zip(all_axes, places, strict=True):
        entries = [
            e for e in found.grid.entries if e.environment == place and e.method != reference
        ]
        weights = {e.method: configs[e.key]["method"].get("worst_group") for e in entries}
        for family in dict.fromkeys(entry.method_family for entry in entries):
            methods = [entry.method for entry in entries if entry.method_family == family]
            methods.sort(key=lambda method: weights[method] or 0)
            worst, mean = (
                np.array([found.gain(method, place, variable=variable) for method in methods])
                for variable in ("worst_group_utility", "score")
            )
            colour = results.colours[family]
            plot_points(axes, worst, mean, color=colour, elinewidth=0.6, label=family)
            for method, point in zip(methods, np.c_[worst[:, 0], mean[:, 0]], strict=True):
                if (weight := weights[method]) is not None:
                    axes.annotate(f"{weight:g}", point, (5, 5), textcoords="offset points")
        axes.plot(0, 0, "*", color="black", markersize=10, label=reference)
        right, top = axes.get_xlim()[1], axes.get_ylim()[1]
        axes.fill_between([0, right], 0, top, color="0.92", zorder=0, label="harms neither")
        axes.set(xlim=(None, right), ylim=(None, top), title=place)
        axes.set_xlabel(f"worst group's utility beside {reference} (%)")
        axes.set_ylabel(f"welfare beside {reference} (%)")
        axes.legend(fontsize=8, frameon=True, framealpha=1)
    return figure

"""Gains over the reference, with their intervals."""

import textwrap
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cext3.report.contrasts import LEVER_WORDS, lever_of
from cext3.report.results import GridResults, Results
from cext3.report.style import panel_title, panels, plot_intervals
from cext3.study.statistics import mean_interval

_ROW_INCHES = 0.24


def _draw(axes: Axes, found: GridResults, methods: Sequence[str], environment: str) -> None:
    reference = found.grid.reference
    intervals = [
        found.gain(method, environment)
        if reference
        else mean_interval(found.values(method, environment))
        for method in methods
    ]
    plot_intervals(axes, methods, intervals, found.results.colours, zero_line=bool(reference))
    axes.locator_params(axis="x", nbins=5)


def _quantity(found: GridResults) -> str:
    return f"welfare beside {found.grid.reference} (%)" if found.grid.reference else "welfare"


def _label_inches(methods: Sequence[str]) -> float:
    return 0.075 * max(map(len, methods))


def gains(results: Results, grid: str, methods: Sequence[str]) -> Figure:
    """A panel for each environment, holding the methods that ran in it."""
    found = results.of(grid)
    compared = [m for m in methods if m != found.grid.reference] or list(methods)
    present = {
        place: [method for method in compared if found.grid.entry(method, place)]
        for place in found.grid.environments
    }
    present = {place: names for place, names in present.items() if names}
    if len({tuple(names) for names in present.values()}) > 1:
        return _stacked(found, present)
    names, columns = next(iter(present.values())), min(len(present), 3)
    size = (2.9 + _label_inches(names) / columns, 1.1 + _ROW_INCHES * len(names))
    figure, all_axes = panels(len(present), size=size, sharex=True, sharey=True)
    for axes, place in zip(all_axes, present, strict=True):
        _draw(axes, found, names, place)
        axes.set(title=panel_title(place), xlabel=_quantity(found))
    return figure


def _stacked(found: GridResults, present: dict[str, list[str]]) -> Figure:
    """Environments one above another on one scale, for when they hold different methods."""
    heights = [len(names) + 0.2 for names in present.values()]
    figure = Figure(
        (8, 0.7 + _ROW_INCHES * sum(heights) + 0.12 * len(heights)), layout="constrained"
    )
    grid = figure.subplots(len(present), sharex=True, squeeze=False, height_ratios=heights)
    for axes, (place, names) in zip(grid[:, 0], present.items(), strict=True):
        _draw(axes, found, names, place)
        _name_on_right(axes, place)
    axes.set_xlabel(_quantity(found))
    return figure


def _name_on_right(axes: Axes, name: str) -> None:
    axes.annotate(
        textwrap.fill(name, 20),
        (1, 0.5),
        (8, 0),
        "axes fraction",
        "offset points",
        va="center",
    )


def levers(results: Results) -> Figure:
    """Methods by what they change. Matching alters welfare directly, so has its own scale."""
    found = results.of()
    by_lever = {
        lever: list({e.method: None for e in found.grid.entries if lever_of(e) == lever})
        for lever in sorted(LEVER_WORDS, key=lambda lever: lever == "matching")
    }
    by_lever = {lever: methods for lever, methods in by_lever.items() if methods}
    places, heights = found.grid.environments, [len(m) + 0.2 for m in by_lever.values()]
    width = 1.6 + _label_inches(found.grid.methods) + 2.5 * len(places)
    figure = Figure(
        (width, 1.3 + _ROW_INCHES * sum(heights) + 0.12 * len(heights)), layout="constrained"
    )
    grid = figure.subplots(
        len(by_lever), len(places), sharey="row", squeeze=False, height_ratios=heights
    )
    on_one_scale = [lever for lever in by_lever if lever != "matching"]
    for row, (lever, methods) in zip(grid, by_lever.items(), strict=True):
        for axes, top, place in zip(row, grid[0], places, strict=True):
            if lever in on_one_scale[1:]:
                axes.sharex(top)
            _draw(axes, found, methods, place)
            axes.tick_params(labelbottom=lever not in on_one_scale[:-1])
            top.set_title(panel_title(place))
        _name_on_right(
            row[-1], "matching (own scale)" if lever == "matching" else LEVER_WORDS[lever]
        )
    figure.supxlabel(_quantity(found), fontsize="medium")
    return figure

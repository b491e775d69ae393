"""A sweep as maps, if two of the environment's settings vary, and otherwise as lines."""

from collections import defaultdict
from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cext3.report.game_catalogue import is_map
from cext3.report.results import GridResults, Results
from cext3.report.style import panels, plot_gain_map, plot_points, scale_to
from cext3.report.sweeps import chosen_variants
from cext3.study.manifest import Entry
from cext3.study.statistics import mean_interval

_MARKS = ("o-", "s--", "^:", "D-.", "v-", "P--", "X:", "*-.")


def _levels(entries: list[Entry], key: str) -> list[Any]:
    values = [(entry.environment_point | entry.method_point)[key] for entry in entries]
    levels = [value for index, value in enumerate(values) if value not in values[:index]]
    return sorted(levels) if _are_numbers(levels) else levels


def _are_numbers(levels: list[Any]) -> bool:
    return all(type(level) in (int, float) for level in levels)


def _lay_out(axes: Axes, which: str, levels: list[Any]) -> np.ndarray:
    """Set up an axis, and return each level's place on it. Numbers are drawn to scale."""
    if _are_numbers(levels):
        scale_to(axes, which, levels)
        return np.array(levels, float)
    getattr(axes, f"set_{which}ticks")(range(len(levels)), map(str, levels))
    return np.arange(len(levels), dtype=float)


def sweep(results: Results, name: str) -> Figure:
    found = results.of(name)
    everything = found.grid.entries
    entries = [entry for entry in everything if entry.method != found.grid.reference] or everything
    return (_maps if is_map(found.grid) else _lines)(found, entries)


def _maps(found: GridResults, entries: list[Entry]) -> Figure:
    across, down = entries[0].environment_point
    columns, rows = _levels(entries, across), _levels(entries, down)
    several = len({entry.environment_family for entry in entries}) > 1
    maps: dict[str, np.ndarray] = defaultdict(lambda: np.full((len(rows), len(columns), 3), np.nan))
    for entry in entries:
        point = entry.environment_point
        title = f"{entry.method} in {entry.environment_family}" if several else entry.method
        at = rows.index(point[down]), columns.index(point[across])
        maps[title][at] = found.gain(entry.method, entry.environment)
    reach = max(1.0, *(np.nanmax(np.abs(gains[..., 0])) for gains in maps.values()))
    figure, all_axes = panels(len(maps), size=(1.3 + 0.55 * len(columns), 1.3 + 0.4 * len(rows)))
    for axes, (title, gains) in zip(all_axes, maps.items(), strict=True):
        x, y = _lay_out(axes, "x", columns), _lay_out(axes, "y", rows)
        plot_gain_map(axes, x, y, gains, reach)
        axes.set(title=title, xlabel=across, ylabel=down)
    note = f"Gain over {found.grid.reference} (%);\nin brackets if its 95% interval includes zero"
    figure.supxlabel(note, fontsize="medium")
    return figure


def _lines(found: GridResults, entries: list[Entry]) -> Figure:
    """The first swept setting runs along the axis; others tell lines apart."""
    along = next(iter(entries[0].method_point | entries[0].environment_point))
    levels, chosen = _levels(entries, along), chosen_variants(found)
    lines: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in found.grid.entries:
        point = entry.environment_point | entry.method_point
        if along in point:
            others = (f"{key}={value}" for key, value in point.items() if key != along)
            lines[entry.environment_family][", ".join([entry.method_family, *others])].append(entry)
    labels = {
        label: line[0].method_family for panel in lines.values() for label, line in panel.items()
    }
    # A method keeps its colour, so its lines differ in their marks.
    marks = {family: cycle(_MARKS) for family in labels.values()}
    formats = {label: next(marks[family]) for label, family in labels.items()}
    figure, all_axes = panels(2 * len(lines), 2, (4.3, 3.0 + 0.1 * len(labels)))
    quantities = {
        "welfare": lambda e: mean_interval(found.values(e.method, e.environment)),
        f"welfare beside {found.grid.reference} (%)": lambda e: found.gain(e.method, e.environment),
    }
    for axes, (place, quantity) in zip(all_axes, product(lines, quantities), strict=True):
        places = _lay_out(axes, "x", levels)
        for label, members in lines[place].items():
            ranked = {
                levels.index((e.environment_point | e.method_point)[along]): e for e in members
            }
            order = sorted(ranked)
            intervals = np.array([quantities[quantity](ranked[k]) for k in order])
            at, colour = places[order], found.results.colours[labels[label]]
            plot_points(axes, at, intervals, formats[label], color=colour, label=label)
            best = [ranked[k] in chosen for k in order]
            axes.plot(
                at[best], intervals[best, 0], "o", markersize=11, fillstyle="none", color=colour
            )
        xlabel = f"{along} (ring: chosen on validation)" if chosen else along
        axes.set(title=place, xlabel=xlabel, ylabel=quantity)
    columns = np.clip(110 // (8 + max(map(len, labels))), 1, 3)
    figure.legend(
        *all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=columns
    )
    return figure

"""A sweep as maps, if two of the environment's settings vary, and otherwise as lines."""

from collections import defaultdict
from itertools import product
from typing import Any

import numpy as np
from matplotlib.colors import SymLogNorm
from matplotlib.figure import Figure

from cext3.report.results import GridResults, Results
from cext3.report.style import colours, error_bars, panels
from cext3.report.sweeps import chosen_variants
from cext3.study.manifest import Entry
from cext3.study.statistics import mean_interval


def _levels(entries: list[Entry], key: str) -> list[Any]:
    values = [(entry.environment_point | entry.method_point)[key] for entry in entries]
    return [value for index, value in enumerate(values) if value not in values[:index]]


def sweep(results: Results, name: str) -> Figure:
    found = results.of(name)
    everything = found.grid.entries
    entries = [entry for entry in everything if entry.method != found.grid.reference] or everything
    is_map = len(entries[0].environment_point) == 2 and not entries[0].method_point
    return (_maps if is_map else _lines)(found, entries)


def _maps(found: GridResults, entries: list[Entry]) -> Figure:
    across, down = entries[0].environment_point
    columns, rows = _levels(entries, across), _levels(entries, down)
    several = len({entry.environment_family for entry in entries}) > 1
    maps: dict[str, np.ndarray] = defaultdict(lambda: np.full((len(rows), len(columns), 3), np.nan))
    for entry in entries:
        point = entry.environment_point
        title = entry.method + f" in {entry.environment_family}" * several
        at = rows.index(point[down]), columns.index(point[across])
        maps[title][at] = found.gain(entry.method, entry.environment)
    reach = max(1.0, *(np.nanmax(np.abs(gains[..., 0])) for gains in maps.values()))
    scale = SymLogNorm(1, vmin=-reach, vmax=reach)
    figure, all_axes = panels(len(maps), size=(1.3 + 0.55 * len(columns), 1.3 + 0.4 * len(rows)))
    for axes, (title, gains) in zip(all_axes, maps.items(), strict=True):
        axes.imshow(gains[..., 0], cmap="RdBu", norm=scale, aspect="auto", origin="lower")
        for row, column in np.ndindex(gains.shape[:2]):
            mean, low, high = gains[row, column]
            text = f"{mean:+.1f}" if low > 0 or high < 0 else f"({mean:+.1f})"
            ink = "white" if abs(scale(mean) - 0.5) > 0.3 else "black"
            axes.text(column, row, text, ha="center", va="center", color=ink, fontsize=8)
        axes.set_xticks(range(len(columns)), map(str, columns))
        axes.set_yticks(range(len(rows)), map(str, rows))
        axes.set(title=title, xlabel=across, ylabel=down)
    note = f"Gain over {found.grid.reference} (%);\nin brackets if its 95% interval includes zero"
    figure.supxlabel(note, fontsize="medium")
    return figure


def _lines(found: GridResults, entries: list[Entry]) -> Figure:
    """The first swept setting runs along the axis, evenly spaced; others tell lines apart."""
    along = next(iter(entries[0].method_point | entries[0].environment_point))
    levels, chosen = _levels(entries, along), chosen_variants(found)
    lines: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in found.grid.entries:
        point = entry.environment_point | entry.method_point
        if along in point:
            others = (f"{key}={value}" for key, value in point.items() if key != along)
            lines[entry.environment_family][", ".join([entry.method_family, *others])].append(entry)
    palette = colours({label: None for panel in lines.values() for label in panel})
    figure, all_axes = panels(2 * len(lines), 2, (4.3, 3.0 + 0.1 * len(palette)))
    quantities = {
        "welfare": lambda e: mean_interval(found.values(e.method, e.environment)),
        f"welfare beside {found.grid.reference} (%)": lambda e: found.gain(e.method, e.environment),
    }
    for axes, (place, quantity) in zip(all_axes, product(lines, quantities), strict=True):
        for label, members in lines[place].items():
            points = (entry.environment_point | entry.method_point for entry in members)
            at = np.array([levels.index(point[along]) for point in points])
            mean, reach = error_bars([quantities[quantity](entry) for entry in members])
            colour = palette[label]
            axes.errorbar(at, mean, reach, fmt="o-", markersize=4, color=colour, label=label)
            best = [entry in chosen for entry in members]
            axes.plot(at[best], mean[best], "o", markersize=11, fillstyle="none", color=colour)
        axes.set_xticks(range(len(levels)), map(str, levels))
        xlabel = along + " (ring: chosen on validation)" * bool(chosen)
        axes.set(title=place, xlabel=xlabel, ylabel=quantity)
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure

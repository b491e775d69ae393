"""A built study on one screen of a terminal."""

import textwrap
from pathlib import Path

import xarray as xr

from cext3.control.levers import LEVERS
from cext3.study.manifest import MAIN, Grid, Manifest
from cext3.study.netcdf import read_netcdf
from cext3.study.statistics import gain_interval

_COLUMNS, _MOST_METHODS, _LONGEST_LABEL = 80, 18, 24


def overview(manifest: Manifest, root: Path) -> str:
    """Return at most 24 lines of 80 columns, unless the study's name is very long."""
    lines = []
    if grid := manifest.grids.get(MAIN):
        lines += _main_table(grid, read_netcdf(root / manifest.results / f"{MAIN}.nc"))
    if manifest.demo:
        lines.append("This is a demo: its budgets and samples are too small to support a finding.")
    lines.append(f"Report: {manifest.results}/report.html   Figures: {manifest.figures}/")
    return "\n".join(lines)


def _main_table(grid: Grid, summary: xr.Dataset) -> list[str]:
    # Beside the study's reference, such a method would be credited with what its baseline gains.
    own_references = {
        e.method: e.own_reference for e in grid.entries if grid.reference and e.own_reference
    }

    def label(method: str) -> str:
        return f"{method} over {own_references[method]}" if method in own_references else method

    def entry(method: str, environment: str) -> str:
        scores = summary.score.sel(environment=environment)
        own = scores.sel({"method": method}).values
        if grid.reference is None:
            return f"{own.mean():.4f}"
        reference = own_references.get(method, grid.reference)
        gain = gain_interval(own, scores.sel({"method": reference}).values).mean
        return f"{round(gain, 1) + 0.0:+.1f}%"

    others = [method for method in grid.methods if method != grid.reference]
    methods = others[:_MOST_METHODS]
    levers = {entry.method: LEVERS[entry.lever] for entry in grid.entries}
    columns = [
        _padded(["method", *map(label, methods)], "<"),
        _padded(["changes", *(levers[method] for method in methods)], "<"),
    ]
    for environment in grid.environments:
        column = _padded([environment, *(entry(method, environment) for method in methods)], ">")
        if sum(len(each[0]) + 2 for each in columns) + len(column[0]) > _COLUMNS:
            break
        columns.append(column)
    title = f"Gain in users' welfare over {grid.reference}" if grid.reference else "Users' welfare"
    is_whole = methods == others and len(columns) == 2 + len(grid.environments)
    title += f". The report has {'intervals' if is_whole else 'intervals and the rest'}."
    return [*textwrap.wrap(title, _COLUMNS), *map("  ".join, zip(*columns, strict=True))]


def _padded(texts: list[str], side: str) -> list[str]:
    cut = [t if len(t) <= _LONGEST_LABEL else f"{t[: _LONGEST_LABEL - 3]}..." for t in texts]
    return [f"{text:{side}{max(map(len, cut))}}" for text in cut]

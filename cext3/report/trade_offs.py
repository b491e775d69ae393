"""Gains three ways: at an episode's end, over all of it, and for the worst group."""

import pandas as pd

from cext3.report.results import Results
from cext3.report.table import Table, interval_columns
from cext3.report.welfare import shown_gain

_GAINS = {
    "score": ("final", "final 20 epochs"),
    "episode_mean": ("whole_episode", "whole episode"),
    "worst_group_utility": ("worst_group", "worst group"),
}


def trade_offs(results: Results, grid: str) -> Table:
    found, rows, shown = results.of(grid), [], []
    for entry in found.grid.entries:
        row: dict[str, object] = {"method": entry.method, "environment": entry.environment}
        texts = dict(row)
        for variable, (column, heading) in _GAINS.items():
            gain = found.gain(entry.method, entry.environment, variable=variable)
            row |= interval_columns(column, gain)
            texts[heading] = shown_gain(found, entry.method, entry.environment, variable)
        rows.append(row)
        shown.append(texts)
    note = (
        "The worst group is the one with the lowest mean utility over the final 20 epochs. "
        f"{found.sampling_note()}"
    )
    title = f"Gain over {found.grid.reference}: at the end, throughout, and for the worst group"
    return Table(title, pd.DataFrame(rows), pd.DataFrame(shown), notes=[note], name_columns=2)

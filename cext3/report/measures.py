"""Tables of what mean welfare hides: who is served, other measures, and checkpoints' luck."""

from itertools import product

import numpy as np
import pandas as pd

from cext3.report.estimate import Estimate
from cext3.report.results import GridResults, Results
from cext3.report.table import Table, interval_columns
from cext3.study.manifest import MAIN, Entry
from cext3.study.statistics import NO_INTERVAL, Interval, mean_interval, ratio_interval

_HEADINGS = {
    "score": "welfare",
    "episode_mean": "whole episode",
    "worst_group_utility": "worst group",
    "user_gini": "user Gini",
    "exposure_top_share": "top tenth: exposure",
    "pay_top_share": "top tenth: pay",
    "unpaid_share": "unpaid creators",
    "groups_served": "groups served",
}


def gap_closed(found: GridResults, entry: Entry) -> Interval:
    """Return the percentage of the way from the reference to central placement."""
    reference, central = found.grid.reference, found.grid.method_for("central")
    if reference is None or central is None:
        return NO_INTERVAL
    own, start, end = (
        found.values(m, entry.environment) for m in (entry.method, reference, central)
    )
    return ratio_interval(100 * (own - start), end - start)


def equity(results: Results) -> Table:
    found, rows, shown = results.of(), [], []
    has_yardstick = found.grid.reference and found.grid.method_for("central")
    for entry in sorted(
        found.grid.entries, key=lambda e: found.grid.environments.index(e.environment)
    ):
        labels = {"method": entry.method, "environment": entry.environment}
        means = {
            name: found.values(entry.method, entry.environment, name).mean() for name in _HEADINGS
        }
        closed = gap_closed(found, entry)
        rows.append(labels | means | interval_columns("gap_closed", closed))
        texts = {_HEADINGS[name]: Estimate(mean, ".3f") for name, mean in means.items()}
        gap = {"gap closed": Estimate(closed, ".0f", "%")} if has_yardstick else {}
        shown.append(labels | texts | gap)
    notes = [
        "Means over test populations. Whole episode is welfare over all epochs, and worst group "
        "the utility of the group that is served worst. User Gini is the inequality of users' "
        "utility, from 0 for none to 1. Top tenth is the share that the leading tenth of creators "
        "holds. Unpaid creators are the share who earn zero or less. Groups served are the share "
        "whose centre is the nearest to some creator."
    ]
    if has_yardstick:
        notes.append(
            "The gap runs from the reference to central placement under the environment's own "
            "matching, so a method that changes matching can pass 100%."
        )
    data = pd.DataFrame(rows).rename(columns={"score": "welfare"})
    return Table("More than mean welfare", data, pd.DataFrame(shown), notes=notes, name_columns=2)


def measures(results: Results, grid: str) -> Table:
    """Each measure's mean, and its paired difference from the reference's."""
    found, rows, shown = results.of(grid), [], []
    reference, names = found.grid.reference, results.manifest.measures(grid)
    for name, entry in product(names, found.grid.entries):
        values = found.values(entry.method, entry.environment, f"measure_{name}")
        if np.isnan(values).all():
            continue
        mean, change = mean_interval(values), NO_INTERVAL
        if reference not in (None, entry.method):
            theirs = found.values(str(reference), entry.environment, f"measure_{name}")
            change = mean_interval(values - theirs)
        labels = {"measure": name, "environment": entry.environment, "method": entry.method}
        columns = ("mean", "low", "high", "difference", "difference_low", "difference_high")
        rows.append(
            labels | dict(zip(columns, (*mean, *change), strict=True)) | {"reference": reference}
        )
        beside = {f"minus {reference}": Estimate(change, "+.4g")} if reference else {}
        shown.append({"method": entry.method} | labels | {"mean": Estimate(mean, ".4g")} | beside)
    meanings = [f"{name}: {found.summary[f'measure_{name}'].long_name}." for name in names]
    title = "Measures" if grid == MAIN else f"Measures: {grid}"
    notes = [*meanings, found.sampling_note()]
    return Table(title, pd.DataFrame(rows), pd.DataFrame(shown), notes=notes, name_columns=3)


def checkpoints(results: Results) -> Table:
    found, rows, shown = results.of(), [], []
    for entry in (entry for entry in found.grid.entries if entry.trained):
        pair = entry.method, entry.environment
        row: dict[str, object] = {"method": pair[0], "environment": pair[1]}
        texts = dict(row)
        for split, variable in (("validation", "validation_score"), ("test", "score")):
            mean, gain = (
                np.mean(found.values(*pair, variable)),
                found.estimate(*pair, variable=variable),
            )
            row |= {f"{split}_welfare": mean} | interval_columns(f"{split}_gain", gain.interval)
            heading = "validation peak" if split == "validation" else "test score"
            texts |= {heading: Estimate(float(mean), ".4f"), f"{split} gain": gain}
        rows.append(row)
        shown.append(texts)
    notes = [
        "A learner keeps the checkpoint that scores best on a few validation populations, so that "
        "peak is partly luck; CMA-ES keeps its final mean. Each gain is over the reference on the "
        f"same populations. {found.sampling_note()}"
    ]
    return Table(
        "Validation peak beside test score",
        pd.DataFrame(rows),
        pd.DataFrame(shown),
        notes=notes,
        name_columns=2,
    )

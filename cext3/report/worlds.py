"""How each mechanism does across many worlds."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pandas as pd
import xarray as xr

from cext3.report import contrasts
from cext3.report.estimate import Estimate
from cext3.report.findings import by_method, lacks_intervals
from cext3.report.measures import gap_closed
from cext3.report.prose import Finding, counted, name, names, outcomes, paragraph, sentence, span
from cext3.report.results import GridResults, Results
from cext3.report.table import Table, interval_columns
from cext3.report.welfare import shown_gain
from cext3.study.manifest import Entry

CLEAR_HEADROOM = 1.0
"""The gap to central placement counts only in worlds where that gains this many percent."""
USER_LOSS, CREATOR_LOSS = 0.01, 0.5
"""Shares of mean utility, and of its own pay, that a user or a creator must lose to count."""
_MEASURES = ("best_response_gap", "clone_gain", "creators_remaining", "total_payout")
COLUMNS = {
    "worst_gain_pct": ("gain in its worst world", "+.1f", "%"),
    "mean_gain_pct": ("mean gain", "+.1f", "%"),
    "median_gain_pct": ("median gain", "+.1f", "%"),
    "shortfall_points": ("shortfall", ".1f", ""),
    "gap_closed_pct": ("gap closed", ".0f", "%"),
    "users_worse_off": ("users worse off", ".0%", ""),
    "worst_group_pct": ("worst group's gain", "+.1f", "%"),
    "creators_halved": ("creators halved", ".0%", ""),
    "best_response_gap": ("best-response gap", ".0%", ""),
    "clone_gain": ("clone gain", "+.0%", ""),
    "creators_remaining": ("creators remaining", ".1f", ""),
    "total_payout": ("total payout", ".4g", ""),
}
"""Heading, format and unit. A column may also be the `mean_`, `median_` or `worst_` of one."""


def _stacked(cells: list[xr.Dataset], variable: str) -> np.ndarray:
    return np.array([cell[variable].values if variable in cell else np.nan for cell in cells])


def _who_bears_it(
    found: GridResults, entry: Entry, reference: list[xr.Dataset]
) -> dict[str, float]:
    """Compare each user and each creator with itself under the reference."""
    cells = found.cells(entry)
    utility, usual = (_stacked(each, "user_utility") for each in (cells, reference))
    pay, usual_pay = (_stacked(each, "pay") for each in (cells, reference))
    losing = np.where(np.isnan(usual), np.nan, utility < usual - USER_LOSS * np.abs(usual).mean())
    worst = found.gain(entry.method, entry.environment, variable="worst_group_utility")
    return {
        "users_worse_off": float(losing.mean()),
        "worst_group_pct": worst.mean,
        "creators_halved": float((pay < CREATOR_LOSS * usual_pay).mean()),
    }


@lru_cache(8)
def by_world(found: GridResults) -> pd.DataFrame:
    rows = []
    for world in found.grid.environments:
        entries = [entry for entry in found.grid.entries if entry.environment == world]
        gains = {entry.method: found.gain(entry.method, world) for entry in entries}
        best = max(
            gains[entry.method].mean
            for entry in entries
            if entry.method == found.grid.reference or entry.lever not in ("placement", "matching")
        )
        central = gains.get(str(found.grid.method_for("central")))
        has_headroom = central is not None and central.mean >= CLEAR_HEADROOM
        reference = found.cells(next(e for e in entries if e.method == found.grid.reference))
        for entry in entries:
            measures = {
                each: found.values(entry.method, world, f"measure_{each}").mean()
                for each in _MEASURES
                if f"measure_{each}" in found.summary
            }
            rows.append(
                {"world": world, "method": entry.method}
                | interval_columns("gain", gains[entry.method])
                | {"shortfall_points": best - gains[entry.method].mean}
                | {"gap_closed_pct": gap_closed(found, entry).mean if has_headroom else np.nan}
                | _who_bears_it(found, entry, reference)
                | measures
            )
    return pd.DataFrame(rows)


def overall(worlds: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for method, own in worlds.groupby("method", sort=False):
        worst = own.loc[own.gain_pct.idxmin()]
        costs = ("users_worse_off", "worst_group_pct", "creators_halved", *_MEASURES[:2])
        rows.append(
            {
                "method": method,
                "worlds": len(own),
                "clear_losses": int((own.gain_high < 0).sum()),
                "worst_world": worst.world,
                "worst_gain_pct": worst.gain_pct,
                "mean_gain_pct": own.gain_pct.mean(),
                "median_gain_pct": own.gain_pct.median(),
                "mean_shortfall_points": own.shortfall_points.mean(),
                "worst_shortfall_points": own.shortfall_points.max(),
                "mean_gap_closed_pct": own.gap_closed_pct.mean(),
                "worst_gap_closed_pct": own.gap_closed_pct.min(),
            }
            | {f"median_{cost}": own[cost].dropna().median() for cost in costs if cost in own}
        )
    return pd.DataFrame(rows)


def _notes(found: GridResults) -> list[str]:
    return [
        f"Gains are in welfare, over {found.grid.reference}, and a loss is clear if its interval "
        "lies below zero. The shortfall, in percentage points, is from the best mechanism in that "
        "world that neither changes matching nor places creators. The gap runs to central "
        f"placement, in worlds where that gains {CLEAR_HEADROOM:g}% or more. A user is worse off "
        f"if it loses {USER_LOSS:.0%} of mean utility, and a creator halved if it loses half its "
        "pay.",
        *contrasts.confound_notes(found, found.grid.entries),
        found.sampling_note(),
    ]


def readable(data: pd.DataFrame) -> pd.DataFrame:
    """Return those of the columns that `COLUMNS` describes, headed and formatted."""
    shown = {}
    for column in data:
        statistic, _, rest = ("", "", column) if column in COLUMNS else column.partition("_")
        if rest in COLUMNS and data[column].notna().any():
            heading, spec, unit = COLUMNS[rest]
            estimates = [Estimate(value, spec, unit) for value in data[column]]
            shown[f"{statistic} {heading}".strip()] = estimates
    return pd.DataFrame(shown)


def by_world_table(results: Results, grid: str) -> Table:
    data = by_world(found := results.of(grid))
    gains = [shown_gain(found, *pair) for pair in zip(data.method, data.world, strict=True)]
    shown = data[["method", "world"]].assign(gain=gains).join(readable(data))
    title = f"Each mechanism in each world: {grid}"
    return Table(title, data, shown, notes=_notes(found), name_columns=2)


def overall_table(results: Results, grid: str) -> Table:
    data = overall(by_world(found := results.of(grid)))
    counts = data[["method", "worlds", "clear_losses", "worst_world"]].astype(object)
    counts.loc[data.method == found.grid.reference, "worst_world"] = None
    counts.loc[[not found.judges(method) for method in data.method], "clear_losses"] = None
    shown = counts.rename(columns=lambda column: column.replace("_", " ")).join(readable(data))
    losses = [(row, 2) for row, count in enumerate(counts.clear_losses) if count]
    title = f"Each mechanism across worlds: {grid}"
    return Table(title, data, shown, notes=_notes(found), losses=losses)


def _record(found: GridResults, entries: list[Entry]) -> str:
    gains = [found.estimate(entry.method, entry.environment) for entry in entries]
    return sentence(
        "{} is {}. It gives {}, with a median of {}.",
        name(entries[0].method),
        outcomes(gains, name(found.grid.reference), "world"),
        span(gains),
        Estimate(float(np.median([gain.interval.mean for gain in gains])), unit="%"),
    )


def _cost(found: GridResults, method: str) -> str:
    totals = overall(by_world(found)).set_index("method").loc[method]
    if np.isnan(totals.median_users_worse_off):
        return ""
    return (
        f"In the median world it leaves {totals.median_users_worse_off:.0%} of users worse off, "
        f"and halves the pay of {totals.median_creators_halved:.0%} of creators."
    )


def _findings(found: GridResults, grid: str) -> Iterator[Finding]:
    comparable = contrasts.like_for_like(found)
    methods = by_method(contrasts.rivals(found))
    # A method that changes matching in any world is set apart in all.
    incentives = {m: own for m, own in methods.items() if all(e in comparable for e in own)}
    signs = {
        method: {found.estimate(method, entry.environment).outcome for entry in entries}
        for method, entries in incentives.items()
    }
    sure = [method for method, seen in signs.items() if 1 in seen and -1 not in seen]
    if incentives:
        opening = sentence(
            "Of {} that neither place creators nor change how many a user is matched among, {} "
            "in some world and clearly {} in none.",
            counted(len(incentives), "method"),
            sentence("{} {}", names(sure), "gains" if len(sure) == 1 else "gain")
            if sure
            else "none gains",
            "lose" if len(sure) > 1 else "loses",
        )
        records = (part for m in sure for part in (_record(found, methods[m]), _cost(found, m)))
        yield Finding(f"What holds across worlds ({grid})?", paragraph([opening, *records]), True)
    for method, entries in methods.items():
        causes = contrasts.confound_notes(found, entries)
        topic = "For scale" if entries[0].lever == "placement" else ""
        if method not in sure:
            yield Finding(topic, paragraph([_record(found, entries), *causes]))


def findings(results: Results, grid: str) -> list[Finding]:
    found = results.of(grid)
    return lacks_intervals(found) or list(_findings(found, grid))

"""Tables of welfare beside the reference: the main one, the mechanisms, and any comparison."""

import numpy as np
import pandas as pd

from cext3.control.episode import SCORED_EPOCHS
from cext3.report.contrasts import confound_notes
from cext3.report.estimate import Estimate
from cext3.report.results import GridResults, Results
from cext3.report.table import Table, interval_columns
from cext3.study.manifest import Entry
from cext3.study.statistics import NO_INTERVAL


def welfare_row(found: GridResults, entry: Entry) -> dict[str, object]:
    """The `vs_uir` columns keep their names when the study has another reference."""
    pair = entry.method, entry.environment
    scores = found.values(*pair)
    return {
        "method": entry.method,
        "environment": entry.environment,
        "welfare": scores.mean(),
        "welfare_sd": scores.std(ddof=1) if scores.size > 1 else np.nan,
        **interval_columns("vs_uir", found.gain(*pair)),
        "reference": found.grid.reference,
        "episode_mean": found.values(*pair, "episode_mean").mean(),
    }


def _welfare_text(found: GridResults, method: str, environment: str) -> str:
    scores = found.values(method, environment)
    return f"{scores.mean():z.4f}" + (f" ± {scores.std(ddof=1):.4f}" if scores.size > 1 else "")


def shown_gain(
    found: GridResults, method: str, environment: str, variable: str = "score"
) -> Estimate | str:
    if method == found.grid.reference:
        return "reference"
    return found.estimate(method, environment, variable=variable)


def _welfare_note(found: GridResults) -> str:
    return (
        f"Welfare is the mean of the final {SCORED_EPOCHS} epochs, ± its SD over test populations. "
        f"{found.sampling_note()}"
    )


def table5(results: Results) -> Table:
    found, methods = results.of(), results.manifest.table5_methods
    reference = found.grid.reference
    shown: dict[str, list] = {"method": methods}
    for environment in found.grid.environments:
        shown[f"{environment} welfare"] = [_welfare_text(found, m, environment) for m in methods]
        if reference:
            gains = [shown_gain(found, method, environment) for method in methods]
            shown[f"{environment} vs {reference}"] = gains
    entries = [entry for entry in found.grid.entries if entry.method in methods]
    title = "Welfare by method"
    return Table(
        f"{title} (the paper's Table 5)" if results.manifest.claims else title,
        pd.DataFrame(welfare_row(found, entry) for entry in entries),
        pd.DataFrame(shown),
        notes=[_welfare_note(found), *confound_notes(found, entries)],
    )


def _own_gain(found: GridResults, entry: Entry) -> Estimate:
    if not found.grid.entry(entry.own_reference, entry.environment):
        return Estimate(NO_INTERVAL)
    return found.estimate(entry.method, entry.environment, entry.own_reference)


def _notes_on_causes(found: GridResults) -> list[str]:
    gains: dict[str, list[str]] = {}
    for entry in found.grid.entries:
        if entry.own_reference:
            text = f"{_own_gain(found, entry)} in {entry.environment}"
            gains.setdefault(f"{entry.method} beside {entry.own_reference}", []).append(text)
    beside = [f"{pair}: {'; '.join(texts)}." for pair, texts in gains.items()]
    return [*confound_notes(found, found.grid.entries), *beside]


def _described_rows(found: GridResults) -> pd.DataFrame:
    return pd.DataFrame(
        welfare_row(found, entry)
        | {"observes": entry.observes, "changes": entry.changes}
        | {"own_reference": entry.own_reference}
        | interval_columns("vs_own", _own_gain(found, entry).interval)
        for entry in found.grid.entries
    )


def mechanisms(results: Results) -> Table:
    found = results.of()
    described = {entry.method: entry for entry in found.grid.entries}
    shown: dict[str, list] = {"method": list(described)}
    reference = found.grid.reference
    cell, heading = (shown_gain, f"vs {reference}") if reference else (_welfare_text, "welfare")
    for environment in found.grid.environments:
        shown[f"{environment} {heading}"] = [cell(found, m, environment) for m in described]
    shown["changes"] = [entry.changes for entry in described.values()]
    shown["observes"] = [entry.observes for entry in described.values()]
    return Table(
        "Mechanisms: what each gains, changes and must observe",
        _described_rows(found),
        pd.DataFrame(shown),
        notes=[found.sampling_note(), *_notes_on_causes(found)],
    )


def comparison(results: Results, name: str) -> Table:
    found = results.of(name)
    pairs = [(entry.method, entry.environment) for entry in found.grid.entries]
    shown = pd.DataFrame(
        [(*pair, _welfare_text(found, *pair), shown_gain(found, *pair)) for pair in pairs],
        columns=["method", "environment", "welfare", f"vs {found.grid.reference}"],
    )
    notes = [_welfare_note(found), *_notes_on_causes(found)]
    title = f"Welfare of each method: {name}"
    return Table(title, _described_rows(found), shown, notes=notes, name_columns=2)

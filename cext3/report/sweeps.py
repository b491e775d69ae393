"""The tidy table of a sweep."""

import pandas as pd

from cext3.report.contrasts import confound_notes
from cext3.report.estimate import Estimate
from cext3.report.results import GridResults, Results
from cext3.report.table import Table
from cext3.report.welfare import welfare_row
from cext3.study.manifest import Entry


def _validation(found: GridResults, entry: Entry) -> float:
    return float(found.values(entry.method, entry.environment, "validation_score").mean())


def chosen_variants(found: GridResults) -> list[Entry]:
    """Return, for each swept method in each environment, its best variant on validation."""
    rivals: dict[tuple[str, str], list[Entry]] = {}
    for entry in found.grid.entries:
        if entry.method_point:
            rivals.setdefault((entry.method_family, entry.environment), []).append(entry)
    return [max(group, key=lambda entry: _validation(found, entry)) for group in rivals.values()]


def sweep(results: Results, name: str) -> Table:
    found = results.of(name)
    chosen, rows, shown = chosen_variants(found), [], []
    swept = [entry for entry in found.grid.entries if entry.method != found.grid.reference]
    for entry in found.grid.entries:
        labels = {"method": entry.method_family, "environment": entry.environment_family}
        point = entry.environment_point | {
            f"method.{key}" if key in entry.environment_point else key: value
            for key, value in entry.method_point.items()
        }
        point = {key: str(v) if isinstance(v, list | dict) else v for key, v in point.items()}
        choice = {"validation_welfare": _validation(found, entry), "chosen": entry in chosen}
        rows.append(labels | point | welfare_row(found, entry) | labels | choice)
        if entry in swept:
            shown.append(
                labels
                | point
                | {"validation": Estimate(choice["validation_welfare"], ".4f")}
                | ({"chosen": "yes" if entry in chosen else ""} if chosen else {})
                | {"welfare": Estimate(found.values(entry.method, entry.environment).mean(), ".4f")}
                | {f"vs {found.grid.reference}": found.estimate(entry.method, entry.environment)}
            )
    notes = [found.sampling_note(), *confound_notes(found, swept)]
    if chosen:
        notes.append("The chosen variant has the most welfare on the validation populations.")
    title = f"Welfare at each point of the sweep: {name.removeprefix('sweep_')}"
    readable = pd.DataFrame(shown)
    names = readable.columns.get_loc("validation") if shown else 1
    return Table(title, pd.DataFrame(rows), readable, notes=notes, name_columns=names)

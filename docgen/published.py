"""Reads the published tables, and lays their numbers out for a page."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from docgen.markdown import table

_SAMPLE = re.compile(r"\w+ seeds? × \d+ test populations|Trials: \d+|\d+ trials")


@dataclass(frozen=True)
class Published:
    folder: Path

    def __getitem__(self, name: str) -> pd.DataFrame:
        return pd.read_csv(self.folder / f"{name}.csv")

    def source(self, *names: str) -> str:
        """Return a caption, for a page in docs/, with links to tables and their sample sizes."""
        links = []
        for name in names:
            sample = _SAMPLE.search((self.folder / f"{name}.md").read_text(encoding="utf-8"))
            size = re.sub(r"trials: (\d+)", r"\1 trials", sample[0].lower()) if sample else ""
            link = f"[`{Path(name).name}`](../results/published/{name}.md)"
            links.append(f"{link} ({size})" if size else link)
        return f"\nFrom {' and '.join(links)}.\n"


def number(value: float, spec: str, unit: str = "") -> str:
    """`spec` is a format such as `+.2f`. What rounds to zero has no minus sign."""
    if pd.isna(value):
        return ""
    sign = "+" if spec.startswith("+") else ""
    return f"{value:{sign}z{spec.removeprefix('+')}}{unit}".replace("-", "−")


def numbers(values: pd.Series, spec: str, unit: str = "") -> pd.Series:
    return values.map(lambda value: number(value, spec, unit))


def intervals(data: pd.DataFrame, column: str, spec: str = "+.2f", unit: str = "%") -> pd.Series:
    """Return `mean [low, high]` for each row, from a column and its `_low` and `_high`."""
    low, high = (
        numbers(data[f"{column.removesuffix('_pct')}_{end}"], spec.removeprefix("+"))
        for end in ("low", "high")
    )
    bounds = (" [" + low + ", " + high + "]").where(low != "", "")
    return numbers(data[column], spec, unit) + bounds


def columns(cells: Mapping[str, pd.Series]) -> str:
    """Lay out texts by heading. Rows are matched by their index, in the first column's order."""
    shown = pd.DataFrame(cells, index=next(iter(cells.values())).index).fillna("")
    return table(cells, shown.to_numpy().tolist())


def crossed(heading: str, rows: pd.Series, across: pd.Series, cells: pd.Series) -> str:
    """Lay out each cell under its labels, in the order in which the labels first appear."""
    wide = pd.DataFrame({"row": rows, "column": across, "cell": cells}).pivot(
        index="row", columns="column", values="cell"
    )
    wide = wide.loc[rows.unique(), across.unique()].fillna("")
    return table([heading, *wide.columns], wide.reset_index().to_numpy().tolist())

"""What a command has to say: as text for a terminal, as JSON, and as HTML for a notebook."""

import html
import json
import math
import textwrap
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from cext3.readers.sheet import listing
from cext3.report.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WIDTH = 100


class Section(NamedTuple):
    title: str
    sentences: Sequence[str]
    table: Table | None = None
    name: str = ""
    """That of the table's files."""

    def text(self) -> str:
        wrapper = textwrap.TextWrapper(
            _WIDTH, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
        )
        rows, sentences = self.table.plain_text() if self.table else ([], self.sentences)
        return "\n".join([self.title, *_aligned(rows), *map(wrapper.fill, sentences)])

    def html(self) -> str:
        table = self.table.html() if self.table else ""
        paragraphs = "".join(f"<p>{html.escape(sentence)}</p>" for sentence in self.sentences)
        return f"<h4>{html.escape(self.title)}</h4>{table}{paragraphs}"


@dataclass(frozen=True, repr=False, eq=False)
class Answer:
    """The result of `compare`, `creators`, `promote` or `lift`, to print or show in a notebook."""

    sections: Sequence[Section]
    facts: dict[str, Any]
    """What `--json` prints."""
    files: Sequence[Path] = ()
    """What was saved."""
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """The tables, under the names of their CSV files."""
    figure: "Callable[[], Figure] | None" = None
    """Call it to draw the figure."""
    page: Callable[[], str] | None = None
    """Call it for the HTML page of `compare` or `creators`, which needs no other file."""

    def render(self, as_json: bool = False) -> str:
        if as_json:
            facts = self.facts | {"files": [str(file) for file in self.files]}
            return json.dumps(_without_nan(facts), indent=2, allow_nan=False)
        return "\n\n".join(part.text() for part in self._all_sections())

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        # The classes keep a notebook from typesetting what stands between two dollar signs.
        body = "\n".join(part.html() for part in self._all_sections())
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'

    def _all_sections(self) -> Sequence[Section]:
        if not self.files:
            return self.sections
        names = ", ".join(file.name for file in self.files)
        return [*self.sections, section(f"Saved in {self.files[0].parent}", [names])]


def section(title: str, sentences: Iterable[str]) -> Section:
    return Section(title, list(sentences))


def table_section(table: Table, name: str = "") -> Section:
    return Section(table.title, table.footnotes, table, name)


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _cells_taken(text: str) -> int:
    """Terminal cells: two for a Chinese character, none for a combining accent."""
    visible = (letter for letter in text if not unicodedata.combining(letter))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in visible)


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(_cells_taken, column)) for column in zip(*rows, strict=True)]
    return [
        "".join(
            f"  {cell}{' ' * (width - _cells_taken(cell))}"
            for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in rows
    ]


def reading_sentences(reading: dict[str, Any]) -> list[str]:
    """Put `Sheet.describe()` into words."""
    columns = "; ".join(f"{role}: {listing(names)}" for role, names in reading["columns"].items())
    return [f"{reading['rows']:,} rows ({reading['format']}).", f"{columns}.", *reading["notes"]]


def records(table: Table) -> list[dict[str, Any]]:
    return list(table.data.to_dict("records"))

"""A table, and its forms as CSV, Markdown, LaTeX and HTML. Text in it always stays text."""

import html
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from cext3.atomic import write_text
from cext3.report.estimate import Estimate
from cext3.study.statistics import Interval

GAIN_MARK, LOSS_MARK = "▲", "▼"
_MARKS_NOTE = f"%s marks a clear gain and {LOSS_MARK} a clear loss: the interval leaves out zero."
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
    | {"*": "{*}", "±": r"$\pm$", "×": r"$\times$", "−": "$-$", "–": "--"}
    | {LOSS_MARK: r"$\bigtriangledown$"}
)
# An underscore inside a word, and a bracket that opens no link, mean nothing in Markdown.
_MARKDOWN = re.compile(r"[\\`*<>|&~$]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])")
_INTERVAL = re.compile(rf"\[[-+\d.e]+, [-+\d.e]+\](?: {LOSS_MARK})?|± [\d.]+")
_UNBROKEN = re.compile(rf"{_INTERVAL.pattern}|\S+")
_LONGEST_WORD, _LONGEST_LINE = 24, 40
"""In characters. Longer words may be broken on a page, and longer cells are given room."""


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f\s]+", " ", text)


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _one_line(text))


def latex_text(text: str) -> str:
    return _one_line(text).translate(_LATEX)


def interval_columns(prefix: str, interval: Interval) -> dict[str, float]:
    """Return a percentage's three columns, as the CSV files name them."""
    return dict(zip((f"{prefix}_pct", f"{prefix}_low", f"{prefix}_high"), interval, strict=True))


def _for_spreadsheet(value: object) -> object:
    if isinstance(value, float):
        return value + 0.0  # which turns -0.0 into 0.0
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def _plain(value: object) -> str:
    if pd.isna(value):
        return "–"
    return f"{value:z.4g}" if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Table:
    """`data` is tidy and goes to CSV. `shown` is what people read; it defaults to `data`.

    An `Estimate` in `shown` is marked in every format if it is a clear gain or a clear loss.
    """

    title: str
    data: pd.DataFrame
    shown: pd.DataFrame | None = None
    bold: Collection[tuple[int, int]] = ()
    """(row, column) positions in `shown`."""
    notes: Sequence[str] = ()
    losses: Collection[tuple[int, int]] = ()
    """Likewise, the cells to mark as clear losses."""
    name_columns: int = 1
    """How many of the first columns name a row. A page keeps them in view."""
    anchors: Sequence[str] = ()
    """For each row, any id by which a page links to it."""

    @property
    def readable(self) -> pd.DataFrame:
        return self.data if self.shown is None else self.shown

    def unjudged(self) -> "Table":
        """Return the table with no estimate marked as a gain or a loss."""
        plain = self.readable.map(lambda v: replace(v, better=0) if isinstance(v, Estimate) else v)
        return replace(self, shown=plain)

    @cached_property
    def _outcomes(self) -> dict[tuple[int, int], int]:
        return {
            (row, column): value.outcome
            for row, values in enumerate(self.readable.itertuples(index=False))
            for column, value in enumerate(values)
            if isinstance(value, Estimate) and value.outcome
        }

    @cached_property
    def _gains(self) -> set[tuple[int, int]]:
        return {cell for cell, outcome in self._outcomes.items() if outcome > 0}

    @cached_property
    def _losses(self) -> set[tuple[int, int]]:
        return {*self.losses, *(cell for cell, outcome in self._outcomes.items() if outcome < 0)}

    @property
    def footnotes(self) -> list[str]:
        """The notes, and the meaning of any marks."""
        return self._footnotes("Bold")

    def _footnotes(self, gain_mark: str) -> list[str]:
        return [*self.notes, _MARKS_NOTE % gain_mark] if self._outcomes else list(self.notes)

    @cached_property
    def cells(self) -> list[list[str]]:
        """The header and then each row, as the plain text that every format starts from."""
        rows = [list(map(_plain, row)) for row in self.readable.itertuples(index=False)]
        for row, column in self._losses:
            rows[row][column] += f" {LOSS_MARK}"
        return [list(map(str, self.readable.columns)), *rows]

    def _escaped(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        rows = [list(map(escape, row)) for row in self.cells]
        for row, column in {*self.bold, *self._gains}:
            rows[row + 1][column] = bold % rows[row + 1][column]
        return rows

    def plain_text(self) -> tuple[list[list[str]], list[str]]:
        """Return the cells and the footnotes for a terminal, where a mark stands in for bold."""
        rows = [list(row) for row in self.cells]
        for row, column in self._gains:
            rows[row + 1][column] += f" {GAIN_MARK}"
        return rows, self._footnotes(GAIN_MARK)

    def csv(self) -> str:
        safe = self.data.map(_for_spreadsheet).rename(columns=_for_spreadsheet)
        return str(safe.to_csv(index=False, float_format="%.8g", lineterminator="\n"))

    def markdown(self) -> str:
        rows = self._escaped(markdown_text, "**%s**")
        widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        grid = "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
        notes = map(markdown_text, self.footnotes)
        return "\n\n".join([f"**{markdown_text(self.title)}**", grid, *notes]) + "\n"

    def latex(self) -> str:
        """Return a `table` environment, which needs the booktabs package."""
        rows = self._escaped(latex_text, r"\textbf{%s}")
        header, *body = (" & ".join(row) + r" \\" for row in rows)
        caption = latex_text(" ".join([self.title.rstrip(".") + ".", *self.footnotes]))
        lines = [
            r"\begin{table}",
            r"\centering\small",
            rf"\caption{{{caption}}}",
            rf"\begin{{tabular}}{{{'l' * len(rows[0])}}}",
            *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    @cached_property
    def _least_widths(self) -> list[int]:
        """The characters that each column needs if its cells wrap."""
        return [
            min(_LONGEST_WORD, max(map(len, _UNBROKEN.findall(" ".join(column))), default=1))
            for column in zip(*self.cells, strict=True)
        ]

    def least_width(self, columns: Sequence[int]) -> int:
        """Return the characters that some columns need, with the space between them."""
        return sum(self._least_widths[column] + 2 for column in columns)

    def column_groups(self, characters: int) -> list[list[int]]:
        """Split the columns into groups of about this width, each led by the rows' names."""
        columns = list(range(len(self.cells[0])))
        names, rest = columns[: self.name_columns], columns[self.name_columns :]
        groups = [names + rest[:1]]
        for column in rest[1:]:
            if self.least_width([*groups[-1], column]) > characters:
                groups.append(names.copy())
            groups[-1].append(column)
        return groups

    def _html_cell(self, row: int, column: int, content: str) -> str:
        """Row 0 is the header."""
        texts, tag, attributes = self.cells[row], "th", ""
        if row == 0:
            attributes = f' scope="col" style="--least:{self._least_widths[column]}"'
        elif column == 0:
            attributes = ' scope="row"'
        else:
            tag, content = "td", _INTERVAL.sub(r'<span class="interval">\g<0></span>', content)
        if column == 0 and self.name_columns > 1:
            attributes += f' data-names="{html.escape(", ".join(texts[1 : self.name_columns]))}"'
        classes = {
            "name": 0 < column < self.name_columns,
            "loss": (row - 1, column) in self._losses,
            "prose": len(texts[column]) > _LONGEST_LINE,
        }
        if present := " ".join(name for name, applies in classes.items() if applies):
            attributes += f' class="{present}"'
        return f"<{tag}{attributes}>{content}</{tag}>"

    def html(self, columns: Sequence[int] | None = None) -> str:
        """Return the `table` element alone, without title or notes, with all or some columns."""
        anchors = {} if columns else dict(enumerate(self.anchors, start=1))
        ids = {row: f' id="{html.escape(anchor)}"' for row, anchor in anchors.items() if anchor}
        columns = columns or range(len(self.cells[0]))
        header, *body = (
            f"<tr{ids.get(row, '')}>"
            f"{''.join(self._html_cell(row, at, contents[at]) for at in columns)}</tr>\n"
            for row, contents in enumerate(self._escaped(html.escape, "<strong>%s</strong>"))
        )
        return f"<table><thead>{header}</thead><tbody>\n{''.join(body)}</tbody></table>"

    def save(self, stem: Path) -> None:
        """Write `stem` with the endings .csv, .md and .tex."""
        for ending, text in (("csv", self.csv()), ("md", self.markdown()), ("tex", self.latex())):
            write_text(stem.with_name(f"{stem.name}.{ending}"), text)

"""A table, and its forms as CSV, Markdown, LaTeX and HTML. Text in it always stays text."""

import html
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cext3.atomic import write_text

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
    | {"*": "{*}", "±": r"$\pm$", "×": r"$\times$", "−": "$-$", "–": "--"}
)
# An underscore inside a word, and a bracket that opens no link, mean nothing in Markdown.
_MARKDOWN = re.compile(r"[\\`*<>|&~$]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])")


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f\s]+", " ", text)


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _one_line(text))


def latex_text(text: str) -> str:
    return _one_line(text).translate(_LATEX)


def _spreadsheet_text(value: object) -> object:
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def _plain(value: object) -> str:
    if pd.isna(value):
        return "–"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Table:
    """`data` is tidy and goes to CSV. `shown` is what people read; it defaults to `data`."""

    title: str
    data: pd.DataFrame
    shown: pd.DataFrame | None = None
    bold: Collection[tuple[int, int]] = ()
    """(row, column) positions in `shown`."""
    notes: Sequence[str] = ()

    def _rows(self, escape: Callable[[str], str], bold: str = "%s") -> list[list[str]]:
        """Return the header and then each row, as escaped text."""
        shown = self.data if self.shown is None else self.shown
        rows = [[escape(str(name)) for name in shown.columns]]
        for row, values in enumerate(shown.itertuples(index=False)):
            texts = enumerate(escape(_plain(value)) for value in values)
            rows.append([bold % text if (row, at) in self.bold else text for at, text in texts])
        return rows

    def csv(self) -> str:
        safe = self.data.map(_spreadsheet_text).rename(columns=_spreadsheet_text)
        return str(safe.to_csv(index=False, float_format="%.8g", lineterminator="\n"))

    def markdown(self) -> str:
        rows = self._rows(markdown_text, "**%s**")
        widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        grid = "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
        notes = map(markdown_text, self.notes)
        return "\n\n".join([f"**{markdown_text(self.title)}**", grid, *notes]) + "\n"

    def latex(self) -> str:
        """Return a `table` environment, which needs the booktabs package."""
        rows = self._rows(latex_text, r"\textbf{%s}")
        header, *body = (" & ".join(row) + r" \\" for row in rows)
        caption = latex_text(" ".join([self.title.rstrip(".") + ".", *self.notes]))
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

    def html(self) -> str:
        """Return the `table` element alone, without title or notes."""
        header, *body = self._rows(html.escape, "<strong>%s</strong>")
        head = "".join(f"<th>{text}</th>" for text in header)
        rows = "\n".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in body)
        return f"<table><thead><tr>{head}</tr></thead><tbody>\n{rows}\n</tbody></table>"

    def save(self, stem: Path) -> None:
        """Write `stem` with the endings .csv, .md and .tex."""
        for ending, text in (("csv", self.csv()), ("md", self.markdown()), ("tex", self.latex())):
            write_text(stem.with_name(f"{stem.name}.{ending}"), text)

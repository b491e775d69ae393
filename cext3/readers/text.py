"""Delimited text and JSON Lines, parsed by Arrow."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.json
from numpy.typing import NDArray

from cext3.errors import InputError
from cext3.readers import limits
from cext3.readers.frames import to_arrow, trimmed
from cext3.readers.layout import Layout, delimiter_for, find_layout, with_delimiter
from cext3.readers.options import ReadingOptions
from cext3.readers.sheet import Sheet

_BLOCK = 2**22
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|mean|average):?", re.IGNORECASE)


def blocks_of(text: TextIO) -> Iterator[bytes]:
    """Yield whole lines as UTF-8, a few megabytes at a time."""
    while block := text.read(_BLOCK):
        yield (block + text.readline(_BLOCK)).removeprefix("\ufeff").encode()


def _gather(name: str, blocks: Iterable[bytes]) -> tuple[pa.Buffer, int]:
    """Return the text and its number of lines.

    Arrow reads ahead on threads of its own. If one of them still held a Python file or Python's
    bytes when the program ends, it would abort the process, so the memory must be Arrow's.
    """
    sink, lines = pa.BufferOutputStream(), 0
    for block in blocks:
        sink.write(block)
        lines += block.count(b"\n") or block.count(b"\r")
        limits.TEXT_BYTES.check(sink.tell(), name)
    return sink.getvalue(), lines


def read_json(name: str, head: bytes, rest: Iterable[bytes]) -> pa.Table:
    """Read one record a line, or one list of records."""
    text, _ = _gather(name, chain([head], rest))
    if head.lstrip().startswith(b"["):
        import pandas as pd

        records = json.load(io.BytesIO(text))
        if len(set(map(type, records))) > 1:
            raise InputError(f"{name} holds a list in which not every entry is a record.")
        return to_arrow(pd.DataFrame(records))
    try:
        table = pyarrow.json.read_json(text, pyarrow.json.ReadOptions(False, 4 * _BLOCK))
    except pa.ArrowInvalid:
        _refuse_first_bad_line(name, text)
        raise
    if len(table) == 1:
        raise InputError(
            f"{name} holds one JSON object. Write a record for each row, as "
            "pandas does with to_json(orient='records', lines=True)."
        )
    return table


def _refuse_first_bad_line(name: str, text: pa.Buffer) -> None:
    """Arrow does not say where JSON is broken."""

    def refuse_constant(constant: str) -> None:
        raise ValueError(f"{constant} is not JSON; write null for a missing value")

    for number, line in enumerate(io.BytesIO(text), start=1):
        try:
            json.loads(line.strip() or b"{}", parse_constant=refuse_constant)
        except ValueError as error:
            problem = getattr(error, "msg", error)
            raise InputError(f"{name}, line {number}, is not one JSON record: {problem}.") from None


def read_delimited(
    name: str, head: bytes, rest: Iterable[bytes], options: ReadingOptions, headings_only: bool
) -> Sheet:
    layout = find_layout(name, head, options)
    limits.COLUMNS.check(layout.width, name)
    headings = layout.names or [""] * layout.width
    if headings_only or not layout.width:
        empty = [pa.chunked_array([], pa.string())] * len(headings)
        return Sheet.of(name, layout.describe(), headings, empty, np.arange(0))

    blocks = (with_delimiter(block, layout.separator) for block in chain([head], rest))
    arrays, rows = _parse(name, blocks, layout)
    sheet = Sheet.of(name, layout.describe(), headings, arrays, rows, layout.decimal)
    if layout.promised_rows not in (None, len(rows)):
        raise InputError(
            f"{name} has {len(rows):,} vectors, but its first line promises "
            f"{layout.promised_rows:,}. If it was cut on purpose, give --skip-rows 1."
        )
    if len(rows):
        _refuse_swallowed_rows(sheet, layout)
        _refuse_totals(sheet)
    return sheet


def _parse(
    name: str, blocks: Iterable[bytes], layout: Layout
) -> tuple[list[pa.ChunkedArray], NDArray[np.intp]]:
    """Return the filled rows below the header as columns of text, and their (rows,) numbers."""
    delimiter = delimiter_for(layout.separator)
    passed_over: list[int] = []
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_other_width(row: pyarrow.csv.InvalidRow) -> str:
        if row.number <= layout.title_rows or not row.text.replace(delimiter, "").strip():
            passed_over.append(row.number)
            return "skip"
        ragged.append(row)
        return "error"

    text, lines = _gather(name, blocks)
    pa.default_memory_pool().release_unused()  # What the text outgrew.
    limits.CELLS.check(lines * layout.width, name)
    names = [str(index) for index in range(layout.width)]
    try:
        columns = pyarrow.csv.read_csv(
            text,
            # On one thread Arrow knows row numbers, and no other thread holds the Python handler.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                quote_char=False if layout.promised_rows else '"',
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_other_width,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ).columns
    except pa.ArrowInvalid:
        if not ragged:
            raise
        raise InputError(
            f"{name}, row {ragged[0].number}: {ragged[0].actual_columns} fields, where "
            f"most rows have {layout.width} (read as {layout.describe()}). Look for a missing "
            "cell, a stray separator or quote, or a footer; --separator and --skip-rows "
            "change the reading."
        ) from None
    del text
    pa.default_memory_pool().release_unused()

    kept = np.zeros(len(columns[0]), dtype=bool)
    for index in range(len(columns)):  # One at a time, so that the table is never held twice.
        columns[index] = trimmed(columns[index])
        kept |= columns[index].is_valid().to_numpy()
    rows = np.delete(np.arange(len(kept) + len(passed_over)), np.array(passed_over, int) - 1) + 1
    if not kept.all():
        rows, mask = rows[kept], pa.array(kept)
        for index in range(len(columns)):
            columns[index] = columns[index].filter(mask)
    above = int(np.searchsorted(rows, layout.title_rows + bool(layout.names), side="right"))
    return [cells.slice(above) for cells in columns], rows[above:]


def _refuse_swallowed_rows(sheet: Sheet, layout: Layout) -> None:
    """A quote that is never closed makes one cell of the rows after it, and Arrow accepts that."""
    separator = f"\\x{ord(delimiter_for(layout.separator)):02x}"
    whole_row = rf"[\r\n]([^\r\n{separator}]*{separator}){{{min(layout.width - 1, 100)}}}"
    for column in sheet.columns:
        if not (column.is_numeric or column.is_vector):
            swallowed = pc.fill_null(pc.match_substring_regex(column.cells, whole_row), False)
            column.refuse(swallowed.to_numpy(), "runs on into the next rows; close its quote")


def _refuse_totals(sheet: Sheet) -> None:
    for column in sheet.columns:
        last = column.cells[-1].as_py()
        if last and _TOTAL.fullmatch(last):
            same = pc.fill_null(pc.equal(column.cells, last), False).to_numpy()
            if same.sum() == 1:
                column.refuse(same, "marks a row of totals, which is not data; delete the row")

"""Which columns say who made an item, and what items and creators are called."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cext3.errors import InputError
from cext3.readers import ids, roles
from cext3.readers.column import Column, Labels, is_gap
from cext3.readers.options import ReadingOptions
from cext3.readers.reader import read_sheet
from cext3.readers.sheet import Sheet
from cext3.readers.source import Source

_CREATORS = ("creator", "artist", "uploader", "streamer", "seller")
_PERHAPS_CREATORS = ("author", "authors", "channel", "publisher", "producer", "director", "owner")
"""In a log, an author may be the reviewer, and a channel the device."""
_CREATOR_KEYS = ids.with_ids(*_CREATORS, *_PERHAPS_CREATORS)


class Named(NamedTuple):
    """Items or creators."""

    ids: list[str]
    names: list[str]
    """What people call each: its id, unless a column gives a name."""

    def only(self, chosen: Sequence[int] | np.ndarray) -> "Named":
        return Named([self.ids[k] for k in chosen], [self.names[k] for k in chosen])


class ItemsTable(NamedTuple):
    item_names: list[str]
    """For each of the log's items."""
    creator_of_item: np.ndarray | None
    """(items,) index into `creators`, or -1."""
    creators: Named | None
    sheet: Sheet


def _noun(column: Column) -> str:
    has_suffix = roles.named_as_id(column) or column.words[-1:] == ["name"]
    return "".join(column.words[:-1] if has_suffix else column.words)


def names_creators(column: Column) -> bool:
    return column.key in _CREATOR_KEYS


def find_creator(sheet: Sheet, items: Labels) -> Column | None:
    """Return a log's column of creators: the user's choice, or one whose name says so."""
    item = sheet.roles["item"][0]
    if sheet.column("creator") is None and not names_creators(item):
        found = (
            column
            for column in ids.all_by_name(sheet, _CREATOR_KEYS)
            if _noun(column) in _CREATORS or _is_one_for_each_item(column, items)
        )
        sheet.assign("creator", filter(None, [next(found, None)]))
    return sheet.column("creator")


def _is_one_for_each_item(column: Column, items: Labels) -> bool:
    codes = column.labels(gaps=True).codes
    of_item = np.empty(len(items.names), np.intp)
    of_item[items.codes] = codes
    items_repeat = len(codes) > 2 * len(of_item)
    return items_repeat and np.mean(of_item[items.codes] == codes) > 0.95


def read_creators(column: Column) -> Labels:
    """Return each row's creator, or -1 where the cell is blank or says that it is missing."""
    return ids.read_ids(column, "creator", gaps=True)


def with_names(sheet: Sheet, role: str, labels: Labels, also: Sequence[str] = ()) -> Named:
    """Return the ids in the column of `role`, with names from one such as `artist_name`."""
    noun = _noun(sheet.roles[role][0])
    keys = [f"{noun}name", f"{noun}title", noun] if noun else []
    names = list(labels.names)
    if column := sheet.recognise(f"{role} name", [*keys, *also]):
        texts, known = column.labels(gaps=True), labels.codes >= 0
        # The last in the alphabet, so that the order of the rows does not matter.
        chosen = np.full(len(names), -1)
        np.maximum.at(chosen, labels.codes[known], texts.codes[known])
        for code in np.flatnonzero(chosen >= 0):
            if not is_gap(text := texts.names[chosen[code]]):
                names[code] = text
    return Named(labels.names, names)


def read_items_table(
    source: Source, log_item: Column, items: Named, wanted: str | None, options: ReadingOptions
) -> ItemsTable:
    """Look the log's `items` up in a table that gives their creators, their names or both."""
    sheet = read_sheet(source, ReadingOptions(encoding=options.encoding, decimal=options.decimal))
    sheet.choose("creator", wanted, "--creator-column")
    if not sheet.has_names:
        sheet.assign("item", sheet.free[:1])
        sheet.assign("creator", sheet.free[:1] if len(sheet.columns) == 2 else [])
    keys = (log_item.key, *ids.ITEM_KEYS_WITHOUT_CREATORS, "id")
    if (item := sheet.recognise("item", [key for key in keys if key])) is None:
        raise InputError(
            f"{sheet.file} has no column of items' ids. Name it as the log does, "
            f"{log_item.heading or 'item_id'!r}. {sheet.contents()}"
        )
    listed = ids.read_ids(item, "item")
    code_of = {name: code for code, name in enumerate(listed.names)}
    places = np.array([code_of.get(name, -1) for name in items.ids])
    if np.mean(places < 0) > 0.9:
        raise InputError(
            f"{sheet.file}, column {item.name!r}, lacks nearly all of the log's items, such as "
            f"{items.ids[int(places.argmin())]!r}. Give both files the same ids."
        )
    titles = with_names(sheet, "item", listed, ("title", "name")).names
    names = [titles[at] if at >= 0 else name for at, name in zip(places, items.names, strict=True)]
    if sheet.column("creator") is None and not names_creators(item):
        sheet.assign("creator", ids.all_by_name(sheet, _CREATOR_KEYS)[:1])
    if (column := sheet.column("creator")) is None:
        if not sheet.column("item name"):
            raise InputError(
                f"{sheet.file} gives neither creators nor names of items. Name its creators with "
                f"--creator-column. {sheet.contents()}"
            )
        return ItemsTable(names, None, None, sheet)
    creators = read_creators(column)
    of_item = np.full(len(listed.names) + 1, -1)  # The last stands for an item that is not listed.
    np.maximum.at(of_item, listed.codes, creators.codes)
    column.refuse(
        (of_item[listed.codes] != creators.codes) & (creators.codes >= 0),
        "differs from another row of the same item; give each item one creator",
    )
    return ItemsTable(names, of_item[places], with_names(sheet, "creator", creators), sheet)


def name_placed_creators(sheet: Sheet) -> Named:
    """Return the ids in a table of creators' positions, or else their numbers from 1."""
    candidates = ids.all_by_name(sheet, (*_CREATOR_KEYS, *ids.ITEM_KEYS_WITHOUT_CREATORS))
    candidates += [c for c in sheet.free if c.key in ("id", "name") or not sheet.has_names]
    for column in filter(ids.could_be_ids, candidates):
        labels = column.labels(gaps=True)
        if len(labels.names) == len(sheet):
            sheet.assign("creator", [column])
            return with_names(sheet, "creator", labels, ("name", "title")).only(labels.codes)
    numbers = [f"creator {number}" for number in range(1, len(sheet) + 1)]
    return Named(numbers, numbers)

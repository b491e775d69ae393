"""Which columns identify users and items. A name is believed only if the values bear it out."""

import re
from collections.abc import Sequence

import numpy as np

from cext3.errors import InputError
from cext3.readers import roles
from cext3.readers.column import Column, Labels
from cext3.readers.sheet import Sheet


def with_ids(*nouns: str) -> tuple[str, ...]:
    return tuple(noun + suffix for suffix in ("id", "", "name", "idx") for noun in nouns)


_USER_KEYS = (
    *with_ids("user", "customer", "member", "viewer", "visitor", "account"),
    "uid",
    *with_ids("listener", "reader", "reviewer", "player", "subscriber", "buyer", "person"),
)
ITEM_KEYS_WITHOUT_CREATORS = (
    *with_ids("item", "movie", "product", "video", "post", "song", "track", "book", "article"),
    *("iid", "asin", "isbn", "sku"),
    *with_ids("content", "album", "game"),
)
_ITEM_KEYS = (
    *ITEM_KEYS_WITHOUT_CREATORS,
    *with_ids("artist", "creator", "channel", "uploader", "streamer", "seller", "author"),
)
_CODES = {"uid", "asin", "isbn", "sku"}
_NEITHER = {
    *("date", "day", "time", "hour", "session", "segment", "cluster", "group", "cohort"),
    *("tag", "genre", "category", "type", "country", "device"),
}
_FEWEST_ITEMS = 11
"""Fewer values may be a scale of ratings or a kind of event."""
_MOST_CATEGORIES = 20
"""Text that repeats, with more values than this, may be ids."""
_MISSING = {"NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "\\N", "undefined"}
_NOBODY = {*map(str.lower, _MISSING), "-", "?", "-1", "unknown", "anonymous", "guest", "(not set)"}
_NAME_BOTH = "If each row is an interaction, name --user-column and --item-column."


def could_be_ids(column: Column) -> bool:
    if column.is_empty or column.is_date or column.is_vector or column.is_nested:
        return False
    return not roles.has_fractions(column)


def holds_categories(column: Column) -> bool:
    """Whether this is text with a few values that repeat."""
    most = min(_MOST_CATEGORIES, len(column.rows) // 2)
    return not column.is_numeric and could_be_ids(column) and column.distinct <= most


def read_ids(column: Column, role: str, *, gaps: bool = False) -> Labels:
    """Return a column of ids, unless distinct ones have been rounded or replaced into one.

    If `gaps` are allowed, a missing id has the code -1.
    """
    ids = column.labels(gaps=gaps)
    rounded = np.array([*map(_is_rounded, ids.names), False])
    column.refuse(rounded[ids.codes], "is an id that a spreadsheet has rounded; export it as text")
    if role == "user":
        missing = np.array([name.lower() in _NOBODY for name in ids.names])
    else:  # Songs and bands have odd names, so only what programs write counts.
        missing = np.array([name in _MISSING for name in ids.names], bool)
    if gaps:
        ids.codes[np.append(missing, False)[ids.codes]] = -1
        return ids
    column.refuse(missing[ids.codes], f"stands for a missing {role}; delete such rows")
    return ids


def _is_rounded(name: str) -> bool:
    """Spreadsheets shorten ids to `1.23E+11`, and a float loses digits from 2**53 on."""
    found = re.fullmatch(r"\d([.,]\d+)?([Ee])\+(\d+)", name)
    return found is not None and (found[2] == "E" or int(found[3]) > 15)


def _by_name(sheet: Sheet, role: str, keys: Sequence[str]) -> Column | None:
    """Return the user's choice, or else the best match of `keys`."""
    return sheet.column(role) or next(iter(all_by_name(sheet, keys)), None)


def all_by_name(sheet: Sheet, keys: Sequence[str]) -> list[Column]:
    """Return the columns of ids named as `keys`, and then one with a prefix: `anon_user_id`."""
    exact = sorted((c for c in sheet.free if c.key in keys), key=lambda c: keys.index(c.key))
    prefixed = [
        column
        for column in sheet.free
        if (roles.named_as_id(column) and "".join(column.words[-2:-1]) in keys)
        or set(column.words[-1:]) & set(keys) & _CODES
    ]
    return list(filter(could_be_ids, exact + (prefixed if len(prefixed) == 1 else [])))


def find_interaction_ids(sheet: Sheet) -> tuple[Column | None, Column | None]:
    """Return the columns of the users and the items, were the rows interactions."""
    if not sheet.has_names:
        return _by_position(sheet)
    user, item = _by_name(sheet, "user", _USER_KEYS), _by_name(sheet, "item", _ITEM_KEYS)
    known = user or item
    if known is None or (user and item):
        return user, item
    # One role is known by name. The other goes to the only id that is related to it as items are.
    partners = [
        column
        for column in sheet.free
        if column is not known
        and roles.named_as_id(column)
        and column.key not in (*_USER_KEYS, *_ITEM_KEYS)
        and not _NEITHER.intersection(column.words)
        and could_be_ids(column)
        and _many_to_many(known, column)
    ]
    partner = partners[0] if len(partners) == 1 else None
    return user or partner, item or partner


def _by_position(sheet: Sheet) -> tuple[Column | None, Column | None]:
    """Without names, a table of two to four columns starts with the user and then the item."""
    user, item = sheet.column("user"), sheet.column("item")
    free = [column for column in sheet.free if not column.is_date]
    if len(sheet.free) + bool(user) + bool(item) > 4 and not (user or item):
        return None, None

    def take() -> Column | None:
        column = free.pop(0) if free else None
        if column is None or not could_be_ids(column) or roles.holds_times(column):
            return None
        # Hashed ids may be negative, but small negative numbers are quantised coordinates.
        values = column.sample_numbers
        return None if column.is_numeric and ((values > -1e6) & (values < -1)).any() else column

    user = user or take()
    if item is None and (item := take()) and item.is_numeric:
        values = np.nan_to_num(item.numbers(gaps=True))
        item = item if values.max() >= _FEWEST_ITEMS else None
    return user, item


def _many_to_many(known: Column, other: Column) -> bool:
    first, second = known.labels(gaps=True), other.labels(gaps=True)
    pairs = len(np.unique(first.codes * (len(second.names) + 1) + second.codes))
    most = max(len(first.names), len(second.names))
    return len(second.names) >= _FEWEST_ITEMS and pairs > 1.1 * most


def assign_user_of_embeddings(sheet: Sheet) -> None:
    """Find the id of a table with one row a user, and refuse it if it repeats."""
    if sheet.column("user") is None:
        sheet.assign("user", filter(None, [_find_user(sheet)]))
    if column := sheet.column("user"):
        codes = read_ids(column, "user").codes if sheet.has_names else column.labels().codes
        repeated = np.ones(len(codes), dtype=bool)
        repeated[np.unique(codes, return_index=True)[1]] = False
        column.refuse(
            repeated,
            "is a user listed before; give each user one row or, if the rows are interactions, "
            "name --user-column and --item-column",
        )


def _find_user(sheet: Sheet) -> Column | None:
    if sheet.has_names:
        found = _by_name(sheet, "user", _USER_KEYS)
        return found or next((c for c in sheet.free if c.key == "id" and could_be_ids(c)), None)
    # Text, or whole numbers ahead of fractions, as in word2vec's format.
    leads_fractions = any(map(roles.has_fractions, sheet.free[1:3]))
    for column in sheet.free:
        leads = column.position == 1 and leads_fractions
        is_id = (leads or not column.is_numeric) and could_be_ids(column)
        if is_id and 2 * column.distinct > len(sheet):
            return column
    return None


def refuse_rows_that_are_not_users(sheet: Sheet, clear_embedding: bool) -> None:
    """Unless a column names each row's user, stop at signs of items or of interactions."""
    user = sheet.column("user")
    if user and sheet.has_names and user.key != "id":
        return
    candidates = [column for column in sheet.free if not roles.holds_times(column)]
    ids = [c for c in candidates if could_be_ids(c) and (roles.named_as_id(c) or not c.is_numeric)]
    unique = [column for column in ids if column.distinct == len(sheet)]
    if user is None and (item := _by_name(sheet, "item", _ITEM_KEYS)) in unique:
        raise InputError(
            f"{sheet.file} has one row for each {item.name!r}, so it lists items or creators "
            "rather than users. If these are the users, name them with --user-column."
        )
    if clear_embedding and (user or any(map(roles.named_as_id, unique))):
        return
    for column in ids:
        is_id = roles.named_as_id(column) or column.distinct > _MOST_CATEGORIES
        if is_id and column not in unique:
            raise InputError(
                f"{sheet.file}: {column.name!r} repeats, so the rows may not be one to a user. "
                f"{_NAME_BOTH} Otherwise make it the --segment-column, or --ignore it. "
                f"{sheet.contents()}"
            )

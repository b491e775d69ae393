"""A table of interactions: who met which item, and how strongly."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cext3.errors import InputError
from cext3.readers import roles
from cext3.readers.column import Column, Labels
from cext3.readers.ids import find_interaction_ids, read_ids
from cext3.readers.sheet import Sheet, listing
from cext3.readers.user_options import UserColumns

_OPINIONS = ("rating", "ratings", "stars", "rate", "overall")
_AMOUNTS = (
    *("plays", "playcount", "watchtime", "watchratio", "count", "clicks", "views", "click"),
    *("clicked", "listens", "playtime", "hours", "minutes", "quantity"),
)
_STRENGTHS = (*_OPINIONS, "score", *_AMOUNTS, "value", "weight", "label")
_TOP_RATING = 10


class Interactions(NamedTuple):
    users: Labels
    items: Labels
    strengths: NDArray[np.float64]
    """(rows,) to be summed by user and item. A rating that was replaced is 0."""
    are_ratings: bool
    """Whether strengths are opinions, rather than amounts such as plays."""


def read_interactions(sheet: Sheet, options: UserColumns) -> Interactions:
    # Here a bare `group` or `weight` may describe the item or the row rather than the user.
    sheet.recognise("segment", ("usersegment", "segment", "usergroup", "cohort"))
    sheet.recognise("weight", ("userweight",))
    for role, column in zip(("user", "item"), find_interaction_ids(sheet), strict=True):
        if column and not sheet.column(role):
            sheet.assign(role, [column])
    if not sheet.column("item"):
        sheet.assign("item", sheet.roles.get("creator", []))
    users = read_ids(sheet.require("user", "--user-column"), "user")
    items = read_ids(sheet.require("item", "--item-column"), "item")
    column = sheet.column("rating") or _find_strength(sheet, items)
    if column is None:
        sheet.notes.append("No rating was found, so all rows count alike (see --rating-column).")
        strengths = np.ones(len(sheet))
    else:
        strengths = _values(column)
    pairs = users.codes * len(items.names) + items.codes
    repeats = len(pairs) - 1 - np.count_nonzero(np.diff(np.sort(pairs)))
    opinions = column is not None and _holds_opinions(column, strengths)
    are_ratings = (options.repeats or ("latest" if opinions else "sum")) == "latest"
    if repeats:
        rule = "they add up"
        if are_ratings:
            strengths, rule = _keep_latest(sheet, pairs, strengths, options)
        sheet.notes.append(f"{repeats:,} rows repeat a user and an item; {rule} (--repeats).")
    return Interactions(users, items, strengths, opinions and are_ratings)


def _values(column: Column) -> NDArray[np.float64]:
    is_switch = {cell.lower() for cell in column.sample} <= {"true", "false", "yes", "no"}
    return column.switches().astype(float) if is_switch else column.numbers()


def _find_strength(sheet: Sheet, items: Labels) -> Column | None:
    if not sheet.has_names:
        return _strength_by_position(sheet)
    exact = [c for key in _STRENGTHS for c in sheet.free if c.key == key]
    # Such as `listen_count` or `book_rating`.
    ending = [c for c in sheet.free if c not in exact and set(c.words[-1:]) & set(_STRENGTHS)]
    for columns in (*([column] for column in exact), ending):
        usable = [c for c in columns if _is_strength(sheet, c, items)]
        if len(usable) > 1:
            raise InputError(
                f"{sheet.file}: any of {listing([c.name for c in usable])} could be the strength "
                "of an interaction. Name one with --rating-column, or --ignore them."
            )
        if usable:
            sheet.assign("rating", usable)
            return usable[0]
    return None


def _is_strength(sheet: Sheet, column: Column, items: Labels) -> bool:
    is_switch = not column.is_empty and column.sample[0].lower() in ("true", "false")
    if not (column.is_numeric or is_switch):
        return False
    values = _values(column) if is_switch else np.nan_to_num(column.numbers(gaps=True))
    if roles.is_clock(values) or (len(values) > 10 and roles.is_serial(values)):
        raise InputError(
            f"{sheet.file}: {column.name!r} holds what look like times or ids, not ratings. "
            "Confirm it with --rating-column, or leave it out with --ignore."
        )
    of_item = np.empty(len(items.names))
    of_item[items.codes] = values
    if np.ptp(values) and len(values) > 2 * len(of_item) and (of_item[items.codes] == values).all():
        sheet.notes.append(f"{column.name} describes the item alone, so it is no rating.")
        return False
    return True


def _strength_by_position(sheet: Sheet) -> Column | None:
    for column in (column for column in sheet.free if column.is_numeric):
        values = column.numbers()
        if roles.is_clock(values) or (len(values) > 10 and roles.is_serial(values)):
            sheet.notes.append(f"{column.name} looks like times or ids, so it is no rating.")
        elif roles.is_whole(values) and values.max() > 100:
            raise InputError(
                f"{sheet.file} has no header, and {column.name} could be a rating, an id or a "
                f"time. Give --rating-column {column.position} or --ignore {column.position}."
            )
        else:
            sheet.assign("rating", [column])
            return column
    return None


def _holds_opinions(column: Column, values: NDArray[np.float64]) -> bool:
    """Tell ratings, of which a new one replaces the old, from amounts, which add up."""
    names = {column.key, *column.words}
    if names.intersection(_OPINIONS):
        return True
    on_a_scale = roles.is_whole(2 * values) and 1 < np.abs(values).max() <= _TOP_RATING
    return not names.intersection(_AMOUNTS) and (on_a_scale or column.key == "score")


def _keep_latest(
    sheet: Sheet, pairs: NDArray[np.intp], strengths: NDArray[np.float64], options: UserColumns
) -> tuple[NDArray[np.float64], str]:
    """Return strengths in which only each pair's latest row counts, and the rule in words."""
    order = np.argsort(pairs, kind="stable")
    as_next = np.diff(pairs[order]) == 0
    rows = order[np.append(as_next, False) | np.append(False, as_next)]  # Of repeated pairs.
    is_replaced = np.diff(pairs[rows]) == 0
    rule = "each counts once"
    if np.diff(strengths[rows])[is_replaced].any():
        rule = "with no time to go by, the last in the file counts"
        if time := _find_time(sheet):
            rows = rows[np.lexsort((time.times(options.time_format)[rows], pairs[rows]))]
            rule = f"the latest by {time.name} counts"
    latest = strengths.copy()
    latest[rows[:-1][is_replaced]] = 0
    return latest, rule


def _find_time(sheet: Sheet) -> Column | None:
    if sheet.column("time") is None:
        candidates = [
            column
            for column in sheet.free
            if not roles.named_as_id(column)
            and (roles.holds_times(column) or roles.named_as_time(column))
        ]
        candidates = [column for column in candidates if column.key == "timestamp"] or candidates
        if len(candidates) > 1:
            raise InputError(
                f"{sheet.file}: some ratings were changed, and {candidates[0].name!r} and "
                f"{candidates[1].name!r} both hold times. Name the rating's with --time-column."
            )
        sheet.assign("time", candidates)
    return sheet.column("time")

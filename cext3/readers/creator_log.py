"""A table of interactions, read as who engaged with which creator. Users' ids go no further."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cext3.errors import InputError
from cext3.readers import creator_columns, limits
from cext3.readers.column import Labels
from cext3.readers.creator_columns import Named
from cext3.readers.interactions import Interactions, read_interactions
from cext3.readers.sheet import Sheet
from cext3.readers.user_options import PlatformOptions
from cext3.readers.user_table import read_user_traits


@dataclass(frozen=True)
class CreatorLog:
    """Creators come in order of how many users they have, the most first."""

    engagement: csr_array
    """(m, n): plays and the like added up, or the number of ratings."""
    liked: csr_array
    """(m, n): the part of `engagement` that shows a taste, which a low rating does not."""
    creators: Named
    liked_items: csr_array
    """(m, items): whether each is liked."""
    item_names: list[str]
    segments: Labels | None
    mass: NDArray[np.float64] | None
    reading: dict[str, Any]


@dataclass(frozen=True)
class LogRows:
    """The rows that show engagement, as numbers. The table's text can go before they are summed."""

    file: str
    users: NDArray[np.int32]
    items: NDArray[np.int32]
    creators: NDArray[np.int32]
    amounts: NDArray[np.float64]
    liked: NDArray[np.bool_]
    item_names: list[str]
    creator_names: Named
    traits: tuple[Labels | None, NDArray[np.float64] | None]
    reading: dict[str, Any]

    def summed(self) -> CreatorLog:
        reading, count = self.reading, len(self.creator_names.ids)
        engagement = self._by_user(self.creators, count, slice(None))
        audiences = np.bincount(engagement.indices, minlength=count)
        order = np.argsort(-audiences, kind="stable")[: np.count_nonzero(audiences)]
        if min(reading["users"], len(order)) < 2:
            raise InputError("Interactions need two users, two creators and a rating above zero.")
        if reading["creators_are"] != "items":
            limits.CREATORS.check(len(order), self.file)
        elif len(order) > limits.CREATORS.most:
            order = order[: limits.CREATORS.most]
            note = f"Only the {len(order):,} most used items stand for creators."
            reading = reading | {"notes": [*reading["notes"], note]}
        liked = engagement = engagement[:, order].sorted_indices()
        if not self.liked.all():
            liked = self._by_user(self.creators, count, self.liked)[:, order].sorted_indices()
        items = self._by_user(self.items, len(self.item_names), self.liked).astype(bool)
        named = self.creator_names.only(order), items, self.item_names
        return CreatorLog(
            engagement, liked, *named, *self.traits, reading | {"n_creators": len(order)}
        )

    def _by_user(
        self, columns: NDArray[np.int32], width: int, rows: slice | NDArray[np.bool_]
    ) -> csr_array:
        """Repeats add up."""
        cells = self.amounts[rows], (self.users[rows], columns[rows])
        return csr_array(cells, shape=(self.reading["users"], width))


def read_log_rows(sheet: Sheet, options: PlatformOptions) -> LogRows:
    rows = read_interactions(sheet, options)
    items = creator_columns.with_names(sheet, "item", rows.items, ("title",))
    item_names, codes, creators, about_creators = _creators_of_rows(sheet, rows, items, options)
    engaged = rows.strengths > 0
    if unknown := np.count_nonzero(engaged & (codes < 0)):
        sheet.notes.append(f"{unknown:,} rows were left out: their creator is not known.")
    engaged &= codes >= 0
    strengths = rows.strengths[engaged]
    liked = strengths >= _lowest_liked(sheet, rows, strengths)

    kept = np.bincount(rows.users.codes[engaged], minlength=len(rows.users.names)) > 0
    if kept.any() and not kept.all():
        sheet.notes.append(
            f"{np.count_nonzero(~kept):,} users were left out: their ratings are all 0 or less, "
            "or of items whose creator is not known."
        )
    traits = read_user_traits(sheet, rows.users.codes, kept)
    reading = {"kind": "interactions", **sheet.describe(), **about_creators}
    return LogRows(
        sheet.file,
        (np.cumsum(kept, dtype=np.int32) - 1)[rows.users.codes[engaged]],
        rows.items.codes[engaged].astype(np.int32),
        codes[engaged].astype(np.int32),
        np.ones(len(strengths)) if rows.are_ratings else strengths,
        liked,
        item_names,
        creators,
        traits,
        reading | {"users": int(kept.sum()), "items": len(item_names)},
    )


def _creators_of_rows(
    sheet: Sheet, rows: Interactions, items: Named, options: PlatformOptions
) -> tuple[list[str], NDArray[np.intp], Named, dict[str, Any]]:
    """Return the items' names, each row's creator, the creators, and where those came from."""
    item, about = sheet.roles["item"][0], {}
    if options.items is not None:
        wanted = None if sheet.column("creator") else options.creator_column
        table = creator_columns.read_items_table(options.items, item, items, wanted, options)
        items, about = Named(items.ids, table.item_names), {"items_table": table.sheet.describe()}
        if table.creators and table.creator_of_item is not None and not sheet.column("creator"):
            codes = table.creator_of_item[rows.items.codes]
            return items.names, codes, table.creators, about | {"creators_are": "items table"}
    column = creator_columns.find_creator(sheet, rows.items)
    if column is None or column is item:
        are_creators = column is item or creator_columns.names_creators(item)
        source = "column" if are_creators else "items"
        return items.names, rows.items.codes, items, about | {"creators_are": source}
    labels = creator_columns.read_creators(column)
    creators = creator_columns.with_names(sheet, "creator", labels)
    return items.names, labels.codes, creators, about | {"creators_are": "column"}


def _lowest_liked(sheet: Sheet, rows: Interactions, ratings: NDArray[np.float64]) -> float:
    """Return the middle of the scale of ratings, or their median if most lie below that."""
    if not (rows.are_ratings and len(ratings)):
        return 0.0
    middle = (rows.strengths[rows.strengths != 0].min() + ratings.max()) / 2
    lowest = float(min(middle, np.median(ratings)))
    if low := np.count_nonzero(ratings < lowest):
        sheet.notes.append(
            f"{low:,} ratings below {lowest:g} count as engagement, but not as a sign of taste."
        )
    return lowest

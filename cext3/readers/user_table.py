"""A table of embeddings or of interactions, read as one row per user. Ids go no further."""

import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cext3.errors import InputError
from cext3.readers import ids, limits, roles
from cext3.readers.column import Column, Labels, natural_order
from cext3.readers.coordinates import named_embeddings, read_coordinates, refuse_outliers
from cext3.readers.creator_columns import Named, name_placed_creators
from cext3.readers.embedding import embed
from cext3.readers.interactions import read_interactions
from cext3.readers.options import ReadingOptions
from cext3.readers.reader import read_sheet
from cext3.readers.sheet import Sheet, listing
from cext3.readers.source import Source
from cext3.readers.user_options import UserColumns, UserOptions

_SEGMENT_KEYS = ids.with_ids("segment", "usersegment", "group", "usergroup", "cluster", "cohort")
_WEIGHT_KEYS = ("userweight", "weight", "sampleweight", "weights", "mass")


@dataclass(frozen=True)
class UserTable:
    positions: NDArray[np.float64]
    """(m, d) in the file's units."""
    segments: Labels | None
    mass: NDArray[np.float64] | None
    """(m,) positive."""
    creators: NDArray[np.float64] | None
    """(n, d) in the file's units."""
    creator_names: Named | None
    reading: dict[str, Any]
    """How the file was read."""


def assign_named_columns(sheet: Sheet, options: UserColumns) -> None:
    sheet.choose("user", options.user_column, "--user-column")
    sheet.choose("item", options.item_column, "--item-column")
    sheet.choose("rating", options.rating_column, "--rating-column")
    sheet.choose("time", options.time_column, "--time-column")
    sheet.choose("segment", options.segment_column, "--segment-column")
    sheet.choose("weight", options.weight_column, "--weight-column")
    sheet.choose("coordinates", options.coordinates, "--coordinates")


def open_users(
    source: Source, creators_source: Source | None, options: UserColumns, creator: str | None = None
) -> tuple[Sheet, str]:
    """Return a table with the columns that the user named, and which kind of table it is."""
    sheet = read_sheet(source, options)
    assign_named_columns(sheet, options)
    sheet.choose("creator", creator, "--creator-column")
    kind = options.kind or _guess_kind(sheet)
    foreign = ("item", "creator", "rating", "time") if kind == "embeddings" else ("coordinates",)
    for role in filter(sheet.column, foreign):
        raise InputError(f"{sheet.file} is read as {kind}, which have no {role}; see --kind.")
    if kind == "interactions" and creators_source is not None:
        raise InputError(
            f"{sheet.file} holds interactions, which are embedded afresh, so the positions in "
            f"{creators_source.name} would lie in another space. Give the users' embeddings or, "
            "if that file says who made each item, give it as --items."
        )
    return sheet, kind


def read_user_table(
    source: Source, creators_source: Source | None, options: UserOptions
) -> UserTable:
    """Read embeddings, or embed interactions by a truncated SVD."""
    sheet, kind = open_users(source, creators_source, options)
    if kind == "embeddings":
        return read_embeddings(sheet, creators_source, options)
    interactions = read_interactions(sheet, options)
    sheet.notes.append(
        f"Users were embedded by a truncated SVD of their interactions with "
        f"{len(interactions.items.names):,} items (see --dimensions)."
    )
    positions = embed(interactions, options.dimensions)
    kept = _have_tastes(sheet, positions, kind)
    traits = read_user_traits(sheet, interactions.users.codes, kept)
    return UserTable(positions[kept], *traits, None, None, {"kind": kind, **sheet.describe()})


def read_embeddings(
    sheet: Sheet, creators_source: Source | None, options: UserColumns
) -> UserTable:
    positions = _positions(sheet)
    kept = _have_tastes(sheet, positions, "embeddings")
    traits = read_user_traits(sheet, np.arange(len(sheet)), kept)
    if not kept.all():
        positions = positions[kept]
    if options.scale is None:
        refuse_outliers(sheet, positions, kept)
    reading = {"kind": "embeddings", **sheet.describe()}
    if creators_source is None:
        return UserTable(positions, *traits, None, None, reading)
    creators, names, reading["creators"] = _read_creators(
        creators_source, sheet, positions, options
    )
    return UserTable(positions, *traits, creators, names, reading)


def read_user_traits(
    sheet: Sheet, owners: NDArray[np.intp], kept: NDArray[np.bool_]
) -> tuple[Labels | None, NDArray[np.float64] | None]:
    """Return the segments and weights of the (m,) `kept` users. `owners` is each row's user."""
    segments = mass = None
    if column := sheet.column("segment"):
        codes, names = _read_segments(sheet, column, len(kept))
        present, codes = np.unique(_per_user(column, codes, owners)[kept], return_inverse=True)
        segments = Labels(codes, [names[code] for code in present])
    if column := sheet.column("weight"):
        weights = column.amounts()
        negligible = (weights <= 1e-12 * weights.max()) & kept[owners]
        column.refuse(negligible, "gives a user no weight; delete the row instead")
        mass = _per_user(column, weights, owners)[kept]
    return segments, mass


def _guess_kind(sheet: Sheet) -> str:
    if sheet.column("coordinates"):
        return "embeddings"
    if any(map(sheet.column, ("item", "creator", "rating"))):
        return "interactions"
    user, item = ids.find_interaction_ids(sheet)
    # Users who never come back have a favourite item, not a history.
    return "interactions" if user and item and user.distinct < len(sheet) else "embeddings"


def _positions(sheet: Sheet) -> NDArray[np.float64]:
    ids.assign_user_of_embeddings(sheet)
    sheet.recognise("segment", _SEGMENT_KEYS)
    sheet.recognise("weight", _WEIGHT_KEYS)
    if not (sheet.has_names or sheet.column("segment")):
        sheet.assign("segment", [c for c in sheet.free if ids.holds_categories(c)][:1])
    if not sheet.column("coordinates"):
        ids.refuse_rows_that_are_not_users(sheet, bool(named_embeddings(sheet)))
    return read_coordinates(sheet)


def _have_tastes(sheet: Sheet, positions: NDArray[np.float64], kind: str) -> NDArray[np.bool_]:
    """Return (m,) who stays. A vector of zeros stands for a user of whom nothing is known."""
    known = np.asarray(positions.any(axis=1))
    # On a plane or a grid, the origin is a place like any other.
    on_grid = positions.shape[1] < 3 or roles.is_whole(positions[np.flatnonzero(known)[:1_000]])
    if known.all() or not known.any() or (kind == "embeddings" and on_grid):
        return np.ones(len(positions), dtype=bool)
    why = "their coordinates are all 0"
    if kind == "interactions":
        why = "their ratings are all 0, or of items that place nobody else"
    sheet.notes.append(f"{np.count_nonzero(~known):,} users were left out: {why}.")
    return known


def _per_user(column: Column, values: NDArray[Any], owners: NDArray[np.intp]) -> NDArray[Any]:
    first = values[np.unique(owners, return_index=True)[1]]
    column.refuse(values != first[owners], "differs from an earlier row of the same user")
    return first


def _read_segments(sheet: Sheet, column: Column, n_users: int) -> Labels:
    """Return each row's segment, taking `Sport`, `sport` and `Sport.` for one."""
    codes, names = column.labels()
    limits.SEGMENTS.check(len(names), f"{sheet.file}, column {column.name!r},")
    if len(names) == n_users > 2:
        raise InputError(
            f"{sheet.file}: {column.name!r} differs for every user, so it holds ids rather than "
            "segments, and results would disclose them. Leave it out with --ignore."
        )
    keys = [unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in names]
    commonest: dict[str, str] = {}
    for code in np.argsort(-np.bincount(codes), kind="stable"):
        if (usual := commonest.setdefault(keys[code], names[code])) != names[code]:
            sheet.notes.append(f"The segment {names[code]!r} was read as {usual!r}.")
    merged = sorted(commonest.values(), key=natural_order)
    return Labels(np.array([merged.index(commonest[key]) for key in keys])[codes], merged)


def _read_creators(
    source: Source, users: Sheet, positions: NDArray[np.float64], options: UserColumns
) -> tuple[NDArray[np.float64], Named, dict[str, Any]]:
    sheet = read_sheet(source, ReadingOptions(encoding=options.encoding, decimal=options.decimal))
    limits.CREATORS.check(len(sheet), sheet.file)
    wanted = [column.key for column in users.roles["coordinates"]]
    same_names = [column for column in sheet.columns if column.key and column.key in wanted]
    if len(same_names) == len(wanted):
        sheet.assign("coordinates", same_names)
    creators = read_coordinates(sheet)
    if creators.shape[1] != positions.shape[1]:
        found = listing([column.name for column in sheet.roles["coordinates"]])
        raise InputError(
            f"{sheet.file} has {creators.shape[1]} coordinates ({found}), but the users have "
            f"{positions.shape[1]}. Give the coordinates the same names in both files."
        )
    return creators, name_placed_creators(sheet), sheet.describe()

"""A platform as the game sees it: fitted to a log, or placed by embeddings."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from cext3.advice.progress import progress
from cext3.calibration.fitted_game import FittedGame
from cext3.calibration.inference import STEPS, fit
from cext3.calibration.likelihood import Pairs
from cext3.calibration.selection import DIMENSIONS, Selection, select, unsaturated
from cext3.errors import InputError
from cext3.game.config import GameConfig
from cext3.game.geometry import distances, unit_length
from cext3.game.population import Array, Indices, Population
from cext3.readers.creator_columns import Named
from cext3.readers.creator_log import CreatorLog, LogRows, read_log_rows
from cext3.readers.reduction import principal_components
from cext3.readers.sampling import with_creator_count
from cext3.readers.user_base import UserBase, cluster, config_for, user_base_of
from cext3.readers.user_options import PlatformOptions
from cext3.readers.user_table import UserTable, open_users, read_embeddings

_LARGE_FILE = 30_000_000
_MOST_FITTED_DIMENSIONS = 256
_NAMES_SHOWN, _FEWEST_SHARING = 3, 3


@dataclass(frozen=True)
class Platform:
    """Users, and perhaps creators, at the positions that their files give."""

    base: UserBase
    config: GameConfig
    """With every creator that is known. A game's own sizes of groups replace these."""
    creators: Named | None

    @property
    def scale(self) -> float:
        """The shortfall from a perfect match, in the game's relevance, that counts for zero."""
        return 1.0

    def check_scale(self, utility: float) -> None:
        """Refuse to give percentages of a mean `utility` that counts for nothing."""
        if 1 - utility >= self.scale:
            least = (1 - utility) / self.scale * self.base.reading["scale"]
            raise InputError(
                f"At a --scale of {self.base.reading['scale']:g}, users' average match today "
                f"counts for nothing. Give more than {least:.2g}."
            )

    def users(self, chosen: slice | Indices, rng: np.random.Generator) -> Array:
        return self.base.population.users[chosen]

    def supply(self, rng: np.random.Generator | None = None) -> tuple[Array, Array]:
        """Return every known creator's position and quality."""
        positions = self.base.population.creators
        assert positions is not None
        return positions, np.zeros(len(positions))

    def population(self, creators: int, rng: np.random.Generator) -> Population:
        """Return all users in a game with this many creators."""
        return with_creator_count(self.base.population, creators, rng)

    def names_of(self, creators: int) -> Named | None:
        """Return who the creators of such a game are, if they are the same in each episode."""
        return self.creators if self.creators and len(self.creators.ids) == creators else None

    def typical_items(self, users: Indices, weights: Array) -> list[str]:
        """Name what these users like more than others do: here, the creators nearest to them."""
        if self.creators is None:
            return []
        middle = np.average(self.base.population.users[users], 0, weights)
        nearest = distances(middle[None], self.supply()[0])[0].argsort()[:_NAMES_SHOWN]
        return self.creators.only(nearest).names


@dataclass(frozen=True)
class FittedPlatform(Platform):
    """A log's users and creators. Where they lie is uncertain, so positions are drawn."""

    creators: Named
    log: CreatorLog
    game: FittedGame
    selection: Selection
    options: PlatformOptions

    @property
    def scale(self) -> float:
        return self.options.scale or 1.0

    def users(self, chosen: slice | Indices, rng: np.random.Generator) -> Array:
        return self.game.users(chosen, rng)

    def supply(self, rng: np.random.Generator | None = None) -> tuple[Array, Array]:
        return self.game.creators(None, rng), self._quality(None)

    def population(self, creators: int, rng: np.random.Generator) -> Population:
        """Beyond the log's own creators, they repeat."""
        chosen = np.resize(np.arange(min(creators, len(self.creators.ids))), creators)
        users = self.users(slice(None), rng)
        supply = self.game.creators(creators)[chosen], self._quality(creators)[chosen]
        return Population(users, self.base.population.groups, self.attention(creators), *supply)

    def attention(self, creators: int) -> Array:
        """Return (m,) each user's weight, times the share of its tastes among these creators."""
        liked, mass = self.log.liked, self.base.population.mass
        among, everywhere = np.diff(liked[:, :creators].indptr), np.diff(liked.indptr)
        share = (among + among.sum() / everywhere.sum()) / (everywhere + 1)
        return share if mass is None else share * mass

    def names_of(self, creators: int) -> Named | None:
        return self.creators.only(range(creators)) if creators <= len(self.creators.ids) else None

    def typical_items(self, users: Indices, weights: Array) -> list[str]:
        """Rank items by their term in the divergence of these users' tastes from everyone's."""
        liked = self.log.liked_items
        chosen = liked[users]
        # What few have in common would disclose one user's history.
        theirs = (chosen.T @ weights) * (chosen.sum(axis=0) >= _FEWEST_SHARING)
        usual = np.bincount(liked.indices, minlength=liked.shape[1]) / liked.nnz
        terms = theirs * np.log((theirs / max(theirs.sum(), 1e-300) + 1e-12) / (usual + 1e-12))
        best = np.argsort(-terms, kind="stable")[:_NAMES_SHOWN]
        return [self.log.item_names[item] for item in best if theirs[item] > 0]

    def _quality(self, count: int | None) -> Array:
        # In the game's own temperature, so that popularity is the same under `--temperature`.
        return self.game.appeal(count) * self.config.temperature * self.options.quality


@dataclass(frozen=True)
class NoSignal:
    """A log in which who chose what is no more than popularity."""

    log: CreatorLog
    selection: Selection


def load_platform(options: PlatformOptions) -> Platform | NoSignal:
    source = options.path
    if isinstance(source, Path) and source.stat().st_size > _LARGE_FILE:
        print(f"Reading {source.name}.", file=sys.stderr)
    found: LogRows | CreatorLog | UserTable = _read(options)
    pa.default_memory_pool().release_unused()
    if isinstance(found, LogRows):
        found = found.summed()
    with threadpool_limits(1):  # Sums must not depend on the number of threads.
        platform = _fit(found, options) if isinstance(found, CreatorLog) else _place(found, options)
    return _with_named_segments(platform) if isinstance(platform, Platform) else platform


def _read(options: PlatformOptions) -> LogRows | UserTable:
    """The table itself is let go on return: it is the largest thing in memory."""
    in_log = None if options.items else options.creator_column
    sheet, kind = open_users(options.path, options.creators, options, in_log)
    if kind == "interactions":
        if (options.dimensions or 0) > _MOST_FITTED_DIMENSIONS:
            raise InputError(f"--dimensions is at most {_MOST_FITTED_DIMENSIONS} for interactions.")
        return read_log_rows(sheet, options)
    if options.items is not None or options.relevance not in (None, "distance"):
        flag = "--items" if options.items is not None else "--relevance"
        raise InputError(f"{sheet.file} is read as embeddings, and {flag} needs interactions.")
    return read_embeddings(sheet, options.creators, options)


def _place(table: UserTable, options: PlatformOptions) -> Platform:
    width = table.positions.shape[1]
    if width > (options.dimensions or DIMENSIONS[-1]):
        table = principal_components(table, options.dimensions)
    base = user_base_of(table, options.path.name, options)
    game = GameConfig(temperature=options.temperature or GameConfig().temperature)
    return Platform(base, config_for(base.population, game, 0), table.creator_names)


def _fit(log: CreatorLog, options: PlatformOptions) -> FittedPlatform | NoSignal:
    rng = np.random.default_rng([options.seed, 2])
    liked = unsaturated(log.liked, rng)
    with progress("Trying models on held-out rows", None, "models") as bar:
        selection = select(liked, options.relevance, options.dimensions, options.seed, bar.update)
    if not selection.has_signal:
        return NoSignal(log, selection)
    pairs = Pairs(liked)
    with progress("Fitting every user and creator", STEPS, "steps") as bar:
        game = FittedGame(
            fit(pairs, selection.kind, selection.dimensions, rng, bar.update), pairs.of_creator
        )
    users = game.users(slice(None))
    mass = None if log.mass is None else log.mass / log.mass.max()
    tastes = users if selection.kind == "distance" else unit_length(users)
    groups, names = log.segments or cluster(tastes, mass, options.segments, rng)
    scale = options.scale or 1.0
    reading: dict[str, Any] = log.reading | {
        "dimensions": selection.dimensions,
        "segments": len(names),
        "clustered": log.segments is None,
        "scale": scale,
    }
    population = Population(users, groups, mass, game.creators())
    config = game.config()
    if options.temperature:
        config = config.replace(temperature=options.temperature * scale)
    config = config_for(population, config, 0)
    base = UserBase(population, names, reading, scale_given=True)
    return FittedPlatform(base, config, log.creators, log, game, selection, options)


def _with_named_segments(platform: Platform) -> Platform:
    base, population = platform.base, platform.base.population
    if not (base.reading["clustered"] and platform.creators):
        return platform
    names = []
    for group, name in enumerate(base.segments):
        members = np.flatnonzero(population.groups == group)
        items = platform.typical_items(members, np.ones(len(members)))
        names.append(f"{name} ({'; '.join(items)})" if items else name)
    return replace(platform, base=replace(base, segments=names))

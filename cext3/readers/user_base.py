"""A file's users as a population of the game: centred, scaled and in segments."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cext3.errors import InputError
from cext3.game.config import GameConfig
from cext3.game.population import Indices, Population
from cext3.readers.column import Labels
from cext3.readers.sampling import resample_users, segment_quotas
from cext3.readers.source import Source
from cext3.readers.user_options import UserColumns, UserOptions
from cext3.readers.user_table import UserTable, read_user_table

_PAPER = GameConfig()
_GRID = 2.0**-16
"""Positions are rounded to this, so that rounding error from a change of units disappears."""
_MOST_USERS_CLUSTERED = 20_000
_FEWEST_USERS_PER_CLUSTER = 10


class Resampling(NamedTuple):
    """How a sample of users would look, had the file held other users of the same platform."""

    mass: NDArray[np.float64] | None
    groups: Indices
    stretch: float
    """The change of scale."""

    def of(self, sample: Population) -> Population:
        creators = None if sample.creators is None else sample.creators * self.stretch
        users = sample.users * self.stretch
        return Population(users, self.groups, self.mass, creators, sample.quality)


@dataclass(frozen=True)
class UserBase:
    population: Population
    """In the paper's units, where relevance reaches zero at a distance of 3."""
    segments: list[str]
    """(L,) the name of each group."""
    reading: dict[str, Any]
    """How the file was read. It holds no id and no position."""
    scale_given: bool

    @property
    def shares(self) -> NDArray[np.float64]:
        """(L,) each segment's share of welfare."""
        totals = np.bincount(self.population.groups, self.population.mass)
        return totals / totals.sum()

    def resampling(self, sample: Population, rng: np.random.Generator) -> Resampling:
        """Reweight a sample, and find again the clusters and the scale that follow from it."""
        mass = resample_users(sample, len(self.population.users), rng).mass
        groups, stretch = sample.groups, 1.0
        if self.reading["clustered"]:
            groups = cluster(sample.users, mass, len(self.segments), rng).codes
        if not self.scale_given and (spread := spread_of(sample.users, mass)):
            stretch = spread_of(sample.users, sample.mass) / spread
        return Resampling(mass, groups, stretch)


def load_user_base(
    source: Source, creators_source: Source | None, options: UserOptions
) -> UserBase:
    return user_base_of(read_user_table(source, creators_source, options), source.name, options)


def user_base_of(table: UserTable, file: str, options: UserColumns) -> UserBase:
    users, creators = table.positions, table.creators
    mass = None if table.mass is None else table.mass / table.mass.max()
    if np.ptp(users, axis=0).max() < 1e-100:
        raise InputError(f"{file} needs at least two users whose positions differ.")
    centre = np.average(users, axis=0, weights=mass)
    users -= centre
    spread = spread_of(users, mass)
    scale = options.scale or spread * _PAPER.radius / paper_spread()
    if not 1e-3 < scale / spread < 1e3:
        raise InputError(
            f"--scale {scale:g} is far from the data: users lie about {spread:.3g} from their mean."
        )
    users = _on_grid(users, scale)
    if creators is not None:
        creators = _on_grid(creators - centre, scale)
        _refuse_other_space(creators, users)

    # By position, so that the order of the rows, which may follow the ids, leaves no trace.
    order = np.lexsort(users.T[:3])
    users, mass = users[order], None if mass is None else mass[order]
    if table.segments is None:
        groups, names = cluster(users, mass, options.segments, np.random.default_rng(0))
    else:
        groups, names = table.segments.codes[order], table.segments.names
    reading = table.reading | {
        "users": len(users),
        "dimensions": users.shape[1],
        "segments": len(names),
        "clustered": table.segments is None,
        "scale": float(f"{scale:.6g}"),
    }
    return UserBase(Population(users, groups, mass, creators), names, reading, bool(options.scale))


def spread_of(users: NDArray[np.float64], mass: NDArray[np.float64] | None) -> float:
    """The root mean square distance of users, who lie around the origin, from their mean."""
    weights = np.full(len(users), 1 / len(users)) if mass is None else mass / mass.sum()
    centre = np.einsum("i,ij->j", weights, users)
    return math.sqrt(max(np.einsum("i,ij,ij->", weights, users, users) - centre @ centre, 0))


def paper_spread() -> float:
    """The root mean square distance of the paper's users from their mean, on average."""
    shares = np.array(_PAPER.group_sizes) / _PAPER.n_users
    return math.sqrt(_PAPER.dim * _PAPER.cluster_std**2 + 1 - shares @ shares)


def config_for(population: Population, config: GameConfig, sample: int) -> GameConfig:
    """Return `config` with the sizes of a `sample` of the population."""
    dim = population.users.shape[1]
    # These spreads apply to each axis. Unscaled, creators in many dimensions start out of reach.
    per_axis = math.sqrt(_PAPER.dim / dim)
    return config.replace(
        group_sizes=tuple(segment_quotas(population, sample).tolist()),
        dim=dim,
        n_creators=config.n_creators if population.creators is None else len(population.creators),
        centres=_PAPER.centres,
        creator_init_std=config.creator_init_std * per_axis,
        move_noise=config.move_noise * per_axis,
        drift=config.drift * per_axis,
    )


def _on_grid(centred: NDArray[np.float64], scale: float) -> NDArray[np.float64]:
    centred *= _PAPER.radius / scale / _GRID
    np.rint(centred, out=centred)
    centred *= _GRID
    return centred


def _refuse_other_space(creators: NDArray[np.float64], users: NDArray[np.float64]) -> None:
    furthest = math.sqrt(np.einsum("ij,ij->i", users, users).max())
    if np.median(np.linalg.norm(creators, axis=1)) > furthest + _PAPER.radius:
        raise InputError(
            "Most creators are out of every user's reach. Give both files in the same space "
            "and units, or widen --scale."
        )


def cluster(
    users: NDArray[np.float64],
    mass: NDArray[np.float64] | None,
    most: int,
    rng: np.random.Generator,
) -> Labels:
    """Find up to `most` segments by k-means, numbered from the largest."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    fitted = rng.permutation(len(users))[:_MOST_USERS_CLUSTERED]
    distinct = len(np.unique(users[fitted], axis=0))
    count = min(most, distinct, max(2, len(users) // _FEWEST_USERS_PER_CLUSTER))
    with threadpool_limits(1):  # Sums must not depend on the number of threads.
        kmeans = KMeans(count, n_init=4, random_state=0)
        kmeans.fit(users[fitted], sample_weight=None if mass is None else mass[fitted])
        _, found = np.unique(kmeans.predict(users), return_inverse=True)
    rank = np.argsort(np.argsort(-np.bincount(found, mass), kind="stable"))
    return Labels(rank[found], [f"cluster {number + 1}" for number in range(len(rank))])

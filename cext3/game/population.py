"""Who takes part in an episode: users in groups, and where creators start."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from cext3.game.config import GameConfig

Array = NDArray[np.float64]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Population:
    """Users given to the simulator in place of the paper's Gaussian clusters.

    `users` is (m, d) and `groups` (m,), numbered from 0. `mass` (m,) says how many people each
    user stands for, `creators` (n, d) where creators start, and `quality` (n,) what each adds to
    its relevance.
    """

    users: Array
    groups: Indices
    mass: Array | None = None
    creators: Array | None = None
    quality: Array | None = None

    def __post_init__(self) -> None:
        for name, values in vars(self).items():
            if values is not None:
                object.__setattr__(self, name, np.asarray(values))

    def check(self, config: "GameConfig") -> None:
        """Raise ValueError unless this population can play the game of `config`."""
        count = len(self.users)
        shapes = {
            "users": (count, config.dim),
            "groups": (count,),
            "mass": (count,),
            "creators": (config.n_creators, config.dim),
            "quality": (config.n_creators,),
        }
        for name, shape in shapes.items():
            if (values := getattr(self, name)) is not None:
                checked(f"population.{name}", values, shape, signed=name not in ("groups", "mass"))
        numbered = np.array_equal(np.unique(self.groups), np.arange(config.n_groups))
        if not numbered or self.groups.dtype.kind != "i":
            raise ValueError(
                f"population.groups must use each integer from 0 to {config.n_groups - 1}, "
                "one for each entry of group_sizes"
            )
        if not np.bincount(self.groups, self.mass).all():
            raise ValueError("population.mass must be positive for some user of every group")

    def centres(self) -> Array:
        """Return each group's mean position, (L, d)."""
        mass = np.ones(len(self.users)) if self.mass is None else self.mass
        sums = [np.bincount(self.groups, mass * axis) for axis in self.users.T]
        return np.column_stack(sums) / np.bincount(self.groups, mass)[:, None]


def checked(name: str, values: object, shape: tuple[int, ...], *, signed: bool = False) -> Array:
    """Return `values` as floats, or raise a ValueError that names what is wrong with them."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numbers: {error}") from None
    if array.shape != shape:
        raise ValueError(
            f"{name} has the wrong length or shape: {array.shape}, where {shape} is needed"
        )
    # The bound keeps sums and squares inside float32; NaN fails both comparisons.
    lowest = -1e12 if signed else 0
    if array.size and not (array.min() >= lowest and array.max() <= 1e12):
        usable = (array >= lowest) & (array <= 1e12)
        index = np.argwhere(~usable)[0]
        value = array[tuple(index)]
        fault = "NaN" if np.isnan(value) else f"{value:g}"
        rule = "finite" if signed else "finite, not negative"
        raise ValueError(f"{name}{index.tolist()} is {fault}; each must be {rule} and within 1e12")
    return array


def draw_centres(config: "GameConfig", rng: np.random.Generator) -> Array:
    """Return the groups' centres, (L, d)."""
    shape = (config.n_groups, config.dim)
    match config.centres:
        case "sphere":
            points = rng.standard_normal(shape)
            return points / np.linalg.norm(points, axis=1, keepdims=True)
        case "ring" | "circle":
            if config.centres == "ring":
                angles = np.linspace(0, 2 * np.pi, config.n_groups, endpoint=False)
            else:
                angles = rng.uniform(0, 2 * np.pi, config.n_groups)
            points = np.zeros(shape)
            points[:, 0], points[:, 1] = np.cos(angles), np.sin(angles)
            return points
        case "orthogonal":
            return np.ascontiguousarray(np.linalg.qr(rng.standard_normal(shape).T).Q.T)
    return np.array(config.centres)


def draw_memberships(groups: Indices, partners: int, rng: np.random.Generator) -> Indices:
    """Return each user's primary group and then its distinct partners, (m, 1 + partners).

    Partners are drawn without replacement, in proportion to 1 / size (5.6.2): a race of
    exponential clocks, which the primary always wins.
    """
    sizes = np.bincount(groups)
    memberships = []
    for chunk in np.array_split(groups, len(groups) // 10_000 + 1):
        arrivals = rng.standard_exponential((len(chunk), len(sizes))) * sizes
        arrivals[np.arange(len(chunk)), chunk] = -1
        memberships.append(np.argsort(arrivals, axis=1)[:, : 1 + partners].copy())
    return np.concatenate(memberships)


def group_means(values: ArrayLike, groups: Indices, mass: Array) -> Array:
    """Return the mean of (m,) values in each group, by mass. A group without mass has zero."""
    sums = np.bincount(groups, mass * np.asarray(values))
    return sums / np.maximum(np.bincount(groups, mass), 1e-300)


def shuffle_labels(groups: Indices, share: float, rng: np.random.Generator) -> Indices:
    """Return `groups` with the labels of a random `share` of users shuffled among them."""
    chosen = rng.choice(len(groups), round(share * len(groups)), replace=False)
    labels = groups.copy()
    labels[chosen] = groups[rng.permutation(chosen)]
    return labels

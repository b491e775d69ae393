"""Where content may lie."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import Field

from cext3.game.geometry import distances, lengths
from cext3.game.parts import Catalogue, Part
from cext3.game.population import Array

if TYPE_CHECKING:
    from cext3.game.config import GameConfig

MAX_POINTS = 10_000
_DISTANCES_AT_ONCE = 2_000_000


class ContentSpace(Part):
    """The base of all spaces. Define `project`."""

    bounded: ClassVar[bool] = True
    """Whether content has a greatest length."""

    @property
    def discrete(self) -> bool:
        """Whether it is a finite set, along which there is no gradient."""
        return isinstance(self, Discrete)

    def project(self, points: Array) -> Array:
        """Return the nearest allowed content to each of (..., d) points."""
        raise NotImplementedError(f"{type(self).__name__} must define project(points)")

    def step(self, points: Array, steps: Array) -> Array:
        """Return where content ends up if it tries to take `steps`."""
        return self.project(points + steps)

    def candidates(self, count: int, users: Array, rng: np.random.Generator) -> Array:
        """Return about `count` points, (p, d), from which a search of the whole space may start."""
        first, second = users[rng.integers(len(users), size=(2, count))]
        # Between users, and on towards the boundary, where a dot product is highest.
        between = first + rng.uniform(0, 0.5, (count, 1)) * (second - first)
        between[::2] *= rng.uniform(0.5, 4, (len(between[::2]), 1)) if self.bounded else 1
        return self.project(between)

    def along(self, points: Array, gradient: Array) -> Array:
        """Return the part of a gradient that content can follow without leaving the space."""
        nudge = 1e-6 / np.maximum(lengths(gradient)[..., None], 1e-150)
        return (self.project(points + nudge * gradient) - points) / nudge

    def _steps_like(self, built_in: type["ContentSpace"]) -> bool:
        return type(self).project is built_in.project and type(self).step is built_in.step


class Free(ContentSpace):
    """Anywhere."""

    bounded: ClassVar[bool] = False

    def project(self, points: Array) -> Array:
        return points

    def along(self, points: Array, gradient: Array) -> Array:
        return gradient if self._steps_like(Free) else super().along(points, gradient)


class _Pointwise(ContentSpace):
    """A space whose projection is a function in `pointwise`."""

    function: ClassVar[str]

    def _parameters(self) -> tuple[float, ...]:
        return ()

    def project(self, points: Array) -> Array:
        return _pointwise().apply(points, *self._projection())

    def _projection(self) -> tuple[Callable[[Array, Array], None], Array]:
        return getattr(_pointwise(), self.function), np.array(self._parameters(), float)


@cache
def _pointwise() -> Any:
    """Numba is slow to import, and a game's settings are often read without being played."""
    from cext3.game import pointwise

    return pointwise


def compiled_step(space: ContentSpace) -> dict[str, Any] | None:
    """Return a space's `step` as terms of the search kernel, unless it is a subclass's own."""
    if isinstance(space, _Pointwise) and space._steps_like(_Pointwise):
        return dict(_pointwise().projection_terms(*space._projection()))
    return {} if space._steps_like(Free) else None


class Sphere(_Pointwise):
    """Length 1."""

    function: ClassVar[str] = "onto_shell"

    def _parameters(self) -> tuple[float, ...]:
        return 1.0, 1.0


class Ball(_Pointwise):
    """Length at most 1."""

    function: ClassVar[str] = "onto_shell"

    def _parameters(self) -> tuple[float, ...]:
        return 0.0, 1.0


class NonNegative(_Pointwise):
    """No coordinate below zero."""

    bounded: ClassVar[bool] = False
    function: ClassVar[str] = "onto_orthant"


class Simplex(_Pointwise):
    """Non-negative coordinates that sum to 1."""

    function: ClassVar[str] = "onto_simplex"

    solid: bool = False
    """Whether they may also sum to less, which is the non-negative part of the L1 ball."""

    def _parameters(self) -> tuple[float, ...]:
        return (0.0 if self.solid else -np.inf,)

    def candidates(self, count: int, users: Array, rng: np.random.Generator) -> Array:
        return np.concatenate([np.eye(users.shape[1]), super().candidates(count, users, rng)])


class Discrete(ContentSpace):
    """The base of finite sets. Define `members`."""

    def members(self) -> Array:
        """Return every allowed point, (p, d)."""
        raise NotImplementedError(f"{type(self).__name__} must define members()")

    def objection(self, config: "GameConfig") -> str | None:
        if (dim := self.members().shape[1]) != config.dim:
            return f"its points have {dim} coordinates, but dim is {config.dim}"
        return None

    def project(self, points: Array) -> Array:
        return self._nearest(points, None)

    def step(self, points: Array, steps: Array) -> Array:
        """A step that is shorter than the gaps still reaches a neighbour."""
        return self._nearest(points + steps, np.broadcast_to(points, steps.shape))

    def candidates(self, count: int, users: Array, rng: np.random.Generator) -> Array:
        return self.members()

    def _nearest(self, points: Array, other_than: Array | None) -> Array:
        members, flat = self.members(), points.reshape(-1, points.shape[-1])
        chosen = np.empty(len(flat), np.intp)
        chunk = 1 + _DISTANCES_AT_ONCE // len(members)
        for part in (slice(start, start + chunk) for start in range(0, len(flat), chunk)):
            gaps = distances(flat[part], members)
            if other_than is not None:
                present = distances(other_than.reshape(flat.shape)[part], members).argmin(axis=1)
                gaps[np.arange(len(gaps)), present] = np.inf
            chosen[part] = gaps.argmin(axis=1)
        return members[chosen].reshape(points.shape)


class Finite(Discrete):
    """A list of points."""

    points: tuple[tuple[float, ...], ...] = Field(min_length=1, max_length=MAX_POINTS)
    """The content that creators choose among."""

    def members(self) -> Array:
        return np.array(self.points)

    def objection(self, config: "GameConfig") -> str | None:
        if len(set(map(len, self.points))) > 1:
            return "its points must all have the same number of coordinates"
        return super().objection(config)


class PolarGrid(Discrete):
    """Non-negative content in the plane: each of some genres (angles) at each of some lengths."""

    angles: int = Field(default=13, ge=2, le=100)
    """Directions, evenly from the first axis to the second."""
    lengths: int = Field(default=24, ge=1, le=100)
    """Lengths, evenly up to `longest`. The origin is a point too."""
    longest: float = Field(default=1.5, gt=0, le=1e6)
    """The greatest length."""

    def members(self) -> Array:
        angles = np.linspace(0, np.pi / 2, self.angles)
        radii = np.linspace(0, self.longest, self.lengths + 1)[1:, None, None]
        grid = radii * np.column_stack([np.cos(angles), np.sin(angles)])
        return np.vstack([np.zeros(2), grid.reshape(-1, 2)])


CONTENT_SPACES = Catalogue(
    "content space",
    ContentSpace,
    free=Free,
    sphere=Sphere,
    ball=Ball,
    non_negative=NonNegative,
    simplex=Simplex,
    finite=Finite,
    polar_grid=PolarGrid,
)

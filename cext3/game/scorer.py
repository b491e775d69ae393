"""A relevance in the form that the kernels take."""

from typing import Any

import numpy as np

from cext3.game.geometry import lengths, numerical_gradient
from cext3.game.kernels.arithmetic import Lanes, Rows
from cext3.game.kernels.compilation import Function, unchecked
from cext3.game.kernels.formula import Symbol, accumulate, derivative, split_factor, trace
from cext3.game.kernels.scoring import SCORE, Frame, build_score
from cext3.game.kernels.search import POINT_MAP
from cext3.game.kernels.slopes import build_slopes
from cext3.game.lazy import lazy
from cext3.game.pointwise import to_unit_length
from cext3.game.population import Array
from cext3.game.relevance import Cosine, Relevance

_ORIGIN_GRID = 8
_MIDDLE_FROM_USERS = 64


class Scorer:
    """`users` (m, d) set the origin, so that float32 is spent on what tells positions apart."""

    def __init__(
        self, relevance: Relevance, users: Array, radius: float, with_quality: bool = False
    ) -> None:
        self.relevance = relevance
        self.unit = radius if relevance.spatial else 1.0
        """The length over which relevance changes by about 1."""
        self.encodes = type(relevance).encode is not Relevance.encode
        self._normalises = type(relevance).encode is Cosine.encode
        self.searchable = self._normalises or not self.encodes
        """Whether the search kernel can turn positions into coordinates by itself."""
        sample = relevance.encode(users[:: 1 + len(users) // _MIDDLE_FROM_USERS])
        self.origin = np.zeros(sample.shape[1])
        if relevance.spatial:
            # On a grid, so that a game near zero is not shifted at all.
            spacing = _ORIGIN_GRID * radius
            self.origin += spacing * np.rint(np.median(sample, axis=0) / spacing)
        self._shifted = bool(self.origin.any())
        self._name = f"the relevance {type(relevance).__name__}"

        def term(total: Lanes, user: Lanes, content: Lanes) -> Lanes:
            return accumulate(total, relevance.term(user, content))

        def link(total: Lanes, quality: Lanes) -> Lanes:
            return relevance.link(total) + quality if with_quality else relevance.link(total)

        self._term, self._link = trace(term, 3, self._name), trace(link, 2, self._name)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out addresses of compiled code, which hold in this process only."""
        return {k: v for k, v in vars(self).items() if k not in ("frame", "for_gradients")}

    @lazy
    def frame(self) -> Frame:
        address = SCORE.address(build_score, self._term.program, self._link.program)
        constants = self._term.constants, self._link.constants
        return Frame(address, self.origin, 1 / self.unit, *constants)

    @property
    def encoder(self) -> int:
        """The address of the search kernel's `encode`, or 0."""
        return POINT_MAP.address(to_unit_length) if self._normalises else 0

    def encode(self, points: Array) -> Array:
        return np.ascontiguousarray(
            self.relevance.encode(points) if self.encodes else points, np.float64
        )

    def reach(self, coordinates: Array) -> float:
        """Return the largest of some coordinates, as the kernels hold them."""
        shifted = coordinates - self.origin if self._shifted else coordinates
        return float(np.abs(shifted).max()) / self.unit

    @lazy
    def for_gradients(self) -> tuple[Function, Frame, tuple[Rows, Rows]]:
        """The kernel for gradients, and what it needs of this relevance."""
        factor = 1.0

        def term_slope(user: Symbol, content: Symbol) -> Lanes:
            nonlocal factor  # Applied once for each pair, and not for each axis.
            slope, factor = split_factor(derivative(self.relevance.term(user, content), content))
            return slope

        def link_slope(total: Symbol) -> Lanes:
            return factor * derivative(self.relevance.link(total), total)

        by_term, by_link = trace(term_slope, 2, self._name), trace(link_slope, 1, self._name)
        unlinked = trace(lambda total: total, 1, self._name).program
        return (
            unchecked(build_slopes, self._link.program, by_term.program, by_link.program),
            self.frame._replace(score=SCORE.address(build_score, self._term.program, unlinked)),
            (by_term.constants, by_link.constants),
        )

    def by_position(self, gradient: Array, positions: Array) -> Array:
        """Turn a gradient by encoded coordinates into one by `positions`."""
        if not self.encodes:
            return gradient
        if self._normalises:
            directions, length = self.encode(positions), lengths(positions)[:, None]
            across = gradient - directions * np.vecdot(gradient, directions)[:, None]
            return np.asarray(across / np.where(length, length, 1))
        return numerical_gradient(lambda x: np.vecdot(self.encode(x), gradient), positions)

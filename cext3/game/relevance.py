"""How relevant content is to a user: link(sum over axes of term(user, content)) + quality."""

from typing import ClassVar

import numpy as np

from cext3.game.kernels.arithmetic import Lanes
from cext3.game.parts import Catalogue, Part
from cext3.game.population import Array


class Relevance(Part):
    """The base of all relevance. `term` and `link` are compiled into the kernels."""

    spatial: ClassVar[bool] = False
    """Whether only user - content matters. If so, `term` gets coordinates in units of `radius`."""
    bounded: ClassVar[bool] = True
    """Whether relevance has a highest value even when content may grow without limit."""

    def encode(self, points: Array) -> Array:
        """Map users or content, (..., d), to the coordinates that `term` compares."""
        return points

    def term(self, user: Lanes, content: Lanes) -> Lanes:
        """Return one axis's part in the sum."""
        raise NotImplementedError(f"{type(self).__name__} must define term(user, content)")

    def link(self, total: Lanes) -> Lanes:
        """Turn the sum over axes into relevance."""
        return total


class Distance(Relevance):
    """max(0, 1 - distance / radius), Eq. 2."""

    spatial: ClassVar[bool] = True

    def term(self, user: Lanes, content: Lanes) -> Lanes:
        return (content - user) ** 2

    def link(self, total: Lanes) -> Lanes:
        return np.maximum(1.0 - np.sqrt(total), 0.0)


class Dot(Relevance):
    """The dot product, which may be negative."""

    bounded: ClassVar[bool] = False

    def term(self, user: Lanes, content: Lanes) -> Lanes:
        return user * content


class Cosine(Dot):
    """The cosine of the angle, and zero where either has no length."""

    bounded: ClassVar[bool] = True

    def encode(self, points: Array) -> Array:
        from cext3.game import pointwise

        return pointwise.apply(points, pointwise.to_unit_length)


RELEVANCES = Catalogue("relevance", Relevance, distance=Distance, dot=Dot, cosine=Cosine)

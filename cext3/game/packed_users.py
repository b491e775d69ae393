"""Users in the kernels' layout, ready to meet any creators."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cext3.errors import InputError
from cext3.game.kernels import summaries
from cext3.game.kernels.arithmetic import Rows
from cext3.game.kernels.arrays import lay_out
from cext3.game.kernels.compilation import compiled
from cext3.game.kernels.instructions import WIDTH
from cext3.game.kernels.lanes import aligned_empty
from cext3.game.lazy import lazy
from cext3.game.matching.rule import Matching
from cext3.game.population import Array, checked
from cext3.game.scorer import Scorer

FARTHEST = 1e3
"""Radii from the users' middle within which float32 keeps relevance right to about 1e-4."""


@dataclass(frozen=True)
class PackedUsers:
    """Users with their relevance and their matching rule."""

    scorer: Scorer
    matching: Matching
    coordinates: Array = field(repr=False)
    """(m, d), as the relevance encodes them."""
    blocks: Rows = field(repr=False)  # (blocks, d, WIDTH)
    blank: Rows = field(repr=False)  # (blocks, rows, WIDTH)

    @classmethod
    def of(
        cls,
        users: Array,
        scorer: Scorer,
        matching: Matching,
        temperature: ArrayLike,
        top_k: ArrayLike,
    ) -> Self:
        """`temperature` and `top_k` are each one number or (m,)."""
        coordinates, blocks = _lay_out(users, scorer)
        rows = matching.blank(temperature, top_k)
        blank = aligned_empty(len(blocks), len(rows))
        padded = np.minimum(np.arange(len(blocks) * WIDTH), len(users) - 1).reshape(-1, WIDTH)
        for row, values in enumerate(rows):
            blank[:, row] = values[padded] if np.ndim(values) else values  # type: ignore[index]
        return cls(scorer, matching, coordinates, blocks, blank)

    def __len__(self) -> int:
        return len(self.coordinates)

    def at(self, users: Array) -> Self:
        """Return the same users at new positions."""
        coordinates, blocks = _lay_out(users, self.scorer)
        return replace(self, coordinates=coordinates, blocks=blocks)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out addresses of compiled code, which hold in this process only."""
        return {name: value for name, value in vars(self).items() if name != "for_kernels"}

    @lazy
    def for_kernels(self) -> summaries.Users:
        add = summaries.ADD.address(summaries.build_add, self.matching.add_creators)
        finish = summaries.FINISH.address(summaries.build_finish, self.matching.expected_utility)
        return summaries.Users(self.blocks, self.scorer.frame, add, finish)

    @lazy
    def _reach(self) -> float:
        return self.scorer.reach(self.coordinates)

    def check_reach(self, creators: Array) -> None:
        """Refuse creators whose coordinates are too large for float32 to tell them apart."""
        reach = self.scorer.reach(creators)
        if not reach <= FARTHEST:  # NaN too
            checked("creators", creators, creators.shape, signed=True)
        if self.scorer.relevance.spatial:
            if reach > FARTHEST and self._reach > FARTHEST:
                raise InputError(
                    f"some users and creators lie over {FARTHEST:,.0f} radii from the other users, "
                    "where relevance cannot be computed accurately; raise radius, or leave them out"
                )
        elif reach * self._reach > FARTHEST**2:
            raise InputError(
                f"users' and creators' coordinates multiply to over {FARTHEST**2:,.0f}, where "
                "relevance cannot be computed accurately; scale them down, or bound content_space"
            )

    def empty(self) -> Rows:
        """Return room for a number for each user, (blocks, WIDTH)."""
        return np.empty((len(self.blocks), WIDTH), np.float32)

    def pack(self, values: ArrayLike) -> Rows:
        """Return one value for all users, or (m,), as (blocks, WIDTH), padded with zeros."""
        blocks = np.zeros((len(self.blocks), WIDTH), np.float32)
        blocks.ravel()[: len(self.coordinates)] = values
        return blocks

    def unpack(self, blocks: Rows) -> Array:
        return blocks.reshape(-1)[: len(self)].astype(np.float64)


def _lay_out(users: Array, scorer: Scorer) -> tuple[Array, Rows]:
    coordinates = scorer.encode(users)
    blocks = aligned_empty(-(-len(users) // WIDTH), coordinates.shape[1])
    coordinates = coordinates.view()
    coordinates.flags.writeable = False  # or Numba would compile for both kinds of array
    compiled(lay_out)(coordinates, scorer.origin, 1 / scorer.unit, blocks)
    return coordinates, blocks

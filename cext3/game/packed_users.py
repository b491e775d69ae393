"""Users in the kernels' layout, ready to meet any creators."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cext3.errors import InputError
from cext3.game.kernels import loops, slopes, summaries
from cext3.game.kernels.arithmetic import Rows
from cext3.game.kernels.arrays import lay_out
from cext3.game.kernels.compilation import compiled
from cext3.game.kernels.formula import Program
from cext3.game.kernels.instructions import WIDTH
from cext3.game.kernels.lanes import aligned_empty
from cext3.game.lazy import lazy
from cext3.game.matching.rule import Matching
from cext3.game.pay import GAIN, SHARE, SUM, UTILITY
from cext3.game.population import Array, Indices, checked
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
    order: Indices | None = field(repr=False)
    """(m,): the user in each place of the blocks, unless they are in their own order."""

    @classmethod
    def of(
        cls,
        users: Array,
        scorer: Scorer,
        matching: Matching,
        temperature: ArrayLike,
        top_k: ArrayLike,
        order: Indices | None = None,
    ) -> Self:
        """`temperature` and `top_k` are each one number or (m,)."""
        coordinates, blocks = _lay_out(users, scorer, order)
        rows = matching.blank(temperature, top_k)
        blank = aligned_empty(len(blocks), len(rows))
        padded = np.minimum(np.arange(len(blocks) * WIDTH), len(users) - 1).reshape(-1, WIDTH)
        padded = padded if order is None else order[padded]
        for row, values in enumerate(rows):
            blank[:, row] = values[padded] if np.ndim(values) else values  # type: ignore[index]
        return cls(scorer, matching, coordinates, blocks, blank, order)

    def __len__(self) -> int:
        return len(self.coordinates)

    def at(self, users: Array) -> Self:
        """Return the same users at new positions."""
        coordinates, blocks = _lay_out(users, self.scorer, self.order)
        return replace(self, coordinates=coordinates, blocks=blocks)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out addresses of compiled code, which hold in this process only."""
        return {
            name: value
            for name, value in vars(self).items()
            if name not in ("for_kernels", "_earning")
        }

    @lazy
    def for_kernels(self) -> summaries.Users:
        add = summaries.ADD.address(summaries.build_add, self.matching.add_creators)
        finish = summaries.FINISH.address(summaries.build_finish, self.matching.expected_utility)
        return summaries.Users(self.blocks, self.scorer.frame, add, finish)

    @lazy
    def _earning(self) -> dict[str, tuple[int, int, bool]]:
        return {}

    def earning(self, rule: Program) -> tuple[int, int, bool]:
        """Return the address of a pay rule's `EARN`, its rows of rivals, and whether it skips."""
        if rule.text not in self._earning:
            *parts, cutoff = self._parts(rule)
            if cutoff is None:
                address = loops.EARN.address(loops.build_earn, *parts)
            else:
                address = loops.EARN.address(loops.build_earn_above_cutoff, *parts, cutoff)
            quicker = parts[0] is not self.matching.leave_one_out
            rows = (quicker and self.matching.rival_rows_for_share) or self.matching.rival_rows
            self._earning[rule.text] = address, rows, cutoff is not None
        return self._earning[rule.text]

    def rising(self, rule: Program) -> int:
        """Return the address of a pay rule's `RISE`."""
        *parts, cutoff = self._parts(rule)
        return slopes.RISE.address(slopes.build_rise, *parts, cutoff or slopes.no_cutoff)

    def _parts(self, rule: Program) -> tuple[Any, ...]:
        """Return the quickest `leave_one_out`, `counterfactual`, the rule, and any `cutoff`."""
        matching = self.matching
        quicker = None if rule.reads(GAIN, UTILITY) else matching.leave_one_out_for_share
        cutoff = matching.cutoff if rule.vanishes_with(SHARE, GAIN, SUM) else None
        return quicker or matching.leave_one_out, matching.counterfactual, rule, cutoff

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
        users = blocks.ravel()[: len(self.coordinates)]
        users[:] = values
        if self.order is not None:
            users[:] = users[self.order]
        return blocks

    def unpack(self, blocks: Rows) -> Array:
        values = np.empty(len(self.coordinates))
        values[... if self.order is None else self.order] = blocks.ravel()[: len(values)]
        return values


def _lay_out(users: Array, scorer: Scorer, order: Indices | None) -> tuple[Array, Rows]:
    coordinates = scorer.encode(users)
    blocks = aligned_empty(-(-len(users) // WIDTH), coordinates.shape[1])
    placed = coordinates.view() if order is None else coordinates[order]
    placed.flags.writeable = False  # or Numba would compile for both kinds of array
    compiled(lay_out)(placed, scorer.origin, 1 / scorer.unit, blocks)
    return coordinates, blocks


def neighbours_together(users: Array, groups: Indices) -> Indices:
    """Return an order of users, group by group, in which those of a block are near each other.

    Then few blocks have any use for one creator, and a rule with a `cutoff` can skip the rest.
    Each round halves every run of users across its widest axis, as a k-d tree does.
    """
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    while True:
        ends = np.append(starts[1:], len(order))
        middles = (starts + ends + WIDTH) // (2 * WIDTH) * WIDTH
        if not len(middles := middles[(starts < middles) & (middles < ends)]):
            return order
        placed, runs = users[order], np.repeat(np.arange(len(starts)), ends - starts)
        extents = np.maximum.reduceat(placed, starts) - np.minimum.reduceat(placed, starts)
        along = placed[np.arange(len(order)), extents.argmax(axis=1)[runs]]
        order, starts = order[np.lexsort((along, runs))], np.union1d(starts, middles)

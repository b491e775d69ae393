"""Users and creators at one moment: who is matched with whom, and what moves would pay."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cext3.game.kernels import loops, search, summaries
from cext3.game.kernels.arithmetic import Rows
from cext3.game.kernels.compilation import compiled, unchecked
from cext3.game.kernels.lanes import aligned_empty
from cext3.game.kernels.scoring import LARGEST_TILE, Creators
from cext3.game.kernels.search import Terms
from cext3.game.kernels.workers import NOTHING_KEPT, PAIRS_PER_THREAD, WORKSPACE, in_parts
from cext3.game.packed_users import PackedUsers
from cext3.game.pay import Exposure, PayRule
from cext3.game.population import Array, Indices

PAY_ALONE = Terms()
_EXPOSURE = Exposure().rule()
_NO_ERRORS = np.empty((0, 0))
# Relevance is kept for creators' standing pay while reading it is quicker than scoring it again.
_KEPT_PAIRS_PER_AXIS, _MOST_KEPT_PAIRS = 250_000, 8_000_000


class Climb(NamedTuple):
    pay: Array
    """(n,) before any move."""
    trial_pay: Array
    """(n, p + rounds x candidates): what each jump, and then each step, would pay."""
    creators: Array
    """(n, d) after the moves."""


class Market:
    """Users matched with the `creators` (n, d) that are `present`.

    Every question about a creator holds its rivals still. For an absent one, the answer is what it
    would get by entering alone.
    """

    def __init__(
        self,
        users: PackedUsers,
        creators: ArrayLike,
        threads: int = 1,
        *,
        quality: ArrayLike = 0.0,
        present: NDArray[np.bool_] | None = None,
    ) -> None:
        self.users = users
        self.creators = np.array(creators, np.float64, order="C")
        (count, _), (blocks, dim, _) = self.creators.shape, users.blocks.shape
        self.present = (
            np.ones(count, bool) if present is None else np.ascontiguousarray(present, bool)
        )
        self.quality: Rows = np.empty(count, np.float32)
        self.quality[:] = quality
        pairs = len(users) * count
        self.threads = min(threads, 1 + pairs // PAIRS_PER_THREAD)
        self._asked = Creators(users.scorer.encode(self.creators), self.quality, self.present)
        if self._asked.coordinates.shape != (count, dim) or self.present.shape != (count,):
            raise ValueError(f"creators {self.creators.shape} do not fit these users, or `present`")
        self._summarised = True
        """Whether the summary holds the creators that questions are about."""
        users.check_reach(self._asked.coordinates)
        self._summary, utility = aligned_empty(*users.blank.shape[:2]), users.empty()
        self._audience: tuple[Array, Array] | None = None
        self._token, kept = object(), NOTHING_KEPT
        worth_keeping = pairs <= min(_KEPT_PAIRS_PER_AXIS * dim, _MOST_KEPT_PAIRS)
        if worth_keeping and np.count_nonzero(self.present) == count:
            kept = WORKSPACE.keep(self._token, blocks * count)
        who = users.for_kernels, self._asked, (0, count)
        filled = users.blank, self._summary, utility, kept, False

        def work(first: int, last: int) -> None:
            unchecked(summaries.summarise)(first, last, *who, *filled, WORKSPACE.tile(dim))

        in_parts(work, blocks, self.threads)
        self.utility = users.unpack(utility)
        """(m,): each user's expected utility."""

    def replace(self, creators: ArrayLike | None = None, users: PackedUsers | None = None) -> Self:
        """Return the market of the same creators at other positions, or with other users."""
        return type(self)(
            self.users if users is None else users,
            self.creators if creators is None else creators,
            self.threads,
            quality=self.quality,
            present=self.present,
        )

    def among(self, rows: Indices | slice) -> Self:
        """Return this market for questions about some creators only. The rest remain rivals."""
        part = object.__new__(type(self))
        vars(part).update(vars(self))
        part._asked = Creators(
            self._asked.coordinates[rows], self.quality[rows], self.present[rows]
        )
        part.creators, (_, part.quality, part.present) = self.creators[rows], part._asked
        part._token, part._audience = object(), None
        return part

    def in_turn(self, positions: Array) -> Iterator[tuple[int, "Market"]]:
        """Yield each creator with a market for questions about it, while all stand at `positions`.

        The caller may move that creator in `positions` before asking for the next, which ends the
        life of that market.
        """
        users, (blocks, dim, _) = self.users, self.users.blocks.shape
        standing = self._asked._replace(coordinates=users.scorer.encode(positions).copy())
        levels, utility = self._blank_levels(), users.empty()
        routine = summaries.SUMMARISE.address(summaries.summarise)

        def work(first: int, last: int) -> None:
            who = routine, users.for_kernels, standing, creator - 1, creator
            summarise = unchecked(summaries.summarise_rivals)
            summarise(first, last, *who, levels, utility, NOTHING_KEPT, WORKSPACE.tile(dim))

        for creator in range(len(positions)):
            in_parts(work, blocks, self.threads)
            alone = self.among(slice(creator, creator + 1))
            alone._summary, alone._summarised = levels[-1], False
            yield creator, alone
            standing.coordinates[creator] = users.scorer.encode(positions[creator : creator + 1])

    def _blank_levels(self) -> Rows:
        halvings = max(len(self.creators) - 1, 1).bit_length()
        levels = aligned_empty(1 + halvings, *self.users.blank.shape[:2])
        levels[0] = self.users.blank
        return levels

    def sample_utility(self, rng: np.random.Generator) -> Array:
        """Return, for each user, the relevance of one match drawn from its probabilities."""
        users, matching = self.users, self.users.matching
        chance, utility = users.pack(rng.random(len(users))), users.pack(0)
        sample = compiled(summaries.build_sample, matching.leave_one_out, matching.counterfactual)

        def work(first: int, last: int) -> None:
            room = aligned_empty(matching.rival_rows), WORKSPACE.tile(users.blocks.shape[1])
            sample(
                first, last, users.for_kernels, self._asked, self._summary, chance, utility, *room
            )

        in_parts(work, len(utility), self.threads)
        if matching.outside_option is not None:
            utility[chance >= 0] = matching.outside_option
        return users.unpack(utility)

    def pay(self, rule: PayRule, weights: ArrayLike = 1.0) -> Array:
        """Return each creator's total, (n,), under one weight for all users or (m,)."""
        return self.climb(rule, weights).pay

    def audience(self, mass: Array) -> Array:
        """Return how many users, of `mass` (m,), each creator is matched with in expectation."""
        if self._audience is None or self._audience[0] is not mass:
            self._audience = mass, self.pay(_EXPOSURE, mass) * self.present
        return self._audience[1].copy()

    def pay_at(self, rule: PayRule, weights: ArrayLike, points: Array) -> Array:
        """Return each creator's total, (n, p), at `points`: (p, d) for all, or (n, p, d)."""
        return self.climb(rule, weights, jumps=points).trial_pay

    def climb(
        self,
        rule: PayRule,
        weights: ArrayLike,
        steps: Array | None = None,
        *,
        jumps: Array | None = None,
        errors: Array | None = None,
        terms: Terms = PAY_ALONE,
        in_turn: NDArray[np.bool_] | slice | None = None,
    ) -> Climb:
        """Try `jumps`, as in `pay_at`, and then `steps` (n, rounds, candidates, d).

        Each round goes on from the best of the last, if that gave a higher payoff on these
        `terms`; see `kernels.search`, also for `errors`. With `in_turn`, the creators that it picks
        search, and each sees where earlier ones went. Unless the scorer is `searchable`, steps
        and their ends are in its encoded coordinates.
        """
        users, scorer, formula = self.users, self.users.scorer, rule.formula()
        (blocks, dim, _), count = users.blocks.shape, len(self.creators)
        steps = (
            np.empty((count, 0, 0, dim)) if steps is None else np.ascontiguousarray(steps, float)
        )
        if jumps is None:
            jumps = np.empty((1, 0, dim))
        else:
            jumps = np.ascontiguousarray(
                jumps if scorer.searchable else scorer.encode(jumps), float
            )
            jumps = jumps[None] if jumps.ndim == 2 else jumps
        (_, rounds, candidates, _), (_, points, _) = steps.shape, jumps.shape
        if steps.shape[::3] != (count, dim) or jumps.shape[::2] not in ((count, dim), (1, dim)):
            raise ValueError(f"steps {steps.shape} or points {jumps.shape} do not fit {count, dim}")
        if errors is not None:
            seen = rounds * (candidates + 1) + (points and points + 1)
            errors = np.ascontiguousarray(errors, float).reshape(count, seen)
        moved = (self.creators if scorer.searchable else self._asked.coordinates).copy()
        totals = np.zeros((count, 1 + points + rounds * candidates))
        plan = search.Search(jumps, steps, _NO_ERRORS if errors is None else errors, moved, totals)
        routine, *rivals_need = users.earning(formula.program)
        pay = loops.Pay(routine, formula.constants, users.pack(weights), float(rule.floor))
        asked = pay, terms._replace(encode=scorer.encoder) if scorer.encodes else terms, plan
        room = blocks if points or rounds else 1, dim, *rivals_need
        kept = WORKSPACE.kept(self._token)

        if in_turn is None:
            who = users.for_kernels, self._asked, self._summary, self._summarised

            def work(first: int, last: int) -> None:
                memory = WORKSPACE.memory(*room, min(count, LARGEST_TILE))
                unchecked(search.climb)(first, last, *who, kept, *asked, memory)

            in_parts(work, count, self.threads)
        else:
            standing = Creators(self._asked.coordinates.copy(), self.quality, self.present)
            rivals = users.for_kernels, standing, self._blank_levels(), users.empty(), kept
            self._token = object()  # What is kept follows the movers.
            movers, memory = np.arange(count)[in_turn], WORKSPACE.memory(*room, 1)
            routines = (
                summaries.SUMMARISE.address(summaries.summarise),
                search.CLIMB.address(search.climb),
            )
            unchecked(search.climb_in_turn)(routines, movers, *rivals, *asked, memory)
        if not math.isfinite(totals.sum()):
            raise ValueError(f"{rule.name} gave NaN or infinity")
        return Climb(totals[:, 0].copy(), totals[:, 1:], moved)

    def gradient(self, rule: PayRule, weights: ArrayLike, temperature: float) -> Array:
        """Return the gradient of each creator's total in its own position, (n, d).

        Under the rule `contribution` it is the gradient of total user utility. The slope in
        relevance is a difference, small beside `temperature`, so that it also sees the edge of a
        top K. A rule's floor is left out.
        """
        users, scorer, formula = self.users, self.users.scorer, rule.formula()
        routine = users.rising(formula.program)
        pay = loops.Pay(routine, formula.constants, users.pack(weights), -np.inf)
        kernel, frame, constants = scorer.for_gradients
        asked = Creators(self._asked.coordinates, self.quality, self.present & self._summarised)
        gradient, dim = np.empty_like(asked.coordinates), users.blocks.shape[1]
        given = users.blocks, frame, constants, asked, self._summary, pay

        def work(first: int, last: int) -> None:
            room = WORKSPACE.tile(dim), WORKSPACE.for_slopes(dim, users.matching.rival_rows)
            kernel(first, last, *given, 0.02 * min(temperature, 1.0), gradient, *room)

        in_parts(work, len(gradient), self.threads)
        if not math.isfinite(gradient.sum()):
            raise ValueError(f"{rule.name} has a gradient of NaN or infinity")
        return scorer.by_position(gradient, self.creators)

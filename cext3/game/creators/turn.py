"""Some creators' turn to move, and the questions that they may ask of the engine."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from cext3.game.config import GameConfig
from cext3.game.content_space import ContentSpace, compiled_step
from cext3.game.costs import compiled_cost, cost_gradient
from cext3.game.creators.behaviour import Behaviour, Plan, Searcher, keeps_to_the_space
from cext3.game.geometry import numerical_gradient
from cext3.game.incentives import Incentives
from cext3.game.kernels.arrays import stretch
from cext3.game.kernels.compilation import compiled
from cext3.game.kernels.search import Terms
from cext3.game.lazy import lazy
from cext3.game.market import Market
from cext3.game.population import Array, Indices, checked

_COORDINATES_AT_ONCE = 4_000_000


def draw_steps(shape: tuple[int, ...], length: float, rng: np.random.Generator) -> Array:
    """Return steps of one length in uniform directions; the last axis of `shape` is d."""
    steps = rng.standard_normal(shape)
    compiled(stretch)(steps.reshape(-1, shape[-1]), float(length))
    return steps


@dataclass
class Turn:
    """k creators decide at once, each as if all others stood still.

    A payoff is pay less costs, as creators see it: with `payoff_noise`, and a turn's `noise`.
    """

    config: GameConfig
    space: ContentSpace
    users: Array
    """(m, d), read-only."""
    incentives: Incentives
    market: Market
    """About these creators alone."""
    ids: Indices
    """(k,): their places among all creators."""
    rng: np.random.Generator
    """Draw the same amount whatever the payoffs are, and methods stay paired."""
    noise: np.random.Generator | None = None
    memory: dict[Any, Any] = field(default_factory=dict)
    """The behaviour's own, for the whole episode. Index what it keeps for creators by `ids`."""

    @property
    def positions(self) -> Array:
        """(k, d): a copy, which a behaviour may change."""
        return self.market.creators.copy()

    @lazy
    def payoff(self) -> Array:
        """(k,): the payoff of staying."""
        return self.incentives.net(self.ids, self._totals, self.market.creators[:, None])[:, 0]

    @lazy
    def _totals(self) -> Array:
        """(k, 1), where creators stand."""
        terms = self.incentives
        if self.market is terms.market:
            return terms.totals[:, None].copy()
        return self.market.pay(terms.rule, terms.weights)[:, None]

    def payoff_at(self, points: Array, *, allowed: bool = False) -> Array:
        """Return (k, p) payoffs at `points`: (p, d) for all, or (k, p, d), its own for each.

        Points are first projected into the content space, unless they are known to be `allowed`.
        """
        points = np.asarray(points, np.float64)
        shape = (len(self.ids), *points.shape[-2:-1], self.config.dim)
        if points.shape not in (shape, shape[1:]) or points.ndim < 2:
            raise ValueError(
                f"points must be (p, d) or (k, p, d), here {shape}, not {points.shape}"
            )
        payoffs = self._payoff_at(points if allowed else self.space.project(points))
        errors = self.draw_errors(payoffs.shape)
        return payoffs if errors is None else payoffs + np.abs(self.payoff)[:, None] * errors

    def gradient(self) -> Array:
        """Return the gradient of each payoff, (k, d), along the content space."""
        terms, here = self.incentives, self.market.creators
        slope = self.market.gradient(terms.rule, terms.weights, self.config.temperature)
        if (schedule := terms.linear_schedule) is not None:
            slope *= schedule.rate
            if terms.costs is not None:
                slope -= cost_gradient(terms.costs, here)
        else:
            totals = self._totals

            def net(totals: Array, points: Array) -> Array:
                return terms.net(self.ids, totals, points[:, None])[:, 0]

            slope *= numerical_gradient(lambda total: net(total, here), totals)
            slope += numerical_gradient(lambda points: net(totals, points), here)
        if (errors := self.draw_errors(slope.shape)) is not None and self.config.step_size:
            slope += np.abs(self.payoff)[:, None] * errors / self.config.step_size
        return self.space.along(here, slope)

    def random_steps(self, rounds: int, candidates: int, length: float) -> Array:
        """Return (k, rounds, candidates, d) steps of one length in uniform directions."""
        return draw_steps((len(self.ids), rounds, candidates, self.config.dim), length, self.rng)

    def climb(self, steps: Array) -> Array:
        """Try `steps` (k, rounds, candidates, d), going on from each round's best if it pays more.

        Return where that ends.
        """
        return self.follow(Plan(steps))

    def follow(self, plan: Plan, *, one_by_one: bool = False) -> Array:
        """Return where a search ends. `one_by_one`, each creator sees where earlier ones went."""
        incentives, terms = self.incentives, self._compiled_terms(plan)
        if terms is None and one_by_one:
            moved = self.positions
            for row, turn in self._one_by_one(moved):
                moved[row] = turn.follow(plan.of(row))
            return moved
        errors = self.draw_errors((len(self.ids), plan.payoffs_seen))
        if terms is None:
            moved = self._follow_in_numpy(plan, errors)
        else:
            movers = (slice(None) if plan.movers is None else plan.movers) if one_by_one else None
            asked = incentives.rule, incentives.weights, plan.steps
            pay, _, moved = self.market.climb(
                *asked, jumps=plan.jumps, errors=errors, terms=terms, in_turn=movers
            )
            if not one_by_one:
                self._note_standing(pay)
        return (
            moved if plan.movers is None else np.where(plan.movers[:, None], moved, self.positions)
        )

    def _compiled_terms(self, plan: Plan) -> Terms | None:
        """Return the terms on which a kernel can run the whole search, if it can."""
        projection = compiled_step(self.space) if plan.steps.size else {}
        cost = compiled_cost(self.incentives.costs)
        if projection is None or cost is None or not self.market.users.scorer.searchable:
            return None
        if (paid := self.incentives.linear_schedule) is None:
            return None
        return Terms(float(paid.rate), float(paid.base), float(paid.retainer), **cost, **projection)

    def _follow_in_numpy(self, plan: Plan, errors: Array | None) -> Array:
        here, held, rows = self.positions, None, np.arange(len(self.ids))
        for turn in range(0 if plan.jumps is None else -1, plan.steps.shape[1]):
            if plan.jumps is not None and turn < 0:
                trials = plan.jumps
            else:
                trials = self.space.step(here[:, None], plan.steps[:, turn])
            payoffs = self._payoff_at(trials)
            held = self.payoff if held is None else held
            # Staying comes first, so that it wins a tie.
            seen = true = np.column_stack([held, payoffs])
            if errors is not None:
                seen = true + np.abs(held)[:, None] * np.roll(errors[:, : true.shape[1]], 1, axis=1)
                errors = errors[:, true.shape[1] :]
            best = seen.argmax(axis=1)
            chosen = trials[best - 1] if trials.ndim == 2 else trials[rows, best - 1]
            here, held = np.where(best[:, None] > 0, chosen, here), true[rows, best]
        return here

    def among(self, rows: Indices, name: object) -> Self:
        """Return the turn of some of these creators, with a memory of its own under `name`."""
        market, memory = self.market.among(rows), self.memory.setdefault(name, {})
        return replace(self, market=market, ids=self.ids[rows], memory=memory)

    def taken_by(self, behaviour: Behaviour, *, one_by_one: bool = False) -> Array:
        """Return creators' next content. `one_by_one`, each sees where earlier ones went."""
        if one_by_one and isinstance(behaviour, Searcher) and behaviour.only_follows_its_plan:
            content = self.follow(behaviour.plan(self), one_by_one=True)
        elif one_by_one:
            content = self.positions
            for row, turn in self._one_by_one(content):
                content[row] = turn.taken_by(behaviour)
        else:
            content = behaviour.respond(self)
        if keeps_to_the_space(behaviour):
            return content
        name = f"the content from {type(behaviour).__name__}"
        return checked(name, content, self.market.creators.shape, signed=True).copy()

    def _one_by_one(self, positions: Array) -> Iterator[tuple[int, Self]]:
        for row, market in self.market.in_turn(positions):
            yield row, replace(self, market=market, ids=self.ids[row : row + 1])

    def _note_standing(self, totals: Array) -> None:
        """Every question also answers what creators earn where they stand."""
        self._totals = totals[:, None].copy()
        if self.market is self.incentives.market:
            self.incentives.totals = totals

    def _payoff_at(self, points: Array) -> Array:
        terms, payoffs = self.incentives, []
        width = len(terms.market.creators) if terms.payouts else len(self.ids)
        chunk = 1 + _COORDINATES_AT_ONCE // (width * self.config.dim)
        for start in range(0, points.shape[-2], chunk):
            part = points[..., start : start + chunk, :]
            standing, totals, _ = self.market.climb(terms.rule, terms.weights, jumps=part)
            self._note_standing(standing)
            payoffs.append(terms.net(self.ids, totals, part))
        return payoffs[0] if len(payoffs) == 1 else np.hstack(payoffs)

    def draw_errors(self, shape: tuple[int, ...]) -> Array | None:
        """Return errors in payoffs, as shares of the current one, if creators make any."""
        if self.noise is None or not self.config.payoff_noise:
            return None
        return self.noise.normal(0, self.config.payoff_noise, shape)

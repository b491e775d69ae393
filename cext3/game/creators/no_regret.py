"""No-regret learning over a menu of content."""

import math
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from cext3.game.creators.behaviour import Behaviour
from cext3.game.population import Array

if TYPE_CHECKING:
    from cext3.game.creators.turn import Turn


class NoRegret(Behaviour):
    """Hedge: draws content with odds exp(rate x what it would have earned so far).

    The menu is a finite content space, or else drawn once for the episode. The rate is that of
    AdaHedge (de Rooij et al., 2014), which needs no knowledge of the size of payoffs.
    """

    always_allowed: ClassVar[bool] = True

    actions: int = Field(default=64, ge=2, le=10_000)
    """Points on the menu, where the content space is not finite."""

    def respond(self, turn: "Turn") -> Array:
        memory = turn.memory
        if not memory:
            memory["menu"] = menu = turn.space.candidates(self.actions, turn.users, turn.rng)
            shape = turn.config.n_creators, len(menu)
            memory["earned"], memory["strategy"] = np.zeros(shape), np.full(shape, 1 / len(menu))
            memory["gap"], memory["level"] = np.zeros((2, turn.config.n_creators, 1))
        ids = slice(None) if len(turn.ids) == turn.config.n_creators else turn.ids
        payoffs = turn.payoff_at(memory["menu"], allowed=True)
        earned, gap = memory["earned"][ids] + payoffs, memory["gap"][ids]
        best = earned.max(axis=1, keepdims=True)
        # The rate falls by as much as the soft maximum has outrun what the strategy earned.
        expected = memory["level"][ids] + np.vecdot(memory["strategy"][ids], payoffs)[:, None]
        gap = gap + np.maximum(_soft_maximum(earned, best, gap)[1] - expected, 0)
        strategy, memory["level"][ids] = _soft_maximum(earned, best, gap)
        memory["earned"][ids], memory["gap"][ids], memory["strategy"][ids] = earned, gap, strategy
        passed = strategy.cumsum(axis=1) < turn.rng.random((len(gap), 1))
        passed[:, -1] = False
        return np.asarray(memory["menu"][passed.argmin(axis=1)])


def _soft_maximum(earned: Array, best: Array, gap: Array) -> tuple[Array, Array]:
    """Return Hedge's strategy (k, p), and log(mean(exp(rate x earned))) / rate, (k, 1)."""
    actions = earned.shape[1]
    spread = np.maximum(gap / math.log(max(actions, 2)), 1e-200)
    odds = np.exp((earned - best) / spread)
    pool = odds.sum(axis=1, keepdims=True)
    return odds / pool, best + spread * np.log(pool / actions)

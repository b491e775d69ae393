"""Best response: a search of the whole content space."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from cext3.game.creators.behaviour import Plan, Searcher

if TYPE_CHECKING:
    from cext3.game.config import GameConfig
    from cext3.game.creators.turn import Turn


class BestResponse(Searcher):
    """Jumps to the best content that it finds, and stays if none is better.

    It is exact in a finite space. Elsewhere it compares candidates from all over the space, and
    refines the best with ever shorter steps.
    """

    always_allowed: ClassVar[bool] = True

    candidates: int = Field(default=32, ge=1, le=10_000)
    """Points compared, besides the corners of a simplex."""
    refinements: int = Field(default=8, ge=0, le=100)
    """Rounds of four random steps, the first as long as `step_size`, and each 0.7 of the last."""
    chance: float = Field(default=1.0, gt=0, le=1)
    """The chance that a creator reconsiders in an epoch. If all jump at once, they overshoot."""

    def objection(self, config: "GameConfig") -> str | None:
        if config.relevance_is_unlimited and config.costs is None:
            return (
                "longer content is always more relevant here, so no response is best; "
                "bound the content_space, or set costs"
            )
        return None

    def plan(self, turn: "Turn") -> Plan:
        points = turn.space.candidates(self.candidates, turn.users, turn.rng)
        rounds = 0 if turn.space.discrete else self.refinements
        steps = turn.random_steps(rounds, 4, turn.config.step_size)
        steps *= 0.7 ** np.arange(rounds)[:, None, None]
        return Plan(steps, points, turn.rng.random(len(steps)) < self.chance)

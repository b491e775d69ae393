"""Gradient ascent on one's own payoff."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from cext3.game.content_space import CONTENT_SPACES
from cext3.game.creators.behaviour import Behaviour
from cext3.game.geometry import unit_length
from cext3.game.population import Array

if TYPE_CHECKING:
    from cext3.game.config import GameConfig
    from cext3.game.creators.turn import Turn


_SHORTENINGS = 0.25 ** np.arange(4)


class GradientAscent(Behaviour):
    """Takes one step up the gradient each epoch.

    By default it takes the best of `step_size` and three ever shorter steps, if one pays more, so
    that the units of pay do not matter and a cost of moving is weighed.
    """

    learning_rate: float | None = Field(default=None, gt=0, le=1e6)
    """If set, the step is this times the gradient, whatever it pays."""

    @property
    def always_allowed(self) -> bool:
        return self.learning_rate is None

    def objection(self, config: "GameConfig") -> str | None:
        if CONTENT_SPACES(config.content_space).discrete:
            return "a finite content space has no gradient; use best_response or no_regret"
        return None

    def respond(self, turn: "Turn") -> Array:
        slope = turn.gradient()
        if self.learning_rate is not None:
            return turn.positions + self.learning_rate * slope
        lengths = turn.config.step_size * _SHORTENINGS
        return turn.climb(unit_length(slope)[:, None, None] * lengths[:, None])

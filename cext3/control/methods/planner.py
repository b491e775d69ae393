"""The paper's lever, one weight for each group, steered by a model of creators' response."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from cext3.control.method import Controller, Method, Move, Parameters
from cext3.control.weights import renormalise
from cext3.game.config import GameConfig
from cext3.game.content_space import CONTENT_SPACES

if TYPE_CHECKING:
    from cext3.game.epoch import Epoch
    from cext3.game.simulator import Simulator

_KEPT = 3
"""Candidates that survive a round of search, and past choices that start the next."""


class Planner(Method):
    """Searches each epoch for the group weights on pay that best steer creators to more welfare.

    A creator that takes steps of a fixed length follows the direction of its pay gradient,
    whatever its size. So the best weights swing from epoch to epoch, and the swings spread
    creators further than any constant weights do. It sees only the queries of past epochs.
    """

    observes: ClassVar[str] = "all positions"
    changes: ClassVar[str] = "group weights on pay"

    candidates: int = Field(default=48, ge=1, le=10_000)
    """Weight vectors scored in a round of search."""
    rounds: int = Field(default=3, ge=1, le=100)
    """Rounds of search, each half as wide as the last."""
    inertia: float = Field(default=0.05, gt=0)
    """The share of its pay that a step must gain before a creator is modelled as moving."""
    stirring: float = Field(default=0.15, ge=0)
    """The worth of movement in any direction, beside 1 for movement straight up the gradient."""

    def objection(self, config: GameConfig) -> str | None:
        if CONTENT_SPACES(config.content_space).discrete:
            return "it steers creators along gradients, and a finite content space has none"
        return None

    def controller(self, simulator: "Simulator", parameters: Parameters) -> Controller:
        from cext3.control.response import ResponseModel

        config, model = simulator.config, ResponseModel(simulator)
        recent = np.ones((1, config.n_groups))

        def decide(epoch: "Epoch | None") -> Move:
            nonlocal recent
            if epoch is not None:
                model.look_at(epoch)
                best = recent
                for width in 1.5 / 2 ** np.arange(self.rounds):
                    tried = self._around(best, width, config, simulator.platform_rng)
                    uphill, movement = model.predict(tried, self.inertia)
                    best = tried[
                        np.argsort(-uphill - self.stirring * movement, kind="stable")[:_KEPT]
                    ]
                recent = np.vstack([best[:1], recent[:_KEPT]])
            return Move(recent[0])

        return decide

    def _around(
        self, parents: np.ndarray, width: float, config: GameConfig, rng: np.random.Generator
    ) -> np.ndarray:
        """Return the parents and random weights near them, each as Eq. 9 leaves it."""
        chosen = parents[rng.integers(len(parents), size=self.candidates)]
        children = chosen * rng.lognormal(0, width, chosen.shape)
        return np.vstack([parents, renormalise(children, config)])

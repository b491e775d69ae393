"""UIR with one weight for each user."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from cext3.control.method import Controller, Lever, Method, Move, Parameters
from cext3.control.weights import reweight

if TYPE_CHECKING:
    from cext3.game.epoch import Epoch
    from cext3.game.simulator import Simulator


class UserUIR(Method):
    """Pays creators more for serving single users whose utility is low, as `uir` does for groups.

    Its weights have the same bounds as UIR's.
    """

    observes: ClassVar[str] = "each user's utility"
    changes: ClassVar[str] = "user weights on pay"
    lever: ClassVar[Lever] = "user_weights"

    alpha: float = Field(default=0.1, ge=0, le=100)
    """Step size."""

    def controller(self, simulator: "Simulator", parameters: Parameters) -> Controller:
        weights = np.ones(len(simulator.groups))

        def decide(epoch: "Epoch | None") -> Move:
            nonlocal weights
            if epoch is not None:
                exponents = -self.alpha * epoch.observed_user_utility
                weights = reweight(weights, exponents, simulator.config, simulator.mass)
            return Move(user_weights=weights)

        return decide

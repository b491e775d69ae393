"""User importance reweighting (Eq. 1)."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from cext3.control.method import Controller, Method, Move, Parameters
from cext3.control.weights import reweight, uir_step_size

if TYPE_CHECKING:
    from cext3.game.epoch import Epoch
    from cext3.game.simulator import Simulator


class UIR(Method):
    """User importance reweighting: pays creators more for serving groups whose utility is low.

    Its step sizes are the game's settings.
    """

    observes: ClassVar[str] = "group utilities"
    changes: ClassVar[str] = "group weights on pay"

    def controller(self, simulator: "Simulator", parameters: Parameters) -> Controller:
        config = simulator.config
        weights = np.ones(config.n_groups)

        def decide(epoch: "Epoch | None") -> Move:
            nonlocal weights
            if epoch is not None:
                alpha = uir_step_size(config, simulator.epoch)
                weights = reweight(weights, -alpha * epoch.observed_utility, config)
            return self._move(weights, simulator)

        return decide

    def _move(self, weights: np.ndarray, simulator: "Simulator") -> Move:
        return Move(weights)

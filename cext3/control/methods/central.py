"""The yardstick: a platform that places the creators itself."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from cext3.control.method import Controller, Lever, Method, Move, Parameters

if TYPE_CHECKING:
    from cext3.game.simulator import Epoch, Simulator


class Central(Method):
    """Gradient ascent on welfare. It finds a good placement, not a proven bound."""

    observes: ClassVar[str] = "all positions"
    changes: ClassVar[str] = "places creators itself (yardstick)"
    lever: ClassVar[Lever] = "placement"

    first_step: float = Field(default=0.15, gt=0, le=1)
    """Length of a creator's first step, as a share of the radius."""
    last_step: float = Field(default=0.007, gt=0, le=1)
    """Length of its last step. Steps shrink geometrically."""
    momentum: float = Field(default=0.85, ge=0, lt=1)
    """Share of its direction that a creator keeps from one epoch to the next."""

    def controller(self, simulator: "Simulator", parameters: Parameters) -> Controller:
        from cext3.game.gradient import pay_gradient
        from cext3.game.market import Market
        from cext3.game.pay import PayRule, contribution

        config = simulator.config
        lengths = config.radius * np.geomspace(self.first_step, self.last_step, config.epochs)
        heading = np.zeros_like(simulator.creators)

        def decide(epoch: "Epoch | None") -> Move:
            if epoch is None:
                # Where creators happen to start is no concern of a platform that places them.
                odds = simulator.mass / simulator.mass.sum()
                pairs = simulator.platform_rng.choice(len(odds), (2, config.n_creators), p=odds)
                first, second = simulator.users[pairs]
                return Move(placement=0.9 * first + 0.1 * second)
            market = Market(epoch.market.audience, simulator.creators, simulator.threads)
            slope = pay_gradient(market, PayRule(contribution), simulator.mass, config.temperature)
            # Unit length, or a creator with a small share would never move.
            slope /= np.maximum(np.linalg.norm(slope, axis=1, keepdims=True), 1e-300)
            heading[:] = self.momentum * heading + (1 - self.momentum) * slope
            return Move(placement=simulator.creators + lengths[simulator.epoch] * heading)

        return decide

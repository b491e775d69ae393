"""The yardstick: a platform that places the creators itself."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from cext3.control.method import Controller, Lever, Method, Move, Parameters
from cext3.game.config import GameConfig

if TYPE_CHECKING:
    from cext3.game.epoch import Epoch
    from cext3.game.simulator import Simulator


class Central(Method):
    """A yardstick: the platform places creators itself, by gradient ascent on welfare.

    It finds a good placement, not a proven bound.
    """

    observes: ClassVar[str] = "all positions"
    changes: ClassVar[str] = "places creators itself (yardstick)"
    lever: ClassVar[Lever] = "placement"

    first_step: float = Field(default=0.15, gt=0, le=1)
    """Length of a creator's first step, as a share of the radius, or of 1 for a dot product."""
    last_step: float = Field(default=0.007, gt=0, le=1)
    """Length of its last step. Steps shrink geometrically."""
    momentum: float = Field(default=0.85, ge=0, lt=1)
    """Share of its direction that a creator keeps from one epoch to the next."""

    def objection(self, config: GameConfig) -> str | None:
        return config.why_no_placement_is_best

    def controller(self, simulator: "Simulator", parameters: Parameters) -> Controller:
        from cext3.game.placement import WelfareAscent, spread_like_users

        config = simulator.config
        lengths = simulator.scorer.unit * np.geomspace(
            self.first_step, self.last_step, config.epochs
        )
        ascent = WelfareAscent(simulator.space, config.temperature, self.momentum)

        def decide(epoch: "Epoch | None") -> Move:
            if epoch is None:
                # Where creators happen to start is no concern of a platform that places them.
                where = simulator.users, simulator.mass, config.n_creators
                return Move(placement=spread_like_users(*where, simulator.platform_rng))
            market = simulator.market(epoch.market.users)
            return Move(placement=ascent.step(market, epoch.user_mass, lengths[simulator.epoch]))

        return decide

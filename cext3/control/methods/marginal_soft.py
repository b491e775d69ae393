"""Marginal pay that does not drive creators away when matching is sharp."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import Field

from cext3.control.method import Lever, Method
from cext3.game.config import GameConfig

if TYPE_CHECKING:
    from cext3.game.simulator import Mechanism


def softened(relevance: Any, share: Any, gain: Any, forgiven: float, engagement: float) -> Any:
    return gain - forgiven * np.minimum(gain, 0.0) + engagement * relevance * share


class MarginalSoft(Method):
    """Pays marginal contribution, but where matching is sharp it forgives the negative part and
    adds some pay for engagement.

    At low temperature a creator that is nobody's best only dilutes matches. Its marginal pay is
    negative and rises towards zero as it retreats, so it leaves and never finds a niche.
    """

    observes: ClassVar[str] = "relevance scores"
    changes: ClassVar[str] = "pay rule"
    lever: ClassVar[Lever] = "pay"

    crossover: float = Field(default=0.04, gt=0)
    """The temperature at which pay is half softened."""
    engagement: float = Field(default=0.25, ge=0)
    """The share of engagement that is paid on top when pay is fully softened."""

    def mechanism(self, config: GameConfig) -> "Mechanism":
        from cext3.game.pay import PayRule
        from cext3.game.simulator import Mechanism

        softness = 1 / (1 + (config.temperature / self.crossover) ** 4)
        return Mechanism(PayRule(softened, (softness, softness * self.engagement)))

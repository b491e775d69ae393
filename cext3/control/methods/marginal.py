"""Pay by marginal contribution to users' utility."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from cext3.control.method import Lever, Method
from cext3.game.config import GameConfig

if TYPE_CHECKING:
    from cext3.game.simulator import Mechanism


class Marginal(Method):
    """Pays a creator its marginal contribution: users' total utility with it, less without it.

    A creator that moves alone then gains exactly what users gain. Pay can be negative.
    """

    observes: ClassVar[str] = "relevance scores"
    changes: ClassVar[str] = "pay rule"
    lever: ClassVar[Lever] = "pay"

    floor: float | None = None
    """The least that a creator is paid in an epoch."""
    score_noise: float = Field(default=0.0, ge=0, le=10)
    """Spread of the lasting error in the relevance scores from which pay is reckoned."""

    def mechanism(self, config: GameConfig) -> "Mechanism":
        from cext3.game.pay import PayRule, contribution
        from cext3.game.simulator import Mechanism

        rule = PayRule(contribution, floor=-np.inf if self.floor is None else self.floor)
        return Mechanism(rule, score_noise=self.score_noise)

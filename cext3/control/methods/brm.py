"""Backward rewarding: our own form of the mechanism in Yao et al. (arXiv 2306.07893)."""

from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from cext3.control.method import Lever, Method
from cext3.game.config import GameConfig

if TYPE_CHECKING:
    from cext3.game.simulator import Mechanism


class BRM(Method):
    """Backward rewarding: pays a creator for what it adds to each user's ranked list.

    Rank i gets the sum over k >= i of (relevance_k - relevance_k+1) / log2(k + 1). Matching is
    unchanged.
    """

    observes: ClassVar[str] = "relevance scores"
    changes: ClassVar[str] = "pay rule"
    lever: ClassVar[Lever] = "pay"

    ranks: int = Field(default=20, ge=1, le=1000)
    """Ranks that are paid."""

    def mechanism(self, config: GameConfig) -> "Mechanism":
        from cext3.game.matching.ranked import RANKED_LIST
        from cext3.game.pay import PayRule, contribution
        from cext3.game.simulator import Mechanism

        return Mechanism(PayRule(contribution), pay_matching=RANKED_LIST, pay_top_k=self.ranks)

"""The pay rule that holds across worlds."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from cext3.control.levers import Lever
from cext3.control.method import Controller, Method, Move, Parameters
from cext3.control.methods.marginal_soft import softened
from cext3.game.config import GameConfig
from cext3.game.pay import CONTRIBUTION, Engagement, PayRule
from cext3.game.payout import LinearSchedule, Payout, Schedule, Statement, share_out
from cext3.game.population import Array

if TYPE_CHECKING:
    from cext3.game.epoch import Epoch
    from cext3.game.incentives import Incentives
    from cext3.game.market import Market
    from cext3.game.simulator import Mechanism, Simulator

_NEGLIGIBLE_SOFTNESS = 1e-4


class RetainedBudget(Payout):
    """Shares a budget by totals, in which content that has not changed counts `retainer` more."""

    budget: float
    retainer: float

    def schedule(self, books: Statement, history: Sequence[Statement]) -> Schedule:
        kept = history[-1].position
        claims = LinearSchedule(retainer=self.retainer, kept=kept)(books.total, books.position)
        shares = share_out(self.budget, claims[books.present])
        return LinearSchedule(shares.rate, shares.base, shares.rate * self.retainer, kept)


def _gains_from_moving(terms: "Incentives", after: "Market") -> tuple[Array, Array]:
    """Return what each move would have gained alone, and what it gained beside all the others."""
    market, content = terms.market, after.creators
    movers = np.flatnonzero((content != market.creators).any(axis=1) & market.present)
    if not len(movers):
        return np.zeros(0), np.zeros(0)
    old, new = market.creators[movers, None], content[movers, None]
    hoped = market.among(movers).pay_at(terms.rule, terms.weights, new)[:, 0] - terms.totals[movers]
    moved, unmoved, _ = after.among(movers).climb(terms.rule, terms.weights, jumps=old)
    return hoped[hoped > 0], (moved - unmoved[:, 0])[hoped > 0]


class RobustPay(Method):
    """Shares a fixed budget by what each creator adds to users' utility, with a bonus for
    unchanged content that stops creators from all rushing to the same gap.

    Pay is never negative. It rests on the platform's scores and on creators' past content alone.
    """

    observes: ClassVar[str] = "relevance scores, creators' past content"
    changes: ClassVar[str] = "pay rule, within a budget"
    lever: ClassVar[Lever] = "pay"

    budget: float | None = Field(default=None, gt=0, le=1e12)
    """The sum paid in each epoch. Left out, it is what engagement would pay in the first."""
    phase_in: float = Field(default=10.0, ge=0)
    """Epochs in which the softening of marginal pay falls by a factor of e."""
    engagement: float = Field(default=0.25, ge=0)
    """The share of engagement that is paid on top at the start."""
    least_realised: float = Field(default=0.5, le=1)
    """The retainer rises if moves gained less than this share of what each would have alone."""
    retainer_decay: float = Field(default=0.8, gt=0, lt=1)
    """Otherwise it is multiplied by this."""
    fewest_creators: int = Field(default=4, ge=0)
    """With fewer creators, whose contest is what drives effort, the budget follows engagement."""
    score_noise: float = Field(default=0.0, ge=0, le=10)
    """Spread of the lasting error in the relevance scores from which pay is reckoned."""

    def mechanism(self, config: GameConfig) -> "Mechanism":
        from cext3.game.simulator import Mechanism

        return Mechanism(CONTRIBUTION, score_noise=self.score_noise)

    def controller(self, simulator: "Simulator", parameters: Parameters) -> Controller:
        budget = self.budget or float(np.abs(simulator.market().utility) @ simulator.mass) or 1.0
        retainer = 0.0

        def decide(epoch: "Epoch | None") -> Move:
            nonlocal retainer
            if simulator.present.sum() < self.fewest_creators:
                retainer, rule = 0.0, Engagement().rule()
            else:
                rule = self._rule(simulator.epoch)
                if epoch is not None:
                    retainer = self._next_retainer(retainer, epoch.incentives, simulator)
            return Move(pay=rule, payout=RetainedBudget(budget=budget, retainer=retainer))

        return decide

    def _rule(self, epochs_run: int) -> PayRule:
        """Forgiving at first, so that creators who are nobody's best find a niche and stay."""
        # Counted from a half, since a softness of exactly 1 would need a kernel of its own.
        softness = np.exp(-(epochs_run + 0.5) / self.phase_in) if self.phase_in else 0.0
        if softness < _NEGLIGIBLE_SOFTNESS:
            return CONTRIBUTION
        return PayRule(softened, (softness, softness * self.engagement))

    def _next_retainer(self, retainer: float, terms: "Incentives", simulator: "Simulator") -> float:
        """When moves spoil one another, offer enough to have kept half of the movers still."""
        if np.array_equal(simulator.present, terms.market.present):
            after = simulator.market(terms.market.users)  # often the coming epoch's own
        else:
            after = terms.market.replace(simulator.creators)
        hoped, realised = _gains_from_moving(terms, after)
        if realised.sum() < self.least_realised * hoped.sum():
            return max(retainer, float(np.median(hoped)))
        return retainer * self.retainer_decay

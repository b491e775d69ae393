"""Experiment 2: does pacing keep to the budget, across learning rates and budgets?"""

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from cext3.promotion.arrays import Array
from cext3.promotion.experiments.trials import Experiment, axis
from cext3.record import Record, Variable


class BudgetExperiment(Experiment):
    """Experiment 2: how closely a pacer's spending follows its budget.

    First-price auctions against a rival who bids U[0, 1].

    The printed pacer knows that curve and runs without a cap, or no overspending could show.
    The adaptive pacer runs inside the public bidder, which learns the curve and always caps.
    """

    auctions: PositiveInt = 5000
    """Auctions in a campaign."""
    period: PositiveInt = 100
    """Auctions between the printed pacer's updates."""
    value: PositiveFloat = 1.5
    """Every impression's marginal utility."""
    initial_shadow_price: PositiveFloat = 1.0
    """The printed pacer's lambda_0."""
    etas: tuple[PositiveFloat, ...] = Field((0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000), min_length=1)
    """Learning rates to sweep."""
    budget: PositiveFloat = 1000
    """The budget while eta is swept."""
    budgets: tuple[PositiveFloat, ...] = Field((250, 500, 1000, 2000, 3000, 4000), min_length=1)
    """Budgets to sweep."""
    eta: PositiveFloat = 30
    """The learning rate while the budget is swept. The slides ask for an appropriate one."""

    def run(self, seed: int) -> Record:
        return (
            self._repeat(seed, self._trial)
            | axis("eta", sorted(set(self.etas)), "learning rate of the printed pacer")
            | axis("budget", sorted(set(self.budgets)), "budget")
            | axis("pacer", ("printed", "adaptive"), "pacing rule")
        )

    def _trial(self, rng: np.random.Generator) -> Record:
        rivals = rng.random(self.auctions)
        by_eta = [self._printed_spend(rivals, self.budget, eta) for eta in sorted(set(self.etas))]
        by_budget = [
            (self._printed_spend(rivals, budget, self.eta), self._adaptive_spend(rivals, budget))
            for budget in sorted(set(self.budgets))
        ]
        return {
            "spend_by_eta": Variable(("eta",), by_eta, "spend of the uncapped printed pacer"),
            "spend": Variable(("budget", "pacer"), by_budget, "spend"),
        }

    def _printed_spend(self, rivals: Array, budget: float, eta: float) -> float:
        from cext3.promotion.bidding.pacing import PrintedPacer

        pacer = PrintedPacer(budget, self.auctions, eta, self.initial_shadow_price, self.period)
        for rival in rivals.tolist():
            bid = min(1.0, self.value / (2 * pacer.shadow_price))  # maximises b (value - lambda b)
            pacer.after_auction(bid if bid >= rival else 0.0)
        return pacer.spent

    def _adaptive_spend(self, rivals: Array, budget: float) -> float:
        from cext3.promotion.bidding.bidder import Bidder
        from cext3.promotion.experiments.markets import play

        bidder = Bidder(budget=budget, auctions=self.auctions)
        return play(bidder, np.full(self.auctions, self.value), rivals)[1]

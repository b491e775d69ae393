"""Theorems 3 and 4 in practice: value against the best fixed shadow price, spend and regret."""

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from cext3.promotion.bidding.auctions import Auction
from cext3.promotion.experiments.trials import Experiment, axis
from cext3.promotion.strategies import Strategy
from cext3.record import Record, Variable

AUCTIONS = (Auction(payment="first_price"), Auction(payment="second_price"))


class PacingExperiment(Experiment):
    """What pacing loses beside the best fixed shadow price in hindsight.

    Values are lognormal. Bidders learn the win curve; the benchmark knows it and the future.
    """

    auctions: PositiveInt = 5000
    """Auctions in a campaign, when markets are compared."""
    budget_rates: tuple[PositiveFloat, ...] = Field((0.03, 0.2), min_length=1)
    """Budgets per auction, where rivals bid about 0.5. Regret is measured at the largest."""
    value_spread: float = Field(0.7, ge=0, le=3)
    """The standard deviation of log values."""
    horizons: tuple[PositiveInt, ...] = Field((500, 2000, 8000, 32000), min_length=1)
    """Campaign lengths at which regret is measured, at first price against a uniform rival."""
    eta: PositiveFloat = 1.0
    """The printed pacer's learning rate."""
    initial_shadow_price: PositiveFloat = 1.0
    """The printed pacer's lambda_0."""

    def run(self, seed: int) -> Record:
        from cext3.promotion.experiments.markets import RIVALS

        return (
            self._repeat(seed, self._trial)
            | axis("market", RIVALS, "law of the best rival bid")
            | axis("payment", (auction.payment for auction in AUCTIONS), "payment rule")
            | axis("budget_rate", sorted(set(self.budget_rates)), "budget per auction")
            | axis("horizon", sorted(set(self.horizons)), "auctions")
            | axis("pacer", ("adaptive", "printed"), "pacing rule")
        )

    def _trial(self, rng: np.random.Generator) -> Record:
        import cext3.promotion.experiments.markets as markets
        from cext3.promotion.bidding.bidder import Bidder

        def campaign(
            market: str, auction: Auction, length: int, rate: float, *pacers: Strategy
        ) -> np.ndarray:
            """(pacers, 3): value won, the benchmark's value, and the share of the budget spent."""
            values = rng.lognormal(0, self.value_spread, length)
            rivals = markets.draw_rivals(rng, market, length)
            budget = rate * length
            best = markets.best_fixed_value(market, auction, values, rivals, budget)
            bidders = (
                Bidder(budget=budget, auctions=length, strategy=each, auction=auction)
                for each in pacers
            )
            outcomes = (markets.play(bidder, values, rivals) for bidder in bidders)
            return np.array([(value, best, spend / budget) for value, spend in outcomes])

        adaptive = Strategy()
        printed = Strategy(
            pacer="printed", eta=self.eta, initial_shadow_price=self.initial_shadow_price
        )
        rates = sorted(set(self.budget_rates))
        steady = np.array(
            [
                [
                    [campaign(market, auction, self.auctions, rate, adaptive)[0] for rate in rates]
                    for auction in AUCTIONS
                ]
                for market in markets.RIVALS
            ]
        )
        growing = np.array(
            [
                campaign("uniform", AUCTIONS[0], length, rates[-1], adaptive, printed)
                for length in sorted(set(self.horizons))
            ]
        )
        dims = ("market", "payment", "budget_rate")
        regret = growing[..., 1] - growing[..., 0]
        return {
            "value": Variable(dims, steady[..., 0], "value won by the adaptive pacer"),
            "best_value": Variable(dims, steady[..., 1], "value of the best fixed shadow price"),
            "spent": Variable(dims, steady[..., 2], "share of the budget spent"),
            "regret": Variable(("horizon", "pacer"), regret, "value lost to the best fixed price"),
        }

"""Clicks against model quality as beta moves from information to clicks, at equal budget."""

from itertools import chain
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveInt

from cext3.promotion.experiments.mlp_market import MlpMarket, MlpMarketExperiment
from cext3.promotion.experiments.trials import axis
from cext3.promotion.strategies import Strategy
from cext3.record import Record, Variable

MEASURES: tuple[Literal["expected_fisher", "coverage"], ...] = ("expected_fisher", "coverage")


class FrontierExperiment(MlpMarketExperiment):
    """Experiment 4's market, with each bidder alone in it and on the library's defaults."""

    epochs: PositiveInt = 60
    """Passes over the data; enough for the model to have learnt."""
    betas: tuple[Annotated[float, Field(ge=0, le=1)], ...] = Field((0, 0.3, 0.6, 1), min_length=1)
    """Weights of clicks."""

    def run(self, seed: int) -> Record:
        return (
            self._repeat(seed, self._trial)
            | axis("information", MEASURES, "measure of information")
            | axis("beta", sorted(set(self.betas)), "weight of clicks")
        )

    def _trial(self, rng: np.random.Generator) -> Record:
        market = MlpMarket(self, rng)

        def outcome(strategy: Strategy) -> tuple[float, ...]:
            (result,) = market.replay({"bidder": strategy})
            return (
                result.clicks,
                result.spend,
                *np.subtract(market.retrained(result.won), market.base),
            )

        grid = [
            # At beta 1 the measure plays no part, so one campaign serves both.
            [
                Strategy(beta=1) if beta == 1 else Strategy(information=name, beta=beta)
                for beta in sorted(set(self.betas))
            ]
            for name in MEASURES
        ]
        outcomes = {each: outcome(each) for each in dict.fromkeys(chain(*grid))}
        table = np.array([[outcomes[each] for each in row] for row in grid])
        names = {
            "clicks": "clicks won",
            "spend": "spend",
            "auc_gain": "rise in test AUC",
            "log_loss_change": "change in test log loss",
        }
        return {
            name: Variable(("information", "beta"), table[..., index], text)
            for index, (name, text) in enumerate(names.items())
        }

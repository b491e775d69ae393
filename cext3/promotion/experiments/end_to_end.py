"""Experiment 4: bid, retrain an MLP on what was won, and test it."""

import numpy as np
from pydantic import Field, PositiveFloat

from cext3.promotion.experiments.mlp_market import MlpMarket, MlpMarketExperiment
from cext3.promotion.experiments.trials import axis
from cext3.promotion.strategies import Strategy
from cext3.record import Record, Variable

_CURVE_POINTS = 100


class CampaignExperiment(MlpMarketExperiment):
    """Experiment 4: bid for impressions, and retrain an MLP on those won.

    Two markets in each trial.

    In the `shared` one the slides' five bidders compete, with their published settings. In the
    `alone` one each bidder meets only the outside rival, so that all spend the same budget.
    """

    beta: float = Field(0.3, ge=0, le=1)
    """The weight of clicks."""
    eta: PositiveFloat = 0.1
    """The printed pacer's learning rate."""
    initial_shadow_price: PositiveFloat = 0.01
    """The printed pacer's lambda_0."""
    sharpness: PositiveFloat = 0.1
    """The coverage kernel's lambda."""
    uniform_bid: PositiveFloat = 20
    """The uniform bidder's bid in the shared market."""
    linear_bid: PositiveFloat = 45
    """The pCTR-linear bidder's multiplier in the shared market."""

    def _proposed(self, **changes: object) -> Strategy:
        return Strategy(
            information="coverage",
            beta=self.beta,
            normalise=False,
            sharpness=self.sharpness,
            gradient="zeroth_order_printed",  # rescaled, it would zero the published kernel
            pacer="printed",
            eta=self.eta,
            initial_shadow_price=self.initial_shadow_price,
        ).model_copy(update=changes)

    def _bidders(self) -> dict[str, dict[str, Strategy]]:
        return {
            "shared": {
                "proposed": self._proposed(),
                "value_only": self._proposed(beta=1.0),
                "uncertainty_only": self._proposed(beta=0.0),
                "uniform": Strategy(rule="uniform", multiplier=self.uniform_bid),
                "pctr_linear": Strategy(rule="linear", multiplier=self.linear_bid),
            },
            "alone": {
                "proposed": self._proposed(),
                "proposed_adaptive": self._proposed(pacer="adaptive"),
                "coverage": Strategy(information="coverage", beta=0),
                "expected_fisher": Strategy(beta=self.beta),
                "expected_fisher_only": Strategy(beta=0),
                "entropy": Strategy(information="entropy", beta=self.beta),
                "value_only": Strategy(beta=1),
                "uniform": Strategy(rule="uniform"),
            },
        }

    def _checkpoints(self) -> list[int]:
        return np.unique(np.linspace(0, self.auctions - 1, _CURVE_POINTS, dtype=int)).tolist()

    def run(self, seed: int) -> Record:
        record = self._repeat(seed, self._trial)
        for name, bidders in self._bidders().items():
            record |= axis(name, bidders, f"bidder in the {name} market")
        return record | axis("auction", np.add(self._checkpoints(), 1), "auctions held")

    def _trial(self, rng: np.random.Generator) -> Record:
        market = MlpMarket(self, rng)
        ceiling = market.retrained(np.ones(self.auctions, dtype=bool))
        record = {
            "base_auc": Variable((), market.base.auc, "test AUC before the campaign"),
            "base_log_loss": Variable((), market.base.log_loss, "test log loss before it"),
            "ceiling_auc": Variable((), ceiling.auc, "test AUC had every auction been won"),
        }
        steps = self._checkpoints()
        for name, bidders in self._bidders().items():
            results = market.replay(bidders, compete=name == "shared")
            auc, log_loss = np.transpose([market.retrained(each.won) for each in results])
            totals = {
                "auc": (auc, "test AUC after retraining"),
                "log_loss": (log_loss, "test log loss after retraining"),
                "wins": ([int(each.won.sum()) for each in results], "impressions won"),
                "clicks": ([each.clicks for each in results], "clicks won"),
            }
            curves = {
                "spend": ([each.paid.cumsum()[steps] for each in results], "cumulative spend"),
                "shadow_price": ([each.shadow_price[steps] for each in results], "shadow price"),
            }
            record |= {f"{name}_{k}": Variable((name,), *v) for k, v in totals.items()}
            record |= {f"{name}_{k}": Variable((name, "auction"), *v) for k, v in curves.items()}
        return record

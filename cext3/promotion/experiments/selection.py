"""Experiment 1: pick impressions from a pool, retrain logistic regression, and test it."""

from typing import Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from cext3.promotion.arrays import Array, Indices
from cext3.promotion.experiments.trials import Experiment, axis
from cext3.promotion.strategies import Strategy
from cext3.record import Record, Variable

PICKERS = (
    *("random", "coverage", "fisher_oracle"),
    *("coverage_label_free", "coverage_gated", "entropy", "expected_fisher"),
)
METHODS = ("base", *PICKERS, "whole_pool")


class SelectionExperiment(Experiment):
    """Experiment 1: pick training rows from a pool, and retrain.

    `coverage` and `fisher_oracle` see the pool's labels; the other methods do not.
    """

    initial: int = Field(200, ge=30)
    """Rows that the base model is trained on."""
    pool: int = Field(500, ge=10)
    """Rows to pick from."""
    validation: PositiveInt = 500
    """Rows whose gradients are to be covered."""
    test: int = Field(500, ge=30)
    """Rows that the retrained model is scored on."""
    picks: PositiveInt = 50
    """Rows that each method picks."""
    sharpness: PositiveFloat = 0.1
    """The coverage kernel's lambda."""
    embed: bool = True
    """Whether to store a t-SNE map of the first trial's pool gradients."""

    @model_validator(mode="after")
    def _picks_fit_the_pool(self) -> Self:
        if self.picks > self.pool:
            raise ValueError(f"cannot pick {self.picks} from a pool of {self.pool}")
        return self

    def run(self, seed: int) -> Record:
        pool_gradients: list[Array] = []
        record = self._repeat(seed, lambda rng: self._trial(rng, pool_gradients))
        record |= axis("selection", METHODS, "how the added rows were chosen")
        record |= axis("picker", PICKERS, "methods that pick part of the pool")
        if self.embed:
            embedding = _embed(pool_gradients[0])
            record["embedding"] = Variable(("row", "plane"), embedding, "t-SNE of pool gradients")
        return record

    def _trial(self, rng: np.random.Generator, pool_gradients: list[Array]) -> Record:
        from cext3.promotion.experiments.synthetic import synthetic_splits
        from cext3.promotion.information.design import IOptimal
        from cext3.promotion.information.fisher import assess_knowledge
        from cext3.promotion.information.gradients import AnalyticGradients
        from cext3.promotion.information.measures import build_information
        from cext3.promotion.information.selection import select_by_count
        from cext3.promotion.training import fit_logistic, model_quality

        initial, pool, validation, test = synthetic_splits(
            rng, self.initial, self.pool, self.validation, self.test
        )
        model = fit_logistic(initial, intercept=False)
        known = assess_knowledge(model, initial.features, validation)

        def pick(strategy: Strategy, labels: Array | None = None) -> Indices:
            information = build_information(strategy, model, validation, known)
            rows = information.describe(pool.features, labels)[1]
            return select_by_count(information.utility, rows, self.picks).chosen

        gradients, targets = (
            AnalyticGradients(model)(*data)[1].dense() for data in (pool, validation)
        )
        pool_gradients.append(gradients)
        oracle = IOptimal(np.eye(model.n_features), targets)  # Theorem 1's G, with gamma = 1
        gated = Strategy(information="coverage", sharpness=self.sharpness)
        ungated = gated.model_copy(update={"gate": False})
        chosen = {
            "base": np.arange(0),
            "random": rng.choice(self.pool, self.picks, replace=False),
            "coverage": pick(ungated, pool.labels),
            "fisher_oracle": select_by_count(oracle, gradients, self.picks).chosen,
            "coverage_label_free": pick(ungated),
            "coverage_gated": pick(gated),
            "entropy": pick(Strategy(information="entropy")),
            "expected_fisher": pick(Strategy()),
            "whole_pool": np.arange(self.pool),
        }
        retrained = (
            fit_logistic(initial.join(pool.take(chosen[name])), intercept=False) for name in METHODS
        )
        auc, log_loss = np.transpose([model_quality(each, test) for each in retrained])
        picked = np.array([chosen[name] for name in PICKERS], dtype=np.int32)
        uncertainty = [_total_uncertainty(gradients[rows], targets) for rows in picked]
        return {
            "uncertainty": Variable(("picker",), uncertainty, "Theorem 1's G, per validation row"),
            "auc": Variable(("selection",), auc, "test AUC after retraining"),
            "log_loss": Variable(("selection",), log_loss, "test log loss after retraining"),
            "picked": Variable(("picker", "pick"), picked, "rows of the pool, in the order picked"),
        }


def _total_uncertainty(picked: Array, targets: Array) -> float:
    information = np.eye(picked.shape[1]) + picked.T @ picked
    return float(np.vecdot(targets, np.linalg.solve(information, targets.T).T).mean())


def _embed(gradients: Array) -> Array:
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        tsne = TSNE(perplexity=min(30, len(gradients) / 4), max_iter=500, random_state=0)
        return tsne.fit_transform(gradients)

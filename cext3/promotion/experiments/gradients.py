"""Experiment 3: how near is a label-free gradient to the true one?"""

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from cext3.promotion.arrays import Array
from cext3.promotion.experiments.trials import Experiment, axis
from cext3.record import Record, Variable

ESTIMATES = ("analytic", "zeroth_order", "zeroth_order_printed", "pctr_weighted", "random_guess")
_BLOCKS = 20  # of test rows, each with its own random directions


class GradientExperiment(Experiment):
    """Experiment 3: how near label-free gradients come to the true ones.

    Logistic regression on synthetic clicks. A zero estimate has no cosine, stored as NaN.
    """

    training: int = Field(500, ge=30)
    """Rows that the model is trained on."""
    test: int = Field(1500, ge=_BLOCKS)
    """Rows whose gradients are estimated."""
    directions: PositiveInt = 5
    """Random directions of a zeroth-order estimate."""
    smoothing: PositiveFloat = 0.01
    """The zeroth-order step mu."""
    confident_entropy: float = Field(0.5, gt=0, le=1)
    """Predictions of at most this many bits count as confident."""

    def run(self, seed: int) -> Record:
        return (
            self._repeat(seed, self._trial)
            | axis("estimate", ESTIMATES, "label-free gradient")
            | axis("subset", ("all", "confident"), "test rows")
        )

    def _trial(self, rng: np.random.Generator) -> Record:
        import cext3.promotion.information.gradients as gradients
        from cext3.promotion.experiments.synthetic import synthetic_splits
        from cext3.promotion.training import fit_logistic

        training, test = synthetic_splits(rng, self.training, self.test)
        model = fit_logistic(training, intercept=False)
        analytic = gradients.AnalyticGradients(model)
        pctr, exact = analytic(*test)
        truth = exact.dense()

        def zeroth_order(features: Array) -> Array:
            estimator = gradients.ZerothOrderGradients(model, rng, self.directions, self.smoothing)
            return estimator(features)[1].dense() @ estimator.basis.T

        probed = np.vstack([zeroth_order(rows) for rows in np.array_split(test.features, _BLOCKS)])
        estimates = np.array(  # (estimate, row, parameter)
            [
                analytic(test.features)[1].dense(),
                probed,
                probed / truth.shape[1],
                gradients.pctr_weighted_gradients(model, test.features).dense(),
                gradients.random_guess_gradients(model, test.features, rng).dense(),
            ]
        )
        confident = gradients.entropy_bits(pctr) <= self.confident_entropy
        subsets = np.array([np.ones_like(confident), confident])
        lengths = np.linalg.norm(estimates, axis=2) * np.linalg.norm(truth, axis=1)
        defined = lengths > 0
        cosines = np.vecdot(estimates, truth) / np.where(defined, lengths, 1)
        distances = np.linalg.norm(estimates - truth, axis=2)
        with np.errstate(invalid="ignore"):
            cosine = cosines @ subsets.T / (defined.astype(float) @ subsets.T)
            distance = distances @ subsets.T / subsets.sum(axis=1)
        dims = ("estimate", "subset")
        return {
            "cosine": Variable(dims, cosine, "mean cosine with the true gradient"),
            "distance": Variable(dims, distance, "mean L2 distance from the true gradient"),
        }

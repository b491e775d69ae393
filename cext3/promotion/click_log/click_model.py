"""The click model of a replay: logistic regression, from nothing or on top of the user's pCTR.

Most inputs are indicators of categories, and so zero. Everything here works on sparse rows.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, logit

from cext3.promotion.arrays import Array, Flags, Labelled
from cext3.promotion.information.gradients import log_loss
from cext3.promotion.models import Network

_PRIOR_PRECISIONS = (1.0, 10.0, 100.0)
_TOLERANCE = 1e-4  # of the gradient, in standard errors of a weight


class SparseRows(NamedTuple):
    features: sparse.csr_array  # (n, k)
    labels: Array  # (n,), 1 for a click

    def dense(self) -> Labelled:
        return Labelled(self.features.toarray(), self.labels)

    def joined(self, other: "SparseRows", chosen: Flags) -> "SparseRows":
        return SparseRows(
            sparse.vstack([self.features, other.features[chosen]], format="csr"),
            np.concatenate([self.labels, other.labels[chosen]]),
        )


def predict(model: Network, features: sparse.csr_array) -> Array:
    """Return the (n,) pCTRs of a logistic model with an intercept."""
    weights = model.parameters
    return np.asarray(expit(features @ weights[:-1] + weights[-1]))


class Learner(NamedTuple):
    prior_precision: float
    from_pctr: bool
    """The first input is the logit of the user's pCTR, and the prior is that it is right."""

    @classmethod
    def tuned(
        cls, training: SparseRows, validation: SparseRows, from_pctr: bool
    ) -> tuple[Self, Network]:
        """Return the best learner, and the model to bid on: the user's own, if there is one."""
        learners = [cls(precision, from_pctr) for precision in _PRIOR_PRECISIONS]
        models = [learner.fit(training) for learner in learners]
        losses = [log_loss(predict(m, validation.features), validation.labels) for m in models]
        learner, model = learners[best := np.mean(losses, axis=1).argmin()], models[best]
        if from_pctr:
            model = Network.logistic(np.eye(1, training.features.shape[1])[0], 0.0)
        return learner, model

    def fit(self, data: SparseRows) -> Network:
        """Return the posterior mode. The data must hold both labels."""
        features, labels = data
        rate, inputs = labels.mean(), features.shape[1]
        prior, precisions = np.zeros(inputs + 1), np.full(inputs + 1, self.prior_precision)
        if self.from_pctr:
            prior[0] = 1
        else:
            prior[-1], precisions[-1] = logit(rate), 0.0
        # Rare and common categories differ a thousandfold in curvature, which would stall L-BFGS.
        squares = np.bincount(features.indices, features.data**2, inputs)
        scales = (rate * (1 - rate) * np.append(squares, len(labels)) + precisions) ** -0.5

        def loss(scaled: Array) -> tuple[float, Array]:
            weights = prior + (change := scales * scaled)
            logits = features @ weights[:-1] + weights[-1]
            errors = expit(logits) - labels
            misfit = np.maximum(logits, 0).sum() + np.log1p(np.exp(-np.abs(logits))).sum()
            slope = np.append(features.T @ errors, errors.sum()) + precisions * change
            return misfit - labels @ logits + precisions @ change**2 / 2, scales * slope

        stopping = {"gtol": _TOLERANCE, "ftol": 1e-13, "maxcor": 20}
        best = minimize(loss, np.zeros(inputs + 1), jac=True, method="L-BFGS-B", options=stopping)
        weights = prior + scales * best.x
        return Network.logistic(weights[:-1], weights[-1])

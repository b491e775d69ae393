"""Expected Fisher information about a model's last layer, which needs no label."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from cext3.errors import InputError
from cext3.promotion.arrays import Array, Flags, Labelled
from cext3.promotion.information.design import IOptimal
from cext3.promotion.information.utilities import Utility
from cext3.promotion.models import ClickModel, Network

_CALIBRATION_PRECISION = 0.1  # of a weak prior that the model is calibrated already
_TRAINING_BLOCK = 8192


class Knowledge(NamedTuple):
    """What the platform knows as a campaign begins."""

    information: Array  # (k, k), held by the training data about the last layer's k parameters
    calibration: tuple[float, float]  # the slope and offset that correct the model's logit


def _last_layer(model: ClickModel, features: Array) -> tuple[Array, Array, Array]:
    """The pCTRs (n,), the logits (n,) and the last layer's inputs (n, k)."""
    if not isinstance(model, Network):
        raise InputError(
            "expected Fisher needs the model's last layer, which a BlackBox hides; "
            "use information='entropy', or 'coverage' with gradient='zeroth_order'"
        )
    pctr, inputs = model.forward(features)
    return pctr, inputs[-1] @ model.layers[-1][0], inputs[-1]


def _vectors(
    model: ClickModel, features: Array, calibration: tuple[float, float]
) -> tuple[Array, Array]:
    """The pCTRs, and `sqrt(p (1 - p)) x`, whose outer product is `g g'` averaged over labels."""
    pctr, logits, inputs = _last_layer(model, features)
    chance = expit(calibration[0] * logits + calibration[1])
    return pctr, np.sqrt(chance * (1 - chance))[:, None] * inputs


def _platt_scaling(model: ClickModel, validation: Labelled) -> tuple[float, float]:
    logits = _last_layer(model, validation.features)[1]
    design, identity = np.column_stack([logits, np.ones_like(logits)]), np.array([1.0, 0.0])

    def loss(fields: Array) -> tuple[float, Array]:
        corrected, stray = design @ fields, fields - identity
        fit = np.logaddexp(0, corrected).sum() - validation.labels @ corrected
        slope = (expit(corrected) - validation.labels) @ design + _CALIBRATION_PRECISION * stray
        return fit + _CALIBRATION_PRECISION * (stray @ stray) / 2, slope

    slope, offset = minimize(loss, identity, jac=True, method="L-BFGS-B").x.tolist()
    return slope, offset


def assess_knowledge(
    model: ClickModel, training: Array, calibrate_on: Labelled | None = None
) -> Knowledge:
    """Sum the information in the (n, d) features that the model was trained on.

    An undertrained model puts every pCTR near one half, and then all impressions look equally
    informative. Calibrating on labelled data restores the differences.
    """
    calibration = (1.0, 0.0) if calibrate_on is None else _platt_scaling(model, calibrate_on)
    blocks = np.array_split(training, len(training) // _TRAINING_BLOCK + 1)
    vectors = (_vectors(model, block, calibration)[1] for block in blocks)
    return Knowledge(np.asarray(sum(each.T @ each for each in vectors)), calibration)


class ExpectedFisher:
    """The exact fall in the validation set's prediction variance, under a Laplace posterior."""

    def __init__(
        self, model: ClickModel, validation: Array, known: Knowledge, prior_precision: float = 1.0
    ) -> None:
        self.model = model
        self.calibration = known.calibration
        targets = self.describe(validation)[1]
        prior = prior_precision * np.eye(targets.shape[1])
        self.utility: Utility = IOptimal(prior + known.information, targets)

    def describe(self, features: Array, labels: Array | None = None) -> tuple[Array, Array]:
        """Return the pCTRs (n,) and the rows that `utility` takes, for (n, d) features."""
        return _vectors(self.model, features, self.calibration)

    def is_surprising(self, pctr: Array, labels: Array) -> Flags:
        return np.zeros(len(labels), bool)

"""Measures of the information in an impression: each turns features into rows of a utility."""

from typing import Protocol

import numpy as np

from cext3.promotion.arrays import Array, Flags, Labelled
from cext3.promotion.information.coverage import Coverage, GradientKernel
from cext3.promotion.information.fisher import ExpectedFisher, Knowledge
from cext3.promotion.information.gradients import (
    AnalyticGradients,
    ZerothOrderGradients,
    entropy_bits,
)
from cext3.promotion.information.utilities import Additive, Gated, Utility
from cext3.promotion.models import ClickModel
from cext3.promotion.strategies import Strategy

_GATE_ENTROPY_QUANTILE = 0.75
_GATE_VALUE_QUANTILE = 0.9
_SAMPLE_ROWS = 512


class Information(Protocol):
    utility: Utility

    def describe(self, features: Array, labels: Array | None = None) -> tuple[Array, Array]:
        """Return the pCTRs (n,) and the utility's rows (n, width) for (n, d) features."""

    def is_surprising(self, pctr: Array, labels: Array) -> Flags:
        """Mark the (n,) impressions whose row may change once their label is known."""


def even_sample(features: Array) -> Array:
    """A few hundred evenly spaced rows: enough for a default, and cheap for any validation set."""
    return features[:: -(-len(features) // _SAMPLE_ROWS)]


class Entropy:
    """The pCTR's binary entropy, whatever has been bought before."""

    def __init__(self, model: ClickModel) -> None:
        self.model = model
        self.utility: Utility = Additive()

    def describe(self, features: Array, labels: Array | None = None) -> tuple[Array, Array]:
        """Return the pCTRs (n,) and the rows that `utility` takes, for (n, d) features."""
        pctr = self.model.predict(features)
        return pctr, entropy_bits(pctr)[:, None]

    def is_surprising(self, pctr: Array, labels: Array) -> Flags:
        return np.zeros(len(labels), bool)


class GradientCoverage:
    """The slides' measure: marginal coverage by the smaller-norm gradient, behind the gate."""

    def __init__(self, model: ClickModel, validation: Labelled, strategy: Strategy) -> None:
        self.gradients = (
            AnalyticGradients(model)
            if strategy.gradient == "analytic"
            else ZerothOrderGradients(
                model,
                np.random.default_rng(strategy.seed),
                strategy.directions,
                strategy.smoothing,
                as_printed=strategy.gradient == "zeroth_order_printed",
            )
        )
        pctr, targets = self.gradients(*validation)
        self.kernel = GradientKernel(targets, strategy.sharpness)
        self.utility: Utility = Coverage(len(targets))
        self.entropy_threshold = None
        if strategy.gate:
            self.entropy_threshold = strategy.entropy_threshold
            if self.entropy_threshold is None:
                quartile = np.quantile(entropy_bits(pctr), _GATE_ENTROPY_QUANTILE)
                self.entropy_threshold = float(quartile)
            high_value = strategy.gate_value
            if high_value is None:
                rows = self.kernel(self.gradients(even_sample(validation.features))[1])
                high_value = float(np.quantile(self.utility.gains(rows), _GATE_VALUE_QUANTILE))
            self.utility = Gated(self.utility, high_value)

    def describe(self, features: Array, labels: Array | None = None) -> tuple[Array, Array]:
        """Return the pCTRs (n,) and the rows that `utility` takes, for (n, d) features."""
        pctr, gradients = self.gradients(features, labels)
        rows = self.kernel(gradients)
        if self.entropy_threshold is None:
            return pctr, rows
        unsure = entropy_bits(pctr) > self.entropy_threshold
        return pctr, np.concatenate([unsure[:, None], rows], axis=1)

    def is_surprising(self, pctr: Array, labels: Array) -> Flags:
        guesses_likelier_label = isinstance(self.gradients, AnalyticGradients)
        return (labels != (pctr > 0.5)) | (not guesses_likelier_label)


def build_information(
    strategy: Strategy, model: ClickModel, validation: Labelled, known: Knowledge | None
) -> Information:
    """Return the measure that a strategy names, with nothing bought. Fisher's needs `known`."""
    if strategy.information == "coverage":
        return GradientCoverage(model, validation, strategy)
    if strategy.information == "entropy":
        return Entropy(model)
    assert known is not None
    return ExpectedFisher(model, validation.features, known, strategy.prior_precision)

"""Fit and score the click models that campaigns are judged by."""

from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from cext3.errors import InputError
from cext3.promotion.arrays import Array, Labelled, checked_labelled
from cext3.promotion.information.gradients import log_loss
from cext3.promotion.models import ClickModel, Network


class Quality(NamedTuple):
    """How well a click model predicts. Log loss is the mean, in nats."""

    auc: float
    log_loss: float


def _with_both_labels(data: Labelled, width: int | None, name: str) -> Labelled:
    checked = checked_labelled(data, width, name)
    if np.ptp(checked.labels) == 0:
        raise InputError(f"the {name} set needs both clicks and impressions without one")
    return checked


def fit_logistic(
    data: Labelled, *, intercept: bool = True, prior_precision: float = 1.0
) -> Network:
    """Logistic regression with the L2 penalty `prior_precision |w|^2 / 2`."""
    features, labels = _with_both_labels(data, None, "training")
    fitted = LogisticRegression(
        C=1 / prior_precision, fit_intercept=intercept, max_iter=1000, tol=1e-6
    ).fit(features, labels)
    return Network.logistic(fitted.coef_[0], fitted.intercept_[0] if intercept else None)


def model_quality(model: ClickModel, test: Labelled) -> Quality:
    """Return a click model's AUC and log loss on labelled impressions."""
    features, labels = _with_both_labels(test, model.n_features, "test")
    return pctr_quality(model.predict(features), labels)


def pctr_quality(pctr: Array, labels: Array) -> Quality:
    return Quality(float(roc_auc_score(labels, pctr)), float(log_loss(pctr, labels).mean()))

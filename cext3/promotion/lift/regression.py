"""Penalised regressions for the chance of promotion and for a post's outcome without it.

Each group of terms has a normal prior whose variance is set by MacKay's evidence updates, so the
data decide how far each covariate bends. A fitted post gets its leave-one-out prediction, by one
Newton step: that is cross-fitting with a fold for each post, and needs no random split.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import expit

from cext3.promotion.arrays import Array, Flags, Indices
from cext3.promotion.lift.basis import Basis

_MOST_FITTED = 20_000  # of each kind of post; the rest are held out
_ROUNDS = 40
_TOLERANCE = 1e-3
_LONGEST_STEP = 2.0  # of the linear predictor, so that Newton's method cannot run away
_LINE_PRECISION = 0.1
_USUAL_VARIANCE = 0.02  # of a shrunk coefficient; it counts as one observation
_LEAST_PRECISION = 1.0
_RAREST = 1e-9
_VARIANCE_POWERS = np.linspace(1, 2, 11)

Derivatives = Callable[[Array, float], tuple[Array, Array]]
"""Linear predictors (rows,), and the share of the rows' degrees of freedom that fitting has left,
to each row's score and Fisher information."""


class _Fit(NamedTuple):
    coefficients: Array  # (terms,)
    linear: Array  # (posts,)
    held_out: Array  # (posts,)
    covariance: Array  # (terms, terms)
    precisions: Array  # (terms,)
    information: Array  # (fitted rows,)


class OutcomeModel(NamedTuple):
    """Arrays are (posts,) unless they say otherwise."""

    expected: Array
    """The outcome expected without promotion, from a model that has not seen the post."""
    variance: Array
    """Of the outcome about that."""
    pull: Array
    """How hard a unit of the post's residual pulls on the coefficients; 0 if it was not fitted."""
    coefficients: Array
    """(terms,)."""
    covariance: Array
    """(terms, terms) of the coefficients."""
    precisions: Array
    """(terms,) of the coefficients' prior."""


def promotion_odds(basis: Basis, promoted: Flags) -> Array:
    """Return each post's (posts,) odds of being promoted, by calibrated logistic regression."""
    treated, organic = _thinned(promoted), _thinned(~promoted)
    rows = np.concatenate([treated, organic])

    def derivatives(linear: Array, _: float) -> tuple[Array, Array]:
        chance = expit(linear)
        return promoted[rows] - chance, chance * (1 - chance)

    fit = _fit(basis, rows, derivatives, np.log(len(treated) / len(organic)))
    # A logistic curve that does not fit is too sure in its tails, which would hand a few posts
    # all the weight. Isotonic calibration keeps its ranking and takes the rates from the data.
    _, ranks, counts = np.unique(fit.held_out, return_inverse=True, return_counts=True)
    chances = isotonic_regression(np.bincount(ranks, promoted) / counts, weights=counts).x[ranks]
    chances = chances.clip(_RAREST, 1 - _RAREST)
    return chances / (1 - chances)


def outcome_model(basis: Basis, outcomes: Array, organic: Flags) -> OutcomeModel:
    """Fit organic posts' outcomes, of mean 1, by quasi-likelihood with a log link.

    The variance is a power of the mean, between a count's 1 and a size's 2, and is fitted too.
    """
    rows = _thinned(organic)
    observed = outcomes[rows]

    def variance_law(mean: Array) -> tuple[float, float]:
        errors = np.abs(observed - mean) + 1e-6 * mean
        # Absolute errors, since one viral post would decide a sum of squares.
        log_mean = np.log(mean)
        misfit = [
            np.log(np.mean(errors * np.exp(-power / 2 * log_mean))) + power / 2 * log_mean.mean()
            for power in _VARIANCE_POWERS
        ]
        power = float(_VARIANCE_POWERS[np.argmin(misfit)])
        return float(np.mean(errors**2 / mean**power)), power

    def derivatives(linear: Array, unspent: float) -> tuple[Array, Array]:
        mean = _mean(linear)
        dispersion, power = variance_law(mean)
        pull = mean ** (1 - power) * unspent / dispersion
        return pull * (observed - mean), pull * mean

    fit = _fit(basis, rows, derivatives, 0.0)
    expected = _mean(fit.held_out)
    pull = np.zeros(len(outcomes))
    pull[rows] = fit.information / _mean(fit.linear[rows])
    dispersion, power = variance_law(expected[rows])
    return OutcomeModel(
        expected,
        dispersion * expected**power,
        pull,
        fit.coefficients,
        fit.covariance,
        fit.precisions,
    )


def _mean(linear: Array) -> Array:
    return np.exp(linear.clip(-20, 20))


def _thinned(members: Flags) -> Indices:
    rows = np.flatnonzero(members)
    if len(rows) <= _MOST_FITTED:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, _MOST_FITTED, replace=False))


def _fit(basis: Basis, rows: Indices, derivatives: Derivatives, intercept: float) -> _Fit:
    terms, groups = basis.terms[rows].astype(float), basis.groups
    coefficients = np.zeros(len(groups))
    coefficients[0] = intercept
    precisions = np.where(groups == 0, _LINE_PRECISION, 100.0)
    precisions[0] = 1e-3
    unspent = 1.0
    fitted, weighted = np.full(len(rows), float(intercept)), np.empty_like(terms)
    for round_ in range(_ROUNDS):
        score, information = derivatives(fitted, unspent)
        np.multiply(terms, np.sqrt(information)[:, None], out=weighted)
        covariance = np.linalg.inv(weighted.T @ weighted + np.diag(precisions))
        unspent = max(1 - (1 - precisions * np.diag(covariance)).sum() / len(rows), 0.05)
        step = covariance @ (score @ terms - precisions * coefficients)
        longest = np.abs(moves := terms @ step).max()
        damping = max(1.0, longest / _LONGEST_STEP)
        coefficients, fitted = coefficients + step / damping, fitted + moves / damping
        if round_ > _ROUNDS // 4 and longest < _TOLERANCE:
            break
        if longest < _LONGEST_STEP and round_ < _ROUNDS - 10:
            precisions = _reweighed(precisions, groups, coefficients, covariance)

    linear = (basis.terms @ coefficients.astype(np.float32)).astype(float)
    score, information = derivatives(fitted, unspent)
    spread = np.einsum("ij,ij->i", terms @ covariance, terms)
    shift = spread * score / np.maximum(1 - spread * information, 0.01)
    held_out = linear.copy()
    held_out[rows] -= shift.clip(-_LONGEST_STEP, _LONGEST_STEP)
    return _Fit(coefficients, linear, held_out, covariance, precisions, information)


def _reweighed(precisions: Array, groups: Indices, coefficients: Array, covariance: Array) -> Array:
    determined = np.bincount(groups, 1 - precisions * np.diag(covariance))
    squares = np.bincount(groups, coefficients**2)
    # Weak evidence must not erase a group, or the interval would forget that the model may bend.
    updated = np.maximum((determined + 1) / (squares + _USUAL_VARIANCE), _LEAST_PRECISION)
    return np.where(groups == 0, precisions, updated[groups])

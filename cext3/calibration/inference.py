"""Fit the posterior by stochastic variational inference.

Most users have few rows. The likeliest positions would then be either noise or, under a penalty,
too close together, and the sharpness would be wrong with them. A Gaussian for each avoids both.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from cext3.calibration.likelihood import Pairs
from cext3.calibration.posterior import Cloud, Kind, Posterior, Singles

STEPS = 80
_LEARNING_RATE, _MOMENTUM, _SQUARES_MOMENTUM = 0.22, 0.85, 0.95
_APPEAL_VARIANCE = 9.0
_PAIRS_TO_HALVE_THE_VARIANCE = 5


def fit(
    pairs: Pairs,
    kind: Kind,
    dimensions: int,
    rng: np.random.Generator,
    after_step: Callable[[], object] = lambda: None,
) -> Posterior:
    """With no dimensions, this is the model in which popularity is all that matters."""
    model = _first_guess(pairs, kind, dimensions)
    parameters = [*model.users, *model.creators, model.appeal, model.log_length]
    moments = [(np.zeros_like(values), np.zeros_like(values)) for values in parameters]
    for step in range(1, STEPS + 1):
        variances = _prior_variances(model, pairs)
        slopes = _slopes(model, pairs, variances, rng)
        # Adam, with steps in each parameter's own unit.
        units = (variances[0] ** 0.5, 0.5, variances[1] ** 0.5, 0.5, 0.7, 0.3)
        rate = _LEARNING_RATE * min(1, 2 * (1 - (step - 1) / STEPS))
        rate *= (1 - _SQUARES_MOMENTUM**step) ** 0.5 / (1 - _MOMENTUM**step)
        for values, slope, (mean, square), unit in zip(
            parameters, slopes, moments, units, strict=True
        ):
            mean += (1 - _MOMENTUM) * (slope - mean)
            square += (1 - _SQUARES_MOMENTUM) * (slope * slope - square)
            values -= rate * unit * mean / (np.sqrt(square) + 1e-8)
        after_step()
    return model


def _prior_variances(model: Posterior, pairs: Pairs) -> tuple[float, float]:
    """Return the variance along an axis of users' prior, and of creators'."""
    on_sphere = 1 / max(model.dimensions, 1)
    if model.kind == "cosine":
        return on_sphere, on_sphere
    users = model.users.variance(pairs.of_user > 0)
    if model.kind == "dot":
        return users, on_sphere
    # Spreading users and gathering creators leaves choices nearly unchanged, so no log can tell
    # the two spreads apart. They are taken to be equal.
    shared = (users * model.creators.variance(pairs.of_creator)) ** 0.5
    return shared, shared


def _slopes(
    model: Posterior, pairs: Pairs, variances: tuple[float, float], rng: np.random.Generator
) -> list[Singles]:
    """Return the gradient of the negative evidence lower bound, from one draw of all positions."""
    errors = model.users.errors(rng), model.creators.errors(rng)
    users, creators = model.users.mean + errors[0], model.creators.mean + errors[1]
    compared = model.as_user(users), model.as_creator(creators)
    by_user, by_creator, by_appeal = pairs.slopes(model, *compared, rng)
    by_length = np.zeros(1, np.float32)
    if model.kind == "cosine":
        by_length += np.vdot(by_user, compared[0])
        by_user = _before_scaling(np.exp(model.log_length) * by_user, users)
    if model.kind != "distance":
        by_creator = _before_scaling(by_creator, creators)
    return [
        *_with_prior(model.users, by_user, errors[0], variances[0]),
        *_with_prior(model.creators, by_creator, errors[1], variances[1]),
        by_appeal + (model.appeal - model.appeal.mean()) / _APPEAL_VARIANCE,
        by_length,
    ]


def _before_scaling(slope: Singles, points: Singles) -> Singles:
    """Turn a gradient by the directions of points into one by the points."""
    squared = np.einsum("ij,ij->i", points, points)[:, None] + 1e-12
    along = np.einsum("ij,ij->i", slope, points)[:, None] / squared
    return (slope - along * points) / np.sqrt(squared)


def _with_prior(cloud: Cloud, slope: Singles, errors: Singles, variance: float) -> Cloud:
    by_log_sd = np.einsum("ij,ij->i", slope, errors)[:, None]
    by_log_sd += slope.shape[1] * (np.exp(2 * cloud.log_sd) / variance - 1)
    slope += (cloud.mean - cloud.mean.mean(axis=0)) / variance
    return Cloud(slope, by_log_sd)


def _first_guess(pairs: Pairs, kind: Kind, dimensions: int) -> Posterior:
    """Start from correspondence analysis, with rates at about the log's own level."""
    lengths = {"distance": (4.0, 4.0), "dot": (4.0, 1.0), "cosine": (1.0, 1.0)}[kind]
    clouds = []
    for axes, count, length in zip(
        _leading_axes(pairs, dimensions), (pairs.of_user, pairs.of_creator), lengths, strict=True
    ):
        unknown = _PAIRS_TO_HALVE_THE_VARIANCE / (_PAIRS_TO_HALVE_THE_VARIANCE + count[:, None])
        norms = np.linalg.norm(axes, axis=1, keepdims=True) + 1e-12
        mean = length * np.sqrt(1 - unknown) * axes / norms
        log_sd = np.log(length * np.sqrt(unknown / max(dimensions, 1)))
        clouds.append(Cloud(np.ascontiguousarray(mean, np.float32), log_sd.astype(np.float32)))
    activity = np.log((pairs.of_user + 0.5) / pairs.share).astype(np.float32)
    appeal = np.log((pairs.of_creator + 0.5) / (pairs.of_creator + 0.5).sum()).astype(np.float32)
    return Posterior(
        kind, clouds[0], clouds[1], activity, appeal, np.log(np.full(1, 4, np.float32))
    )


def _leading_axes(pairs: Pairs, dimensions: int) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.utils.extmath import randomized_svd

    matrix = pairs.matrix
    # Counts are padded, or a few users who share one rare creator would take an axis each.
    rows, columns = ((n + n.mean()) ** -0.5 for n in (pairs.of_user, pairs.of_creator))
    values = (np.repeat(rows, pairs.of_user) * columns[matrix.indices]).astype(np.float32)
    users, creators = (np.zeros((count, dimensions), np.float32) for count in matrix.shape)
    if rank := min(dimensions, min(matrix.shape) - 1):
        scaled = csr_array((values, matrix.indices, matrix.indptr), matrix.shape)
        left, singular, right = randomized_svd(scaled, rank + 1, n_iter=4, random_state=0)
        # The first axis is popularity.
        users[:, :rank], creators[:, :rank] = (left * singular)[:, 1:], (right.T * singular)[:, 1:]
    return users, creators

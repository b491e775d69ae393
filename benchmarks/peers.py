"""An epoch of the paper's game as a careful user of NumPy, JAX or torch would write it.

All work in float32.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from cext3 import GameConfig

Epoch = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""(users, creators, user weights, steps (rounds, n, d)) -> (user utility, moved creators)."""


def _array_epoch(xp: Any, config: GameConfig) -> Epoch:
    """Whole-array code with matrix-product distances, for NumPy or jax.numpy."""

    def score(positions: np.ndarray, users: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        squared = (positions**2).sum(1)[:, None] + (users**2).sum(1) - 2 * positions @ users.T
        relevance = xp.maximum(1 - xp.sqrt(xp.maximum(squared, 0)) / config.radius, 0)
        return relevance, xp.exp(relevance / config.temperature)

    def epoch(
        users: np.ndarray, creators: np.ndarray, weights: np.ndarray, steps: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        relevance, appeal = score(creators, users)
        pool = appeal.sum(0)
        rivals, earned = pool - appeal, relevance * appeal / pool
        pay = earned @ weights
        for step in steps:
            relevance, appeal = score(creators + step, users)
            offer = (relevance * appeal / (rivals + appeal)) @ weights
            creators = xp.where((offer > pay)[:, None], creators + step, creators)
            pay = xp.maximum(offer, pay)
        return earned.sum(0), creators

    return epoch


def numpy_epoch(config: GameConfig) -> Epoch:
    return _array_epoch(np, config)


def jax_epoch(config: GameConfig) -> Epoch:
    import jax

    epoch = jax.jit(_array_epoch(jax.numpy, config))
    return lambda *arrays: jax.block_until_ready(epoch(*arrays))


def _in_place_epoch(xp: Any, config: GameConfig) -> Epoch:
    """For NumPy or torch: no (n, m) array is ever allocated, and norms ride in the product."""
    shape = (config.n_creators, sum(config.group_sizes))
    relevance, appeal, rivals, scratch = (xp.empty(shape, dtype=xp.float32) for _ in range(4))
    one = xp.ones((), dtype=xp.float32)

    def score(positions: Any, lifted_users: Any) -> None:
        scaled = positions / config.radius
        norms = xp.square(scaled).sum(axis=1, keepdims=True)
        xp.matmul(xp.hstack([-2 * scaled, norms, xp.ones_like(norms)]), lifted_users, out=relevance)
        xp.clip(relevance, 0, 1, out=relevance)
        xp.subtract(one, xp.sqrt(relevance, out=relevance), out=relevance)
        xp.exp(xp.multiply(relevance, 1 / config.temperature, out=appeal), out=appeal)

    def engagement(pool: Any) -> Any:
        return xp.divide(xp.multiply(relevance, appeal, out=relevance), pool, out=relevance)

    def epoch(*arrays: np.ndarray) -> tuple[Any, Any]:
        users, creators, weights, steps = map(xp.asarray, arrays)
        scaled = users.T / config.radius
        norms = xp.square(scaled).sum(axis=0)
        lifted_users = xp.vstack([scaled, xp.ones_like(norms), norms])
        score(creators, lifted_users)
        pool = appeal.sum(axis=0)
        xp.subtract(pool, appeal, out=rivals)
        earned = engagement(pool)
        utility, pay = earned.sum(axis=0), earned @ weights
        for step in steps:
            score(creators + step, lifted_users)
            offer = engagement(xp.add(rivals, appeal, out=scratch)) @ weights
            creators = xp.where((offer > pay)[:, None], creators + step, creators)
            pay = xp.maximum(offer, pay)
        return utility, creators

    return epoch


def tuned_numpy_epoch(config: GameConfig) -> Epoch:
    return _in_place_epoch(np, config)


def torch_epoch(config: GameConfig) -> Epoch:
    import torch

    return torch.inference_mode()(_in_place_epoch(torch, config))

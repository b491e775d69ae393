"""An epoch of the paper's game as a careful user of NumPy or JAX would write it, in float32."""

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


def tuned_numpy_epoch(config: GameConfig) -> Epoch:
    """NumPy tuned by hand: no (n, m) array is ever allocated, and norms ride in the product."""
    shape = (config.n_creators, sum(config.group_sizes))
    relevance, appeal, rivals, scratch = (np.empty(shape, np.float32) for _ in range(4))
    sharpness = np.float32(1 / config.temperature)

    def score(positions: np.ndarray, lifted_users: np.ndarray) -> None:
        scaled = positions / np.float32(config.radius)
        norms = np.square(scaled).sum(axis=1, keepdims=True)
        np.matmul(np.hstack([-2 * scaled, norms, np.ones_like(norms)]), lifted_users, out=relevance)
        np.clip(relevance, 0, 1, out=relevance)
        np.subtract(1, np.sqrt(relevance, out=relevance), out=relevance)
        np.exp(np.multiply(relevance, sharpness, out=appeal), out=appeal)

    def engagement(pool: np.ndarray) -> np.ndarray:
        return np.divide(np.multiply(relevance, appeal, out=relevance), pool, out=relevance)

    def epoch(
        users: np.ndarray, creators: np.ndarray, weights: np.ndarray, steps: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        scaled = users.T / np.float32(config.radius)
        norms = np.square(scaled).sum(axis=0)
        lifted_users = np.vstack([scaled, np.ones_like(norms), norms])
        score(creators, lifted_users)
        pool = appeal.sum(axis=0)
        np.subtract(pool, appeal, out=rivals)
        earned = engagement(pool)
        utility, pay = earned.sum(axis=0), earned @ weights
        for step in steps:
            score(creators + step, lifted_users)
            offer = engagement(np.add(rivals, appeal, out=scratch)) @ weights
            creators = np.where((offer > pay)[:, None], creators + step, creators)
            pay = np.maximum(offer, pay)
        return utility, creators

    return epoch

"""The arithmetic of importance weights (Eq. 1 and 9)."""

import numpy as np

from cext3.game.config import GameConfig


def renormalise(
    weights: np.ndarray, config: GameConfig, mass: np.ndarray | None = None
) -> np.ndarray:
    """Scale each row to mean 1 and then clip, after which its mean may differ (Eq. 9)."""
    totals = (weights if mass is None else weights * mass).sum(axis=-1, keepdims=True)
    scaled = weights * (weights.shape[-1] / totals)
    return np.minimum(np.maximum(scaled, config.weight_min), config.weight_max)


def reweight(
    weights: np.ndarray, exponents: np.ndarray, config: GameConfig, mass: np.ndarray | None = None
) -> np.ndarray:
    """Multiply by exp(exponents) and renormalise. `mass`, of mean 1, weights the mean."""
    return renormalise(weights * np.exp(exponents - exponents.max()), config, mass)


def uir_step_size(config: GameConfig, epochs_run: int) -> float:
    """Return alpha for the update that follows the latest epoch."""
    return config.alpha_start if epochs_run - 1 < config.epochs / 2 else config.alpha_end

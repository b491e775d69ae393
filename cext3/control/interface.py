"""What a policy sees and how it acts (6.1, 6.2)."""

from typing import Literal, Self

import numpy as np
from gymnasium.spaces import Box
from pydantic import Field, model_validator

from cext3.control.actions import Action
from cext3.control.group_features import CREATOR_FEATURES, FEATURES, group_features
from cext3.game.config import GameConfig
from cext3.settings import Settings


class Observation(Settings):
    """The parts of an observation, in order. Those that are on by default make Eq. 8."""

    weights: bool = True
    """The current weights, L entries."""
    utility: bool = True
    """Group utility in the latest epoch, L entries. Zero before the first."""
    history: int = Field(default=4, ge=0, le=1000)
    """Epochs of group utility before the latest, newest first, L entries each."""
    time: bool = True
    """The share of the episode that has run, 1 entry."""
    centroids: bool = True
    """Group centres, L x d entries."""
    centre_distances: bool = False
    """Distances between centres, L (L - 1) / 2 entries."""
    creator_summaries: bool = False
    """The share of creators nearest each centre, then their mean distance to it, 2 L entries."""
    by_group: bool = False
    """Give the policy a row of features for each group, made from the vector and groups' sizes."""

    @model_validator(mode="after")
    def _check_by_group(self) -> Self:
        enough = self.weights and self.utility and self.centroids and self.history >= 2
        if self.by_group and not enough:
            raise ValueError(
                "by_group needs weights, utility, centroids and a history of 2 or more"
            )
        return self

    def _lengths(self, config: GameConfig) -> dict[str, int]:
        groups = config.n_groups
        lengths = {
            "weights": groups,
            "utility": groups,
            "history": groups,
            "time": 1,
            "centroids": groups * config.dim,
            "centre_distances": groups * (groups - 1) // 2,
            "creator_summaries": 2 * groups,
        }
        return {name: length * int(getattr(self, name)) for name, length in lengths.items()}

    def geometry_size(self, config: GameConfig) -> int:
        """Count the entries at the end that describe positions, which an encoder may take."""
        lengths = self._lengths(config)
        return lengths["centroids"] + lengths["centre_distances"] + lengths["creator_summaries"]

    def size(self, config: GameConfig) -> int:
        """Count the entries of the vector."""
        return sum(self._lengths(config).values())

    def shape(self, config: GameConfig) -> tuple[int, ...]:
        """Return the shape of what the policy is given."""
        if not self.by_group:
            return (self.size(config),)
        return config.n_groups, len(FEATURES + (CREATOR_FEATURES if self.creator_summaries else ()))

    def split(self, vector: np.ndarray, config: GameConfig) -> dict[str, np.ndarray]:
        """Return the vector's parts, flat. One that is switched off is empty."""
        parts, start = {}, 0
        for name, length in self._lengths(config).items():
            parts[name], start = vector[start : start + length], start + length
        return parts

    def for_policy(self, vector: np.ndarray, sizes: np.ndarray, config: GameConfig) -> np.ndarray:
        if not self.by_group:
            return vector
        parts, groups = self.split(vector.astype(float), config), len(sizes)
        return group_features(
            parts["weights"],
            np.concatenate([parts["utility"], parts["history"][: 2 * groups]]).reshape(3, groups),
            parts["centroids"].reshape(groups, -1),
            sizes,
            parts["creator_summaries"] if self.creator_summaries else None,
        )


class Interface(Settings):
    """How a policy is connected to the game."""

    observation: Observation = Observation()
    """The parts of the observation."""
    action: Action = "residual"
    """A correction to UIR (Eq. 11), the whole update (Eq. 10), a sum, UIR's step sizes, or the
    log-weights themselves."""
    action_clip: float = Field(default=1.0, gt=0, le=20)
    """Actions are clipped to plus or minus this (c_a)."""
    worst_group: float = Field(default=0.0, ge=0, le=1)
    """The objective's weight on the worst group's utility. The rest is on welfare."""
    reward: Literal["level", "change"] = "level"
    """The objective itself, or its change since the last epoch, in percent of the first epoch's."""

    def gym_spaces(self, config: GameConfig) -> tuple[Box, Box]:
        """Return the spaces of observations and of actions."""
        largest, clip = float(np.finfo(np.float32).max), self.action_clip
        return (
            Box(-largest, largest, self.observation.shape(config), np.float32),
            Box(-clip, clip, (config.n_groups,), np.float32),
        )

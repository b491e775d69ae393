"""A game with its populations, kept apart for training, validation and test."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, Self, get_args

import numpy as np

from cext3.game.config import GameConfig
from cext3.game.population import Population

Split = Literal["training", "validation", "test"]


def episode_seed(seed: int, split: Split, episode: int) -> int:
    """Return the simulator's seed for one episode. Every method meets the same episodes."""
    stream = np.random.SeedSequence(seed, spawn_key=(get_args(Split).index(split), episode))
    return int(stream.generate_state(1, np.uint64)[0])


@dataclass(frozen=True)
class Scenario:
    """`populations(split, rng)` supplies users in place of the paper's Gaussian clusters."""

    config: GameConfig = field(default_factory=GameConfig)
    populations: Callable[[Split, np.random.Generator], Population] | None = None

    def population(self, split: Split, seed: int) -> Population | None:
        if self.populations is None:
            return None
        return self.populations(split, np.random.default_rng(seed))

    def with_settings(self, **changes: object) -> Self:
        return replace(self, config=self.config.replace(**changes))

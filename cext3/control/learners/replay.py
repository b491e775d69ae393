"""The replay buffer of SAC and TD3."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cext3.control.learners.environments import Spaces, Transitions


class Batch(NamedTuple):
    """Transitions drawn from the buffer."""

    observations: Tensor  # (batch, observation entries)
    actions: Tensor  # (batch, action entries), in [-1, 1]
    rewards: Tensor  # (batch, 1)
    next_observations: Tensor  # (batch, observation entries)
    continues: Tensor  # (batch, 1): 1 - d of Eq. 16, so 0 after termination but not truncation


class ReplayBuffer:
    """The latest transitions of one environment, one to a row, so that a draw is one gather."""

    def __init__(self, capacity: int, spaces: Spaces) -> None:
        self._widths = [spaces.observation_size, spaces.action_size, 1, spaces.observation_size, 1]
        self._table = torch.empty((capacity, sum(self._widths)), dtype=torch.float32)
        self._rows = self._table.numpy()
        self._added = 0

    def add(self, step: Transitions) -> None:
        """Store a transition, over the oldest if the buffer is full."""
        parts = (
            step.observations,
            step.actions,
            step.rewards,
            step.next_observations,
            ~step.terminated,
        )
        self._rows[self._added % len(self._rows)] = np.concatenate(parts, axis=None)
        self._added += 1

    def sample(self, size: int, rng: np.random.Generator) -> Batch:
        """Draw uniformly, with replacement."""
        chosen = rng.integers(min(self._added, len(self._rows)), size=size)
        rows = self._table.index_select(0, torch.from_numpy(chosen))
        return Batch(*rows.split_with_sizes(self._widths, dim=1))

"""What a policy sees and how it acts (6.1, 6.2)."""

from pydantic import Field

from cext3.control.actions import Action
from cext3.game.config import GameConfig
from cext3.settings import Settings


class Observation(Settings):
    """The parts of an observation, in order. The defaults are Eq. 8; the last two are 8.3's."""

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

    def geometry_size(self, config: GameConfig) -> int:
        """Count the entries at the end that describe positions, which an encoder may take."""
        return config.n_groups * (
            self.centroids * config.dim + 2 * self.creator_summaries
        ) + self.centre_distances * (config.n_groups * (config.n_groups - 1) // 2)

    def size(self, config: GameConfig) -> int:
        per_group = self.weights + self.utility + self.history
        return per_group * config.n_groups + self.time + self.geometry_size(config)


class Interface(Settings):
    """How a policy is connected to the game."""

    observation: Observation = Observation()
    """The parts of the observation."""
    action: Action = "residual"
    """A correction to UIR (Eq. 11), the whole update (Eq. 10), a sum, or UIR's step sizes."""
    action_clip: float = Field(default=1.0, gt=0, le=20)
    """Actions are clipped to plus or minus this (c_a)."""

"""Theorem 5: a creator who keeps a random change when a noisy reward says it was better."""

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from cext3.promotion.experiments.trials import Experiment, axis
from cext3.record import Record, Variable


class CreatorExperiment(Experiment):
    """Theorem 5: one creator who improves its content under noisy rewards.

    The reward is `-|x|^2 / 2`, so L is 1 and the gradient is `-x`.
    """

    noises: tuple[PositiveFloat, ...] = Field((0.1, 0.3, 1, 3), min_length=1)
    """Standard deviations xi of an observed reward."""
    dim: PositiveInt = 10
    """The dimension d of the creator's content."""
    step: PositiveFloat = 0.1
    """The length r of a change."""
    steps: PositiveInt = 10_000
    """Rounds T."""
    start: PositiveFloat = 3.0
    """The first content's distance from the best."""

    def run(self, seed: int) -> Record:
        noises = np.unique(self.noises)
        # The proof sketch's constants: its step 2, telescoped over T rounds.
        transient = self.start**2 / (self.step**2 * self.steps)
        bound = np.sqrt(np.pi) * noises * self.dim * (transient + 0.5)
        return (
            self._repeat(seed, self._trial)
            | axis("noise", noises, "standard deviation of the observed reward")
            | {"bound": Variable(("noise",), bound, "Theorem 5's bound on squared_gradient")}
        )

    def _trial(self, rng: np.random.Generator) -> Record:
        noises = np.unique(self.noises)
        changes = rng.standard_normal((self.steps, self.dim))
        changes *= self.step / np.linalg.norm(changes, axis=1, keepdims=True)
        # Both rewards are observed afresh, so their difference has sqrt(2) times the noise.
        errors = np.sqrt(2) * rng.standard_normal((self.steps, 1)) * noises
        # A change raises the true reward by -x . change - r^2 / 2.
        hurdles = errors - self.step**2 / 2
        path = np.zeros((self.steps + 1, len(noises), self.dim))
        path[0, :, 0] = self.start
        for now, change in enumerate(changes):
            path[now + 1] = path[now] + (path[now] @ change < hurdles[now])[:, None] * change
        squared = np.vecdot(path, path)
        return {
            "squared_gradient": Variable(("noise",), squared[:-1].mean(0), "mean of |grad R|^2"),
            "reward": Variable(("noise",), -squared[-1] / 2, "true reward at the end; 0 is best"),
        }

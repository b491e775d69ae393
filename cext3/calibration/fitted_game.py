"""A posterior in the game's units, in which users are as spread as the paper's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cext3.calibration.posterior import Posterior
from cext3.game.config import GameConfig
from cext3.game.population import Array, Indices
from cext3.readers.user_base import paper_spread

_PAPER = GameConfig()


@dataclass(frozen=True)
class FittedGame:
    posterior: Posterior
    audiences: Indices
    """(n,): each creator's users in the log."""

    @cached_property
    def sharpness(self) -> float:
        """Nats for one unit of relevance, and so one over the temperature."""
        model = self.posterior
        if model.kind == "distance":
            spread = (model.dimensions * model.users.variance()) ** 0.5
            return float(spread * _PAPER.radius / paper_spread())
        users = model.as_user(model.users.draw(np.random.default_rng(0)))
        return float(np.linalg.norm(users, axis=1).mean(dtype=np.float64))

    def config(self) -> GameConfig:
        """Under `cosine` users have length 1, and then the dot product is the cosine."""
        on_sphere = self.posterior.kind != "distance"
        return GameConfig(
            dim=self.posterior.dimensions,
            temperature=min(max(1 / self.sharpness, 2e-3), 500),
            relevance="dot" if on_sphere else "distance",
            content_space="sphere" if on_sphere else "free",
        )

    def users(self, chosen: slice | np.ndarray, rng: np.random.Generator | None = None) -> Array:
        """Return positions drawn from the posterior or, without `rng`, its means.

        Means would put all users of whom little is known in the middle, where none of them is.
        """
        cloud = self.posterior.users.only(chosen)
        points = self.posterior.as_user(cloud.draw(rng) if rng else cloud.mean)
        if self.posterior.kind == "distance":
            return self._rescaled(points)
        return points.astype(np.float64) / self.sharpness

    def creators(self, count: int | None = None, rng: np.random.Generator | None = None) -> Array:
        """Likewise for the `count` most used creators."""
        cloud = self.posterior.creators.only(slice(count))
        points = self.posterior.as_creator((cloud.draw(rng) if rng else cloud.mean).astype(float))
        return self._rescaled(points) if self.posterior.kind == "distance" else points

    def appeal(self, count: int | None = None) -> Array:
        """Return their quality in nats, beside that of the creator of an average match."""
        appeal = self.posterior.appeal[:count].astype(np.float64)
        return appeal - np.average(appeal, weights=self.audiences[:count])

    @cached_property
    def _centre(self) -> Array:
        return self.posterior.users.mean.mean(axis=0, dtype=np.float64)

    def _rescaled(self, points: np.ndarray) -> Array:
        return (points - self._centre) * (_PAPER.radius / self.sharpness)

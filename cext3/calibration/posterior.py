"""What a log says of where its users and creators lie, and how sure that is.

A user meets a creator at the rate exp(activity + appeal + affinity). The affinity is minus their
distance, or their dot product, and is in nats. So the spread of the positions is the sharpness.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cext3.game.geometry import distances, unit_length

Kind = Literal["distance", "dot", "cosine"]
Singles = NDArray[np.float32]


class Cloud(NamedTuple):
    """A Gaussian for each user, or for each creator."""

    mean: Singles
    """(count, d)."""
    log_sd: Singles
    """(count, 1), the same along every axis."""

    def errors(self, rng: np.random.Generator) -> Singles:
        errors = rng.standard_normal(self.mean.shape, np.float32)
        errors *= np.exp(self.log_sd)
        return errors

    def draw(self, rng: np.random.Generator) -> Singles:
        return self.mean + self.errors(rng)

    def only(self, chosen: slice | np.ndarray) -> "Cloud":
        return Cloud(self.mean[chosen], self.log_sd[chosen])

    def variance(self, weights: np.ndarray | None = None) -> float:
        """Return the variance along one axis of the position of a random member."""
        centred = self.mean - np.average(self.mean, 0, weights)
        each = np.einsum("ij,ij->i", centred, centred) / max(centred.shape[1], 1)
        return float(np.average(each + np.exp(2 * self.log_sd[:, 0]), weights=weights))


@dataclass(frozen=True)
class Posterior:
    kind: Kind
    users: Cloud
    creators: Cloud
    activity: Singles
    """(m,)."""
    appeal: Singles
    """(n,): how much more often a creator is chosen than its position explains."""
    log_length: Singles
    """(1,): the logarithm of every user's length, under `cosine`."""

    @property
    def dimensions(self) -> int:
        return self.users.mean.shape[1]

    def as_user(self, points: np.ndarray) -> np.ndarray:
        """Return users' points as the affinity compares them."""
        return np.exp(self.log_length) * _direction(points) if self.kind == "cosine" else points

    def as_creator(self, points: np.ndarray) -> np.ndarray:
        return points if self.kind == "distance" else _direction(points)

    def expected_log_rates(self, users: slice) -> np.ndarray:
        """Return (users, n) without activity, allowing for the uncertainty of each position.

        Errors in many dimensions are all but orthogonal, so each side's gets an axis of its own.
        """

        def lifted(cloud: Cloud, axis: int) -> Singles:
            error = np.zeros((len(cloud.mean), 2), np.float32)
            error[:, axis] = np.sqrt(self.dimensions) * np.exp(cloud.log_sd[:, 0])
            return np.hstack([cloud.mean, error])

        if not self.dimensions:
            return np.tile(self.appeal, (len(self.activity[users]), 1))
        left = self.as_user(lifted(self.users.only(users), 0))
        right = self.as_creator(lifted(self.creators, 1))
        return self.appeal + (
            -distances(left, right) if self.kind == "distance" else left @ right.T
        )


def _direction(points: np.ndarray) -> np.ndarray:
    return unit_length(points.astype(np.float64)).astype(points.dtype)

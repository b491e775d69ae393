"""Search for the placement of creators that serves users best. It finds a good one, not a bound."""

from dataclasses import dataclass

import numpy as np

from cext3.game.content_space import ContentSpace, Discrete
from cext3.game.geometry import unit_length
from cext3.game.market import Market
from cext3.game.pay import CONTRIBUTION
from cext3.game.population import Array


def spread_like_users(users: Array, mass: Array, count: int, rng: np.random.Generator) -> Array:
    """Return a start for the search: `count` points, each near a user."""
    first, second = users[rng.choice(len(users), (2, count), p=mass / mass.sum())]
    return np.asarray(0.9 * first + 0.1 * second)


@dataclass
class WelfareAscent:
    """Gradient ascent on welfare; in a finite space, each creator's best choice in turn."""

    space: ContentSpace
    temperature: float
    momentum: float
    _heading: Array | float = 0.0
    _settled: tuple[np.ndarray, ...] = ()

    def step(self, market: Market, mass: Array, length: float) -> Array:
        """Return better positions for the creators of `market`, about `length` away."""
        if isinstance(self.space, Discrete):
            return self._sweep(self.space, market, mass)
        slope = market.gradient(CONTRIBUTION, mass, self.temperature)
        # Unit length, or a creator with a small share would never move.
        direction = unit_length(self.space.along(market.creators, slope))
        self._heading = self.momentum * self._heading + (1 - self.momentum) * direction
        return self.space.project(market.creators + length * self._heading)

    def _sweep(self, space: Discrete, market: Market, mass: Array) -> Array:
        state: tuple[np.ndarray, ...] = (
            market.creators,
            market.present,
            market.users.coordinates,
            mass,
        )
        if self._settled and all(map(np.array_equal, state, self._settled)):
            return market.creators
        members, placed = space.members(), market.creators.copy()
        for creator, alone in market.in_turn(placed):
            # Its own place comes first, so that it wins a tie.
            options = np.vstack([alone.creators, members])
            placed[creator] = options[alone.pay_at(CONTRIBUTION, mass, options).argmax()]
        self._settled = state if np.array_equal(placed, market.creators) else ()
        return placed

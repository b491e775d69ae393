"""What it costs a creator to make content, and to change it. Costs are in the units of pay."""

import numpy as np
from pydantic import Field

from cext3.game.parts import Catalogue, Part
from cext3.game.population import Array


class Costs(Part):
    """What creators spend on content and on changing it, in the units of pay.

    Each epoch costs `fixed + production * length ** power`, and a change `moving * distance`.
    """

    fixed: float = Field(default=0.0, ge=0)
    """The cost of each epoch in the market."""
    production: float = Field(default=0.0, ge=0)
    """The cost of content of length 1, each epoch."""
    power: float = Field(default=2.0, gt=0, le=100)
    """The power of its length that content costs."""
    moving: float = Field(default=0.0, ge=0)
    """The cost of moving a distance of 1."""

    def of_content(self, content: Array) -> Array:
        """Return the cost of each of (..., d) points for one epoch."""
        return self.fixed + self.production * np.linalg.norm(content, axis=-1) ** self.power

    def of_move(self, start: Array, end: Array) -> Array:
        """Return the cost of each move between (..., d) points."""
        return self.moving * np.linalg.norm(end - start, axis=-1)


COSTS = Catalogue("cost", Costs, power_law=Costs)

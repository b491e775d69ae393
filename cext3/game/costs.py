"""What it costs a creator to make content, and to change it. Costs are in the units of pay."""

from typing import Any

import numpy as np
from pydantic import Field

from cext3.game.geometry import lengths, numerical_gradient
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
        return self.fixed + self.production * lengths(content) ** self.power

    def of_move(self, start: Array, end: Array) -> Array:
        """Return the cost of each move between (..., d) points."""
        return self.moving * lengths(end - start)

    @property
    def moves_are_free(self) -> bool:
        return type(self) is Costs and not self.moving

    def gradient(self, content: Array) -> Array:
        """Return the gradient, (k, d), of all that it would cost to be near some content."""
        if type(self) is not Costs:
            return numerical_gradient(
                lambda x: self.of_content(x) + self.of_move(content, x), content
            )
        length = lengths(content)[:, None]
        return (
            self.production * self.power * np.where(length, length, 1) ** (self.power - 2) * content
        )

    def compiled(self) -> dict[str, Any] | None:
        """Return these costs as the search kernel's terms, unless they are a subclass's own."""
        from cext3.game.pointwise import cost_terms

        parameters = self.fixed, self.production, self.power, self.moving
        return cost_terms(np.array(parameters, float)) if type(self) is Costs else None


COSTS = Catalogue("cost", Costs, power_law=Costs)

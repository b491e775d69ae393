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


def cost_gradient(costs: Costs, content: Array) -> Array:
    """Return the gradient, (k, d), of all that it would cost to be near some content."""
    if type(costs) is not Costs:
        return numerical_gradient(
            lambda x: costs.of_content(x) + costs.of_move(content, x), content
        )
    length = lengths(content)[:, None]
    rise = costs.production * costs.power * np.where(length, length, 1) ** (costs.power - 2)
    return np.asarray(rise * content)


def compiled_cost(costs: Costs | None) -> dict[str, Any] | None:
    """Return some costs as terms of the search kernel, unless they are a subclass's own."""
    if type(costs) is not Costs:
        return {} if costs is None else None
    from cext3.game.pointwise import cost_terms

    return cost_terms(np.array([costs.fixed, costs.production, costs.power, costs.moving], float))


COSTS = Catalogue("cost", Costs, power_law=Costs)

"""Hard matching truncation: our own form of the idea in Yao et al. (arXiv 2404.18319)."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from cext3.control.method import Lever, Move
from cext3.control.methods.uir import UIR

if TYPE_CHECKING:
    from cext3.game.simulator import Simulator


class HMT(UIR):
    """Hard matching truncation: matches each user among its top K creators, 20 by default, and
    among more in ill-served groups, whose K it scales by their `uir` weight.
    """

    changes: ClassVar[str] = "top-K matching, K by group"
    lever: ClassVar[Lever] = "matching"

    top_k: int = Field(default=20, ge=1)
    """K for a group of weight 1."""
    weighted_pay: bool = False
    """Whether the weights also scale pay, as in UIR."""

    def _move(self, weights: np.ndarray, simulator: "Simulator") -> Move:
        places = np.maximum(np.rint(self.top_k * weights), 1)
        return Move(weights if self.weighted_pay else None, top_k=places)

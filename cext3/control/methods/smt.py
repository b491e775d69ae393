"""Soft matching truncation: our own form of the idea in Yao et al. (arXiv 2404.18319)."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from cext3.control.method import Lever, Move
from cext3.control.methods.uir import UIR

if TYPE_CHECKING:
    from cext3.game.simulator import Simulator


class SMT(UIR):
    """Soft matching truncation: matches each user among its top K creators, 20 by default, and
    more evenly in ill-served groups, whose temperature it scales by their `uir` weight.
    """

    changes: ClassVar[str] = "top-K matching, temperature by group"
    lever: ClassVar[Lever] = "matching"

    top_k: int = Field(default=20, ge=0)
    """Creators that each user is matched among."""
    weighted_pay: bool = False
    """Whether the weights also scale pay, as in UIR."""

    def _move(self, weights: np.ndarray, simulator: "Simulator") -> Move:
        temperatures = np.maximum(simulator.config.temperature * weights, 1e-4)
        return Move(weights if self.weighted_pay else None, temperatures=temperatures)

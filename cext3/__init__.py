"""Simulate creator incentives, compare platform controllers, and bid for information."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cext3.control.method import Controller, Method, Move
    from cext3.game.config import ENVIRONMENTS, GameConfig
    from cext3.game.pay import PayRule
    from cext3.game.population import Population
    from cext3.game.simulator import Mechanism, Simulator

_HOMES = {
    "cext3.control.method": ("Controller", "Method", "Move"),
    "cext3.game.config": ("ENVIRONMENTS", "GameConfig"),
    "cext3.game.pay": ("PayRule",),
    "cext3.game.population": ("Population",),
    "cext3.game.simulator": ("Mechanism", "Simulator"),
    "cext3.study.trained": ("load_controller",),
}
__all__ = [
    "ENVIRONMENTS",
    "GameConfig",
    "Mechanism",
    "PayRule",
    "Population",
    "Simulator",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line and the workflow start quickly."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'cext3' has no attribute {name!r}")

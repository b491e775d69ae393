"""Simulate creator incentives, compare platform controllers, and bid for information."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from cext3.advice.compare import compare as compare
    from cext3.advice.creators import creators as creators
    from cext3.advice.lift import lift as lift
    from cext3.advice.promote import promote as promote
    from cext3.control.learned import LearnedMethod as LearnedMethod
    from cext3.control.method import Controller as Controller
    from cext3.control.method import Fit as Fit
    from cext3.control.method import Method as Method
    from cext3.control.method import Move as Move
    from cext3.control.trained import TrainedController as TrainedController
    from cext3.game.config import GameConfig as GameConfig
    from cext3.game.content_space import ContentSpace as ContentSpace
    from cext3.game.costs import Costs as Costs
    from cext3.game.creators.behaviour import Behaviour as Behaviour
    from cext3.game.environments import ENVIRONMENTS as ENVIRONMENTS
    from cext3.game.matching.choice import Choice as Choice
    from cext3.game.matching.choice import Slate as Slate
    from cext3.game.measures import Measure as Measure
    from cext3.game.participation import Entry as Entry
    from cext3.game.participation import Exit as Exit
    from cext3.game.pay import Payoff as Payoff
    from cext3.game.pay import PayRule as PayRule
    from cext3.game.payout import Payout as Payout
    from cext3.game.population import Population as Population
    from cext3.game.relevance import Relevance as Relevance
    from cext3.game.simulator import Mechanism as Mechanism
    from cext3.game.simulator import Simulator as Simulator
    from cext3.record import Variable as Variable
    from cext3.study.controllers import load_controller as load_controller

_HOMES = {
    "Behaviour": "cext3.game.creators.behaviour",
    "Choice": "cext3.game.matching.choice",
    "ContentSpace": "cext3.game.content_space",
    "Controller": "cext3.control.method",
    "Costs": "cext3.game.costs",
    "ENVIRONMENTS": "cext3.game.environments",
    "Entry": "cext3.game.participation",
    "Exit": "cext3.game.participation",
    "Fit": "cext3.control.method",
    "GameConfig": "cext3.game.config",
    "LearnedMethod": "cext3.control.learned",
    "Measure": "cext3.game.measures",
    "Mechanism": "cext3.game.simulator",
    "Method": "cext3.control.method",
    "Move": "cext3.control.method",
    "PayRule": "cext3.game.pay",
    "Payoff": "cext3.game.pay",
    "Payout": "cext3.game.payout",
    "Population": "cext3.game.population",
    "Relevance": "cext3.game.relevance",
    "Simulator": "cext3.game.simulator",
    "Slate": "cext3.game.matching.choice",
    "TrainedController": "cext3.control.trained",
    "Variable": "cext3.record",
    "compare": "cext3.advice.compare",
    "creators": "cext3.advice.creators",
    "lift": "cext3.advice.lift",
    "load_controller": "cext3.study.controllers",
    "promote": "cext3.advice.promote",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line and the workflow start quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module 'cext3' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


for _name, _game in {
    "Ideal-v0": "ideal",
    "MultiCluster-v0": "multi_cluster",
    "Sparse-v0": "sparse_random",
    "Sparse-v1": "sparse",
    "NoisyLBR-v0": "noisy_lbr",
    "Exposure-v0": "exposure",
    "Engagement-v0": "engagement",
    "SupplySide-v0": "supply_side",
    "TopKChoice-v0": "top_k_choice",
    "Viability-v0": "viability",
}.items():
    gymnasium.register(
        f"cext3/{_name}", "cext3.control.environment:CreatorGameEnv", kwargs={"game": _game}
    )

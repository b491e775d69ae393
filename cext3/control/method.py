"""What a method is: settings, rules of pay and matching, training, and a move for each epoch."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from cext3.control.levers import Lever
from cext3.control.scenario import Scenario, Split
from cext3.errors import InputError
from cext3.game.config import GameConfig
from cext3.record import Variable
from cext3.settings import Settings

if TYPE_CHECKING:
    from cext3.game.epoch import Epoch
    from cext3.game.pay import PayRule
    from cext3.game.payout import Payout
    from cext3.game.simulator import Mechanism, Simulator

Parameters = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Move:
    """The platform's choice for one epoch. See `Simulator.run_epoch`."""

    weights: ArrayLike | None = None
    user_weights: ArrayLike | None = None
    temperatures: ArrayLike | None = None
    top_k: ArrayLike | None = None
    placement: ArrayLike | None = None
    action: ArrayLike | None = None
    """(L,): the policy's output that led to this move, for the record only."""
    pay: PayRule | None = None
    payout: Payout | None = None


Controller = Callable[["Epoch | None"], Move]
"""Given the epoch that just ended, or None at the start, returns the next move."""


@dataclass(frozen=True)
class Training:
    """All that a method may learn from. Test populations are out of its reach."""

    scenario: Scenario
    seed: int
    validate: Callable[[Parameters], float]
    """Returns the mean score of some parameters on the validation populations."""
    progress: bool = False
    validation_episodes: int = 2


@dataclass(frozen=True)
class Fit:
    """The chosen parameters, and what is worth storing about how they were found."""

    parameters: Parameters = field(default_factory=dict)
    history: Mapping[str, Variable | ArrayLike] = field(default_factory=dict)
    """Arrays by name. A `Variable` also names its dimensions and says what it is."""


class Method(Settings):
    """The base of all methods. By itself it does nothing; override any of its functions."""

    observes: ClassVar[str] = "not stated"
    """What the platform must know to use this method."""
    changes: ClassVar[str] = "not stated"
    """What it changes, in words, for tables."""
    lever: ClassVar[Lever] = "group_weights"
    """The kind of intervention: `none`, `group_weights`, `user_weights`, `pay`, `placement` or
    `matching`.
    """

    top_k: int | None = Field(default=None, ge=0)
    """Match among this many creators, in place of the environment's own top_k."""
    segments: int | None = Field(default=None, ge=1, le=1000)
    """Weight this many k-means segments of the users, in place of the game's groups."""

    @model_validator(mode="after")
    def _check_segments(self) -> Self:
        if self.segments is not None and self.lever != "group_weights":
            raise ValueError("segments applies only to methods that set group weights on pay")
        return self

    @classmethod
    def is_trained(cls) -> bool:
        """Say whether the method defines `fit`."""
        return cls.fit is not Method.fit

    def objection(self, config: GameConfig) -> str | None:
        """Return the reason why this method has no meaning in a game, if it has none."""
        return None

    def game(self, config: GameConfig) -> GameConfig:
        """Return the game as this method plays it, or refuse it with the reason."""
        if self.top_k is not None:
            config = config.replace(top_k=self.top_k)
        if reason := self.objection(config):
            raise InputError(f"{type(self).__name__} has no meaning in this game: {reason}")
        return config

    def mechanism(self, config: GameConfig) -> Mechanism | None:
        """Return the rules of pay and matching, or None for the game's own."""
        return None

    def fit(self, training: Training) -> Fit:
        """Train, and return arrays that are stored in the cell and passed to `controller`."""
        return Fit()

    def controller(self, simulator: Simulator, parameters: Parameters) -> Controller:
        """Return the controller for one episode of `simulator`."""
        return lambda _epoch: Move()

    def simulator(self, scenario: Scenario, split: Split, seed: int) -> Simulator:
        """Return the start of an episode under this method's rules."""
        from cext3.game.simulator import Simulator

        config, population = self.game(scenario.config), scenario.population(split, seed)
        return Simulator(config, seed, population=population, mechanism=self.mechanism(config))

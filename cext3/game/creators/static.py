"""Creators who never move."""

from typing import TYPE_CHECKING, ClassVar

from cext3.game.creators.behaviour import Behaviour
from cext3.game.population import Array

if TYPE_CHECKING:
    from cext3.game.creators.turn import Turn


class Static(Behaviour):
    """Keeps its content. It may still leave."""

    always_allowed: ClassVar[bool] = True

    def respond(self, turn: "Turn") -> Array:
        return turn.positions

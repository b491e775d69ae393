"""Local better response, the paper's creators (5.3)."""

from typing import TYPE_CHECKING, ClassVar

from cext3.game.creators.behaviour import Plan, Searcher

if TYPE_CHECKING:
    from cext3.game.creators.turn import Turn


class BetterResponse(Searcher):
    """Tries random steps and keeps those that pay more.

    The game's `step_size`, `lbr_rounds` and `lbr_candidates` say how long, and how many.
    """

    always_allowed: ClassVar[bool] = True

    def plan(self, turn: "Turn") -> Plan:
        game = turn.config
        return Plan(turn.random_steps(game.lbr_rounds, game.lbr_candidates, game.step_size))

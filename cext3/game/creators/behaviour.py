"""What a creator behaviour is."""

from typing import TYPE_CHECKING, NamedTuple

from cext3.game.participation import Mask
from cext3.game.parts import Part
from cext3.game.population import Array

if TYPE_CHECKING:
    from cext3.game.creators.turn import Turn


class Behaviour(Part):
    """The base of all behaviours. Define `respond`."""

    def respond(self, turn: "Turn") -> Array:
        """Return the next content, (k, d), of the creators whose turn it is."""
        raise NotImplementedError(f"{type(self).__name__} must define respond(turn)")

    def sit_out(self, turn: "Turn") -> None:
        """Pass an epoch in which the platform places creators, so that later draws stay paired."""


def keeps_to_the_space(behaviour: Behaviour) -> bool:
    """Say whether its own class, not a base, vouches that its content is finite and allowed."""
    return "always_allowed" in vars(type(behaviour)) and behaviour.always_allowed  # type: ignore[attr-defined]


class Plan(NamedTuple):
    """Rounds of options. Each goes on from the best of the last, if that paid more than staying."""

    steps: Array
    """(k, rounds, candidates, d)."""
    jumps: Array | None = None
    """(p, d): allowed content, which all compare in a round before the steps."""
    movers: Mask | None = None
    """(k,): who acts on what it finds, if not all."""

    @property
    def payoffs_seen(self) -> int:
        """By one creator, who in each round also sees that of staying."""
        _, rounds, candidates, _ = self.steps.shape
        return rounds * (candidates + 1) + (0 if self.jumps is None else len(self.jumps) + 1)

    def of(self, row: int) -> "Plan":
        movers = None if self.movers is None else self.movers[row : row + 1]
        return Plan(self.steps[row : row + 1], self.jumps, movers)


class Searcher(Behaviour):
    """Creators whose options are drawn before any payoff is seen. Define `plan`.

    The engine can then run all their turns at once, even under sequential updates.
    """

    def plan(self, turn: "Turn") -> Plan:
        raise NotImplementedError(f"{type(self).__name__} must define plan(turn)")

    @property
    def only_follows_its_plan(self) -> bool:
        return type(self).respond is Searcher.respond

    def respond(self, turn: "Turn") -> Array:
        return turn.follow(self.plan(turn))

    def sit_out(self, turn: "Turn") -> None:
        turn.draw_errors((len(turn.ids), self.plan(turn).payoffs_seen))

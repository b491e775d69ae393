"""The record of one epoch."""

from dataclasses import dataclass, field

from cext3.game.incentives import Incentives
from cext3.game.lazy import lazy
from cext3.game.market import Market
from cext3.game.participation import Mask
from cext3.game.population import Array


@dataclass(frozen=True)
class Epoch:
    """What happened in one epoch, measured before creators moved."""

    welfare: float
    """Mean utility of users (W, Eq. 5), counting those who have left as zero."""
    group_utility: Array
    """(L,): each group's mean utility (Eq. 4)."""
    user_utility: Array = field(repr=False)
    """(m,): each user's utility."""
    observed_utility: Array
    """(L,): group utility as the platform measures it, with its noise and its labels."""
    observed_user_utility: Array = field(repr=False)
    """(m,): likewise for each user."""
    pay: Array = field(repr=False)
    """(n,): each creator's pay, and zero if it was absent."""
    profit: Array = field(repr=False)
    """(n,): pay less the costs of this content and of the move to it."""
    users: Array = field(repr=False)
    """(m, d): users' queries."""
    user_mass: Array = field(repr=False)
    """(m,): how much each user counts, and zero once it has left."""
    market: Market = field(repr=False)
    """The matching itself."""
    incentives: Incentives = field(repr=False)
    """The terms to which creators responded."""

    @property
    def creators(self) -> Array:
        """(n, d): the content with which users were matched."""
        return self.market.creators

    @property
    def present(self) -> Mask:
        """(n,): which creators were in the market."""
        return self.market.present

    @lazy
    def audience(self) -> Array:
        """(n,): how many users each creator was matched with, in expectation."""
        return self.market.audience(self.user_mass)

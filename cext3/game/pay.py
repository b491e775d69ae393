"""Pay rules: what one user earns a creator. `payout` turns the sum over users into money."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cext3.game.kernels.arithmetic import Lanes
from cext3.game.kernels.formula import Formula, accumulate, trace, weighted
from cext3.game.lazy import lazy
from cext3.game.parts import Catalogue, Part

SHARE, GAIN, UTILITY, SUM = 1, 2, 3, 5
"""Places among the inputs of a rule's formula."""


@dataclass(frozen=True)
class PayRule:
    """A creator's total is the weighted sum over users of `per_user`, and at least `floor`.

    `per_user(relevance, share, gain, *parameters)` takes the creator's relevance to a user, its
    match probability, and the user's utility with it minus without it. If it has a keyword-only
    argument `utility`, that is the user's whole utility. It is compiled into the kernel, so it is
    limited to the operations that `cext3.game.kernels.formula` lists.
    """

    per_user: Callable[..., Lanes]
    parameters: tuple[float, ...] = ()
    floor: float = -np.inf

    @property
    def name(self) -> str:
        return f"the pay rule {getattr(self.per_user, '__qualname__', self.per_user)}"

    def formula(self) -> Formula:
        """Return the rule with the present values of any globals that it reads."""
        built_in = str(getattr(self.per_user, "__module__", "")).startswith("cext3.")
        return self._traced_once if built_in else self._trace()

    @lazy
    def _traced_once(self) -> Formula:
        return self._trace()

    def _trace(self) -> Formula:
        code = getattr(self.per_user, "__code__", None)
        keywords = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount] if code else ()

        def call(
            relevance: Lanes,
            share: Lanes,
            gain: Lanes,
            utility: Lanes,
            weight: Lanes,
            so_far: Lanes,
        ) -> Lanes:
            asked = {"utility": utility} if "utility" in keywords else {}
            earned = self.per_user(relevance, share, gain, *self.parameters, **asked)
            return accumulate(so_far, weighted(earned, weight, relevance))

        return trace(call, 6, self.name)


def contribution(relevance: Lanes, share: Lanes, gain: Lanes) -> Lanes:
    return gain


CONTRIBUTION = PayRule(contribution)


class Payoff(Part):
    """What creators earn unless a method brings a rule of its own. Define `per_user`."""

    def per_user(self, relevance: Lanes, share: Lanes, gain: Lanes, *, utility: Lanes) -> Lanes:
        """Return what one user earns a creator. The arguments are those of a `PayRule`."""
        raise NotImplementedError(f"{type(self).__name__} must define per_user")

    def rule(self) -> PayRule:
        return PayRule(self.per_user)


class Engagement(Payoff):
    """Relevance times match probability."""

    def per_user(self, relevance: Lanes, share: Lanes, gain: Lanes, *, utility: Lanes) -> Lanes:
        return relevance * share


class Exposure(Payoff):
    """Match probability."""

    def per_user(self, relevance: Lanes, share: Lanes, gain: Lanes, *, utility: Lanes) -> Lanes:
        return share


class UtilityShare(Payoff):
    """The user's utility times match probability: engagement, if users choose by logit."""

    def per_user(self, relevance: Lanes, share: Lanes, gain: Lanes, *, utility: Lanes) -> Lanes:
        return utility * share


PAYOFFS = Catalogue(
    "payoff", Payoff, engagement=Engagement, exposure=Exposure, utility_share=UtilityShare
)

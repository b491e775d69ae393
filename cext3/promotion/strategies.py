"""What a bidder values and how it bids, and the named bidders."""

from typing import Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from cext3.errors import InputError
from cext3.settings import Settings


class Strategy(Settings):
    """A bidder's settings. The defaults need no tuning, whatever the scale of prices."""

    rule: Literal["optimal", "uniform", "linear"] = "optimal"
    """Maximise expected surplus, or bid a multiplier, or bid a multiplier times the pCTR."""
    multiplier: PositiveFloat | None = None
    """Of the uniform and linear rules. Left out, the pacer sets it so as to spend the budget."""
    max_bid: PositiveFloat | None = None
    """No bid exceeds this. Left out, the adaptive pacer keeps bids to 2% of the budget."""

    information: Literal["expected_fisher", "coverage", "entropy"] = "expected_fisher"
    """How the information in an impression is measured."""
    beta: float = Field(0.3, ge=0, le=1)
    """The weight of clicks; information has the rest."""
    normalise: bool = True
    """Scale information so that at the start its mean equals the mean pCTR. The slides do not."""
    prior_precision: PositiveFloat = 1.0
    """Expected Fisher: information per parameter before any data (the model's L2 penalty)."""
    calibrate: bool = True
    """Expected Fisher: correct the pCTRs in its weights by Platt scaling on the validation set."""

    sharpness: PositiveFloat | None = None
    """Coverage: the kernel's lambda (0.1 in the slides). Left out, it fits the validation set."""
    gate: bool = True
    """Coverage: give a fixed high value to impressions that the model is unsure of."""
    entropy_threshold: float | None = Field(None, ge=0, le=1)
    """Bits above which the gate opens. Left out, the validation set's upper quartile."""
    gate_value: NonNegativeFloat | None = None
    """The fixed value. Left out, the 90th percentile of validation impressions' first gains."""
    gradient: Literal["analytic", "zeroth_order", "zeroth_order_printed"] = "analytic"
    """Coverage: how gradients are found. The printed form is too small by the parameter count."""
    directions: PositiveInt = 5
    """Zeroth order: random directions, each costing two evaluations of the model."""
    smoothing: PositiveFloat = 0.01
    """Zeroth order: the step mu."""
    seed: NonNegativeInt = 0
    """Zeroth order: seeds the directions."""

    pacer: Literal["adaptive", "printed"] = "adaptive"
    """The adaptive pacer has no settings. The slides' rule takes the three below."""
    eta: PositiveFloat = 0.1
    """Printed pacer: the learning rate."""
    initial_shadow_price: PositiveFloat = 0.01
    """Printed pacer: lambda_0."""
    period: PositiveInt = 100
    """Printed pacer: auctions between updates."""

    @model_validator(mode="after")
    def _multiplier_has_a_use(self) -> Self:
        if self.rule == "optimal" and self.multiplier is not None:
            raise ValueError("multiplier applies only to the rules 'uniform' and 'linear'")
        return self

    @property
    def buys_information(self) -> bool:
        """Whether it values information, and so needs a validation set."""
        return self.rule == "optimal" and self.beta < 1


STRATEGIES: dict[str, Strategy] = {
    "expected_fisher": Strategy(),
    "coverage": Strategy(information="coverage"),
    "entropy": Strategy(information="entropy"),
    "value_only": Strategy(beta=1),
    "uncertainty_only": Strategy(information="coverage", beta=0),
    "uniform": Strategy(rule="uniform"),
    "pctr_linear": Strategy(rule="linear"),
}
"""The named bidders. All use the adaptive pacer, so they compare at equal spend."""


def resolve_strategy(strategy: Strategy | str) -> Strategy:
    """Look a name up in `STRATEGIES`; pass a strategy through."""
    if isinstance(strategy, Strategy):
        return strategy
    if strategy not in STRATEGIES:
        raise InputError(f"unknown bidder {strategy!r}; choose from {', '.join(STRATEGIES)}")
    return STRATEGIES[strategy]

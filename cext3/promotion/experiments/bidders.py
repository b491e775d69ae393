"""The default bidder against tuned rivals, in calm, shifting and faulty markets."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pydantic import (
    Field,
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    model_validator,
)

from cext3.loading import unknown
from cext3.promotion.bidding.auto_bidders import AUTO_BIDDERS, load_auto_bidder
from cext3.promotion.experiments.pacing import AUCTIONS
from cext3.promotion.experiments.trials import Experiment, axis
from cext3.record import Record, Variable

if TYPE_CHECKING:
    from cext3.promotion.experiments.exchange import Day

MARKETS = {
    **dict.fromkeys(("steady", "hourly_traffic"), "calm"),
    **dict.fromkeys(("prices_double", "prices_halve", "prices_cycle", "prices_drift"), "shifting"),
    **dict.fromkeys(
        ("late_approval", "outage", "batched_reports", "wins_only", "wrong_forecast"), "faulty"
    ),
}
"""Each market's kind."""

Choice = dict[str, Any]


class BidderExperiment(Experiment):
    """Bidders side by side, in calm, shifting and faulty markets.

    Each campaign lasts a day, and draws its own budget and law of rival bids.
    """

    bidders: tuple[str, ...] = Field(tuple(AUTO_BIDDERS), min_length=2)
    """Built-in names, or `module:Class`. The first is compared with the best of the others."""
    markets: tuple[str, ...] = Field(tuple(MARKETS), min_length=1)
    """The markets to bid in. No bidder is told which one it is in."""
    auctions: int = Field(5000, ge=20)
    """Auctions in a campaign."""
    budget_rates: tuple[PositiveFloat, PositiveFloat] = (0.03, 0.2)
    """The range of budgets per auction, drawn log-uniformly. Rivals bid about 0.5."""
    value_spread: float = Field(0.7, ge=0, le=3)
    """The standard deviation of log values."""
    tuning_trials: PositiveInt = 3
    """Further campaigns in each market, on which each bidder's `tunable` settings are chosen."""
    tuning_sweeps: int = Field(2, ge=0)
    """The most passes over those settings. With 0, every bidder keeps its defaults."""

    _classes: dict[str, Any] = PrivateAttr()

    @model_validator(mode="after")
    def _check_names_and_load_bidders(self) -> Self:
        for market in self.markets:
            if market not in MARKETS:
                raise unknown("market", market, MARKETS)
        if any(len(set(names)) < len(names) for names in (self.bidders, self.markets)):
            raise ValueError("name each bidder and each market once")
        self._classes = {name: load_auto_bidder(name) for name in self.bidders}
        return self

    def run(self, seed: int) -> Record:
        tuning_rng = np.random.default_rng([seed, 1])  # shares no stream with the trials
        days = [day for _ in range(self.tuning_trials) for day in self._draw_days(tuning_rng)]
        entrants = self._classes.values()
        chosen = [
            [self._tune(each, [day.under(auction) for day in days]) for each in entrants]
            for auction in AUCTIONS
        ]
        texts = np.array([[json.dumps(choice, default=str) for choice in row] for row in chosen])
        return (
            self._repeat(seed, lambda rng: self._trial(rng, chosen))
            | axis("payment", (auction.payment for auction in AUCTIONS), "payment rule")
            | axis("market", self.markets, "market")
            | axis("bidder", self.bidders, "bidder")
            | {
                "kind": Variable(("market",), [MARKETS[m] for m in self.markets], "kind of market"),
                "tuned": Variable(("payment", "bidder"), texts, "settings chosen, as JSON"),
            }
        )

    def _draw_days(self, rng: np.random.Generator) -> "list[Day]":
        from cext3.promotion.experiments.exchange import draw_day

        low, high = np.log(sorted(self.budget_rates))
        rates = np.exp(rng.uniform(low, high, len(self.markets)))
        return [
            draw_day(rng, market, self.auctions, rate, self.value_spread)
            for market, rate in zip(self.markets, rates.tolist(), strict=True)
        ]

    def _tune(self, entrant: type, days: "list[Day]") -> Choice:
        optima = np.array([_optimum(day) for day in days])

        def share_won(choice: Choice) -> float:
            return float(np.mean([_play(entrant, choice, day)[0] for day in days] / optima))

        return coordinate_search(share_won, getattr(entrant, "tunable", {}), self.tuning_sweeps)

    def _trial(self, rng: np.random.Generator, chosen: list[list[Choice]]) -> Record:
        from cext3.promotion.experiments.markets import best_fixed_value

        days = self._draw_days(rng)
        outcomes, informed = [], []
        for auction, choices in zip(AUCTIONS, chosen, strict=True):
            for day in days:
                entrants = zip(self._classes.values(), choices, strict=True)
                outcomes.append([_play(*entrant, day.under(auction)) for entrant in entrants])
                values, budget = day.values * day.accepted, day.terms.budget
                informed.append(
                    best_fixed_value(
                        day.rivals, auction, values, day.prices, budget, day.price_levels
                    )
                )
        shape = len(AUCTIONS), len(days)
        value, spent = np.moveaxis(np.reshape(outcomes, (*shape, -1, 2)), -1, 0)
        dims = ("payment", "market", "bidder")
        return {
            "value": Variable(dims, value, "value won"),
            "spent": Variable(dims, spent, "share of the budget spent"),
            "optimum": Variable(("market",), list(map(_optimum, days)), "hindsight optimum"),
            "informed_value": Variable(
                dims[:2],
                np.reshape(informed, shape),
                "value of the best fixed shadow price, given each moment's true win curve",
            ),
        }


def coordinate_search(
    score: Callable[[Choice], float], tunable: Mapping[str, Sequence[Any]], sweeps: int
) -> Choice:
    """From the middle of each range, try each setting's values in turn and keep the best."""
    if not (tunable and sweeps):
        return {}

    @cache
    def score_at(*places: int) -> float:
        return score(choice_at(places))

    def choice_at(places: Sequence[int]) -> Choice:
        return {name: tunable[name][place] for name, place in zip(tunable, places, strict=True)}

    best = [len(values) // 2 for values in tunable.values()]
    for _ in range(sweeps):
        for at, values in enumerate(tunable.values()):
            scores = [score_at(*best[:at], place, *best[at + 1 :]) for place in range(len(values))]
            best[at] = int(np.argmax(scores))
    return choice_at(best)


def _play(entrant: type, choice: Choice, day: "Day") -> tuple[float, float]:
    """The value won, and the share of the budget spent."""
    from cext3.promotion.experiments.exchange import run_day

    value, spend = run_day(entrant(day.terms, **choice), day)
    return value, spend / day.terms.budget


def _optimum(day: "Day") -> float:
    from cext3.promotion.bidding.hindsight import hindsight_optimum

    return hindsight_optimum(day.values * day.accepted, day.prices, day.terms.budget).value

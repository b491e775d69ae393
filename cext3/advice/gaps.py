"""Content gaps: the places where one more creator would add most."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy.special import rel_entr

from cext3.advice.contributions import USERS_GAIN, market_of, mass_of
from cext3.advice.platform import FittedPlatform, Platform
from cext3.game.content_space import CONTENT_SPACES
from cext3.game.geometry import distances, unit_length
from cext3.game.market import Market
from cext3.game.pay import Exposure, PayRule
from cext3.game.population import Array, Indices

_USERS, _DRAWS = 8_000, 8
_STARTS, _CLIMBERS = 600, 8
_STEPS, _NUDGE = 0.3 * 0.75 ** np.arange(12), 0.003
_SERVED = 0.9
"""The users with this share of a gap's gain are its audience."""
_KEPT_APART = 0.08
"""They, and this share of users nearest to a gap, count toward no later one."""
_FEW_USERS, _SMALL_SHARE = 20, 0.03
"""A gap's gain must be spread over about this many users, and this share of them."""
_LOWERINGS = 3
_SAME_SEGMENT = 0.5
"""What the rest of a gap's segment then counts for, so that the list is varied."""
_ACTIVITY_RANGE = 1 / 4, 4


class Gap(NamedTuple):
    position: Array
    segment: int
    """The one that is most typical of those who gain."""
    gain: float
    """In utility, summed over all users."""
    activity: float
    """How many creators those users engage with today, beside what is usual."""
    priority: float
    """The gain with each user's part capped, and counting for more where activity is low."""
    matches: float
    """How many users it would be matched with, in expectation."""
    audience: float
    """How many users it would serve better."""
    users: Indices
    """A sample of those."""
    weights: Array
    """Their parts in the gain."""


class _Newcomer:
    """One more creator, of the quality of an average match, which is zero.

    Users come in equal parts, and each part meets its rivals drawn anew.
    """

    def __init__(self, platform: Platform, parts: Array, rng: np.random.Generator) -> None:
        self._today: list[Market] = []
        for users in parts:
            rivals, quality = platform.supply(rng)
            creators, present = (
                np.vstack([rivals, rivals[0]]),
                np.arange(len(rivals) + 1) < len(rivals),
            )
            self._today.append(
                market_of(platform, users, creators, np.append(quality, 0.0), present)
            )

    def pay(self, points: Array, rule: PayRule, weights: Array) -> Array:
        """Return what it would earn at each of (..., d) points."""
        places = points.reshape(1, -1, points.shape[-1])
        parts = zip(self._today, np.split(weights, len(self._today)), strict=True)
        totals = [m.among(np.array([-1])).pay_at(rule, part, places)[0] for m, part in parts]
        return np.sum(totals, axis=0).reshape(points.shape[:-1])

    def gains(self, point: Array) -> Array:
        """Return each user's utility with it there, less without it."""

        def joined(today: Market) -> Market:
            creators = np.vstack([today.creators[:-1], point])
            return Market(today.users, creators, today.threads, quality=today.quality)

        return np.concatenate([joined(today).utility - today.utility for today in self._today])


def _capped_gain(relevance: Any, share: Any, gain: Any, most: float) -> Any:
    return np.minimum(np.maximum(gain, 0.0), most)


class _Search:
    """A sample of users, each drawn several times if its position is uncertain."""

    def __init__(self, platform: Platform, rng: np.random.Generator) -> None:
        everyone, fitted = mass_of(platform), isinstance(platform, FittedPlatform)
        population = platform.base.population
        self._n_users = len(everyone)
        self._sample = sample = rng.permutation(len(everyone))[:_USERS]
        self._by_user = np.arange(_USERS if fitted else len(sample)) % len(sample)
        self._groups = population.groups[sample]
        self._sizes = np.bincount(population.groups, everyone) / everyone.sum()

        drawn = sample[self._by_user]
        users, self._mass = platform.users(drawn, rng), everyone[drawn]
        self._mass *= len(everyone) / self._mass.sum()
        parts = users.reshape(_DRAWS if fitted else 1, -1, users.shape[1])
        self._newcomer = _Newcomer(platform, parts, rng)

        self._space = CONTENT_SPACES(platform.config.content_space)
        self._crowd = max(min(len(sample) // 20, _FEW_USERS), round(_SMALL_SHARE * len(sample)), 1)
        places = population.users[sample]
        neighbours, self._tastes = _nearest(places, self._crowd), self._space.project(places)
        self._starts = self._space.project(places[neighbours[:_STARTS]].mean(axis=1))
        self._activity = _activity(platform, sample, neighbours)
        # The fit explains whom users choose, and not how often, so it overrates the offer to those
        # who choose little. A newcomer would then win more of their matches, and add more in each.
        self._demand = self._mass * (self._activity.clip(*_ACTIVITY_RANGE) ** -2)[self._by_user]

    def gaps(self) -> Iterator[Gap]:
        """Place newcomers one by one, each for the users that the others left."""
        while self._demand.any():
            cap = self._cap()
            position = self._climb(PayRule(_capped_gain, (cap,)))
            uncapped = self._newcomer.gains(position).clip(0)
            gains = np.bincount(self._by_user, self._demand * uncapped.clip(0, cap)).astype(float)
            if gains.sum() <= 1e-7 * self._n_users:
                return
            ranked = np.sort(gains)[::-1]
            least = ranked[np.searchsorted(ranked.cumsum(), _SERVED * gains.sum())]
            served = np.flatnonzero(gains >= least)
            gap = self._described(position, uncapped, gains, served)
            yield gap
            self._set_aside(gap, served)

    def _cap(self) -> float:
        """Return the most that one user's gain may count.

        Without a cap, the best place is beside a few users whom nobody serves. The cap falls
        toward the level at which the best place's gain is that of a crowd who all reach it.
        """
        rule = USERS_GAIN
        for _ in range(_LOWERINGS):
            best_gain = self._newcomer.pay(self._starts, rule, self._demand).max()
            cap = best_gain * len(self._sample) / self._n_users / self._crowd
            rule = PayRule(_capped_gain, (cap,))
        return cap

    def _climb(self, rule: PayRule) -> Array:
        """Return the best place that gradient ascent reaches from the best starts."""
        pay = partial(self._newcomer.pay, rule=rule, weights=self._demand)
        points = self._starts[np.argsort(-pay(self._starts))[:_CLIMBERS]]
        nudges = _NUDGE * np.eye(points.shape[1] + 1, points.shape[1], -1)
        for length in _STEPS:
            nudged = pay(points[:, None] + nudges)
            slope = self._space.along(points, nudged[:, 1:] - nudged[:, :1])
            points = self._space.project(points + length * unit_length(slope))
        return points[pay(points).argmax()]

    def _described(self, position: Array, uncapped: Array, gains: Array, served: Indices) -> Gap:
        shares = np.bincount(self._groups, gains, len(self._sizes)) / gains.sum()
        return Gap(
            position=position,
            segment=int(rel_entr(shares, self._sizes).argmax()),
            gain=uncapped @ (self._mass * (self._demand > 0)),
            activity=np.average(self._activity, weights=gains),
            priority=gains.sum(),
            matches=self._newcomer.pay(position[None], Exposure().rule(), self._mass)[0],
            audience=np.bincount(self._by_user, self._mass)[served].sum(),
            users=self._sample[served],
            weights=gains[served],
        )

    def _set_aside(self, gap: Gap, served: Indices) -> None:
        by_distance = distances(gap.position[None], self._tastes)[0].argsort()
        nearby = by_distance[: round(_KEPT_APART * len(self._sample))]
        self._demand[np.isin(self._by_user, [*served, *nearby])] = 0
        self._demand[self._groups[self._by_user] == gap.segment] *= _SAME_SEGMENT


def find_gaps(platform: Platform, count: int, rng: np.random.Generator) -> list[Gap]:
    """Return up to `count` gaps, from the most pressing."""
    return sorted(islice(_Search(platform, rng).gaps(), count), key=lambda gap: -gap.priority)


def _nearest(points: Array, count: int) -> Indices:
    """Return the `count` points nearest to each, itself among them."""
    parts = np.array_split(points, 1 + len(points) // 500)
    return np.vstack([distances(p, points).argpartition(count - 1)[:, :count] for p in parts])


def _activity(platform: Platform, users: Indices, neighbours: Indices) -> Array:
    """Return how many creators the users around each of these engage with, beside what is usual."""
    if not isinstance(platform, FittedPlatform):
        return np.ones(len(users))
    counts = np.diff(platform.log.engagement.indptr)[users]
    # Medians, or a few users with a row or two would make a gap wherever they happen to lie.
    return np.median(counts[neighbours], axis=1) / np.median(counts)

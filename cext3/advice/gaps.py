"""Content gaps: the places where one more creator would add most."""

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


def find_gaps(platform: Platform, count: int, rng: np.random.Generator) -> list[Gap]:
    """Place newcomers one by one, each for the users that the others left."""
    everyone, fitted = mass_of(platform), isinstance(platform, FittedPlatform)
    distinct = rng.permutation(len(everyone))[:_USERS]
    chosen = np.resize(distinct, _USERS if fitted else len(distinct))
    users, mass = platform.users(chosen, rng), everyone[chosen]
    mass *= len(everyone) / mass.sum()
    newcomer = _Newcomer(platform, users.reshape(_DRAWS if fitted else 1, -1, users.shape[1]), rng)
    space = CONTENT_SPACES(platform.config.content_space)
    crowd = max(min(len(distinct) // 20, _FEW_USERS), round(_SMALL_SHARE * len(distinct)), 1)
    places = platform.base.population.users[distinct]
    neighbours, tastes = _nearest(places, crowd), space.project(places)
    starts = space.project(places[neighbours[:_STARTS]].mean(axis=1))
    activity = _activity(platform, distinct, neighbours)
    # The fit explains whom users choose, and not how often, so it overrates the offer to those who
    # choose little. A newcomer would then win more of their matches, and add more in each.
    unmet = activity.clip(*_ACTIVITY_RANGE) ** -2
    demand = mass * np.resize(unmet, len(chosen))
    groups = platform.base.population.groups
    sizes = np.bincount(groups, everyone) / everyone.sum()

    nudges = _NUDGE * np.eye(users.shape[1] + 1, users.shape[1], -1)
    by_user = np.arange(len(chosen)) % len(distinct)

    gaps: list[Gap] = []
    while len(gaps) < count and demand.any():
        # Without a cap, the best place is beside a few users whom nobody serves. The cap falls
        # toward the level at which the best place's gain is that of a crowd who all reach it.
        rule = USERS_GAIN
        for _ in range(_LOWERINGS):
            best_gain = newcomer.pay(starts, rule, demand).max()
            most = best_gain * len(distinct) / len(everyone) / crowd
            rule = PayRule(_capped_gain, (most,))
        points = starts[np.argsort(-newcomer.pay(starts, rule, demand))[:_CLIMBERS]]
        for length in _STEPS:
            nudged = newcomer.pay(points[:, None] + nudges, rule, demand)
            slope = space.along(points, nudged[:, 1:] - nudged[:, :1])
            points = space.project(points + length * unit_length(slope))
        best = points[newcomer.pay(points, rule, demand).argmax()]
        uncapped = newcomer.gains(best).clip(0)
        gains = np.bincount(by_user, demand * uncapped.clip(0, most)).astype(float)
        if gains.sum() <= 1e-7 * len(everyone):
            break
        ranked = np.sort(gains)[::-1]
        least = ranked[np.searchsorted(ranked.cumsum(), _SERVED * gains.sum())]
        served = np.flatnonzero(gains >= least)
        matches = newcomer.pay(best[None], Exposure().rule(), mass)[0]
        audience = np.bincount(by_user, mass)[served].sum()
        shares = np.bincount(groups[distinct], gains, len(sizes)) / gains.sum()
        gaps.append(
            Gap(
                position=best,
                segment=int(rel_entr(shares, sizes).argmax()),
                gain=uncapped @ (mass * (demand > 0)),
                activity=np.average(activity, weights=gains),
                priority=gains.sum(),
                matches=matches,
                audience=audience,
                users=distinct[served],
                weights=gains[served],
            )
        )
        nearby = distances(best[None], tastes)[0].argsort()[: round(_KEPT_APART * len(distinct))]
        demand[np.isin(by_user, [*served, *nearby])] = 0
        demand[groups[chosen] == gaps[-1].segment] *= _SAME_SEGMENT
    return sorted(gaps, key=lambda gap: -gap.priority)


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

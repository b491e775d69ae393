"""What each creator adds to users' utility as things stand, and who could stand in for it."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from cext3.advice.platform import FittedPlatform, Platform
from cext3.advice.progress import progress
from cext3.calibration.selection import FEWEST_USERS
from cext3.control.methods.robust_pay import RobustPay
from cext3.game.geometry import distances
from cext3.game.market import Market
from cext3.game.participation import Mask
from cext3.game.pay import Engagement, PayRule, contribution
from cext3.game.population import Array, Indices, Population
from cext3.game.simulator import Simulator

_DRAWS, _PAIRS_WORTH_REDRAWING, _FEWEST_USERS_AT_ONCE = 64, 300_000_000, 2_000
_SUBSTITUTES, _MOST_CANDIDATES = 3, 5_000
_SMALLEST_SUBSTITUTE = 1 / 4
"""A substitute has at least this share of a creator's users, or it is no more than a look-alike."""


def _gain_if_any(relevance: Any, share: Any, gain: Any) -> Any:
    return np.maximum(gain, 0.0)


USERS_GAIN = PayRule(_gain_if_any)
"""What a creator gives to the users whom it serves better than its rivals would."""


class Contributions(NamedTuple):
    """Sums over users, in utility."""

    utility: float
    welfare: float
    """The same, counted from where `--scale` puts zero."""
    engagement: Array
    """(n,) in the log's own unit, if there is a log."""
    loss: Array
    """(n,): what the users who would miss a creator would lose."""
    net: Array
    """(n,): that, less what the others would gain from better matches in its place."""

    def pay_shares(self) -> Array:
        """Return `robust_pay`'s opening terms, with engagement as it was observed."""
        weight = self.engagement_weight
        by_loss = self.loss / self.loss.sum() if self.loss.any() else 0.0
        return weight * self.engagement / self.engagement.sum() + (1 - weight) * by_loss

    @property
    def engagement_weight(self) -> float:
        """In the game, all creators' engagement adds up to users' welfare."""
        claimed = RobustPay().engagement * max(self.utility, 0)
        return claimed / (claimed + float(self.loss.sum())) if self.loss.any() else 1.0


def market_of(
    platform: Platform, users: Array, creators: Array, quality: Array, present: Mask | None = None
) -> Market:
    # Any spread of quality gives the game kernels that add it.
    config = platform.config.replace(group_sizes=(len(users),), n_creators=1, quality_std=1)
    game = Simulator(config, population=Population(users, np.zeros(len(users), np.intp)))
    return Market(game.pack_users(users), creators, game.threads, quality=quality, present=present)


def mass_of(platform: Platform) -> Array:
    """Return (m,) users' weights, with mean 1."""
    population = platform.base.population
    mass = np.ones(len(population.users)) if population.mass is None else population.mass
    return mass / mass.mean()


def contributions(platform: Platform, rng: np.random.Generator) -> Contributions:
    """Take every user into account and, after a fit, average over where everyone may lie."""
    mass, count = mass_of(platform), platform.config.n_creators
    fitted = platform if isinstance(platform, FittedPlatform) else None
    rounds = int(np.clip(_PAIRS_WORTH_REDRAWING / (len(mass) * count), 1, _DRAWS)) if fitted else 1
    parts = np.array_split(
        rng.permutation(len(mass)), np.clip(len(mass) // _FEWEST_USERS_AT_ONCE, 1, _DRAWS)
    )
    rules = [USERS_GAIN, PayRule(contribution), *([] if fitted else [Engagement().rule()])]
    welfare, totals = 0.0, np.zeros((len(rules), count))
    with progress("Leaving out each creator", rounds * len(mass), "users") as bar:
        for users in parts * rounds:
            market = market_of(platform, platform.users(users, rng), *platform.supply(rng))
            welfare += float(np.sum(market.utility * mass[users])) / rounds
            totals += np.array([market.pay(rule, mass[users]) for rule in rules]) / rounds
            bar.update(len(users))
    platform.check_scale(welfare / len(mass))
    engagement = observed_engagement(fitted.log.engagement, mass) if fitted else totals[2]
    zero = (1 - platform.scale) * len(mass)
    return Contributions(welfare, welfare - zero, engagement, totals[0], totals[1])


def observed_engagement(engagement: csr_array, mass: Array | None) -> Array:
    return np.asarray((np.ones(engagement.shape[0]) if mass is None else mass) @ engagement)


def substitutes(platform: Platform) -> Indices:
    """Return (n, 3) each creator's nearest others of some size, and -1 where there are no more."""
    positions, _ = platform.supply()
    sizes = np.full(len(positions), FEWEST_USERS)
    candidates = len(positions)
    if isinstance(platform, FittedPlatform):
        sizes, candidates = platform.game.audiences, min(candidates, _MOST_CANDIDATES)
    least = np.maximum(_SMALLEST_SUBSTITUTE * sizes, FEWEST_USERS)
    least = np.minimum(least, np.sort(sizes)[-min(4 * _SUBSTITUTES, len(sizes))])
    found = np.full((len(positions), _SUBSTITUTES), -1)
    for rows in np.array_split(np.arange(len(positions)), 1 + len(positions) * candidates // 2**21):
        apart = distances(positions[rows], positions[:candidates])
        barred = (sizes[:candidates] < least[rows, None]) | (np.arange(candidates) == rows[:, None])
        apart[barred] = np.inf
        for rank in range(_SUBSTITUTES):
            nearest = np.arange(len(rows)), apart.argmin(axis=1)
            found[rows, rank] = np.where(np.isfinite(apart[nearest]), nearest[1], -1)
            apart[nearest] = np.inf
    return found


def in_cents(shares: Array, budget: float) -> Array:
    """Return amounts that add up to the budget. Spare cents go to the largest remainders."""
    total = round(100 * budget)
    exact = shares / shares.sum() * total
    cents = np.floor(exact)
    cents[np.argsort(cents - exact, kind="stable")[: total - int(cents.sum())]] += 1
    return cents / 100

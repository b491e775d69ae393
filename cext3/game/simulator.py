"""One episode of the creator game, an epoch at a time (5.1)."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cext3.game.config import GameConfig
from cext3.game.costs import COSTS
from cext3.game.creator_state import CreatorState
from cext3.game.creators.behaviour import keeps_to_the_space
from cext3.game.creators.catalogue import BEHAVIOURS
from cext3.game.creators.turn import Turn
from cext3.game.epoch import Epoch
from cext3.game.incentives import Incentives
from cext3.game.kernels.arrays import sum_by_group
from cext3.game.kernels.compilation import compiled
from cext3.game.kernels.workers import available_threads
from cext3.game.lazy import lazy
from cext3.game.market import Market
from cext3.game.matching.choice import CHOICES
from cext3.game.matching.rule import Matching
from cext3.game.packed_users import PackedUsers, neighbours_together
from cext3.game.participation import Mask
from cext3.game.pay import PAYOFFS, PayRule
from cext3.game.payout import PAYOUTS, Payout
from cext3.game.population import Array, Indices, Population, checked, group_means, shuffle_labels
from cext3.game.relevance import RELEVANCES
from cext3.game.scorer import Scorer
from cext3.game.user_state import UserState


@dataclass(frozen=True)
class Mechanism:
    """The platform's rules. What is left out follows the game's settings."""

    pay: PayRule | None = None
    matching: Matching | None = None
    pay_matching: Matching | None = None
    """A rule under which pay is reckoned, if not the one that really matches users."""
    pay_top_k: int | None = None
    """Likewise its K."""
    score_noise: float = 0.0
    """Spread of the error in the relevance scores behind pay. The platform misplaces each user,
    for the whole episode, so the errors do not average out over creators or epochs."""
    payout: Payout | None = None
    """A second stage of pay, which comes before any of the game's own."""


class Simulator:
    """The game between a platform, n creators and m users in L groups.

    Each source of chance has a random stream of its own, and none depends on the platform's
    choices. So two simulators with one seed meet the same users and the same creator draws.
    Results do not depend on `threads`, which only large games use.
    """

    def __init__(
        self,
        config: GameConfig | None = None,
        seed: int | None = 0,
        *,
        population: Population | None = None,
        mechanism: Mechanism | None = None,
        threads: int | None = None,
    ) -> None:
        self.config = config = config or GameConfig()
        self.mechanism = mechanism = mechanism or Mechanism()
        self.threads = threads or available_threads()
        self.epoch = 0
        """Epochs run so far."""
        children = np.random.SeedSequence(seed).spawn(10)
        streams = [np.random.Generator(np.random.SFC64(child)) for child in children]
        users, self._newcomers, self._steps, self._noise, self._matches = streams[:5]
        self._measure, scores, own, talent, self._entry = streams[5:]
        self.platform_rng: np.random.Generator = own
        """A stream that the game never draws from, for controllers that need chance."""

        self._users = UserState(config, population, users)
        self.groups: Indices = self._users.groups
        """(m,): each user's primary group."""
        self.mass: Array = self._users.mass
        """(m,): how much each user counts, with mean 1."""
        self.labels = shuffle_labels(self.groups, config.misclassification, self._measure)
        """(m,): the groups that the platform believes users to be in. Weights act through these."""
        self._group_mass = np.bincount(self.groups, self.mass)

        self._rule = mechanism.pay or PAYOFFS(config.payoff).rule()
        self._payouts = [PAYOUTS(stage) for stage in config.payout]
        self._costs = COSTS(config.costs) if config.costs else None
        self._behaviour = BEHAVIOURS(config.behaviour)
        self._everyone = np.arange(config.n_creators)
        self._memory: dict[Any, Any] = {}
        start = None if population is None else population.creators
        if start is None:
            start = self._users.newcomers(config.n_creators, self._newcomers)
        memory = max(stage.memory for stage in (Payout, mechanism.payout, *self._payouts) if stage)
        self._creators = CreatorState(config, self._checked_positions(start), memory)
        self.space = self._creators.space
        """Where content may lie."""
        self.quality: Array = talent.normal(0, config.quality_std, config.n_creators)
        """(n,): what each creator adds to its relevance for every user."""
        if population is not None and population.quality is not None:
            self.quality += population.quality

        relevance = RELEVANCES(config.relevance)
        self.scorer = Scorer(relevance, self.users, config.radius, bool(self.quality.any()))
        # The game's own payoff is what users really did, so only a method's rule rests on scores.
        error = np.hypot(mechanism.score_noise, config.score_noise if mechanism.pay else 0)
        noise = error * self.scorer.unit
        self._misplacement = scores.normal(0, noise, self.users.shape) if noise else 0.0
        self._packed = self.pack_users(self.users)
        self._packed_for_pay = self._pack_for_pay()
        self._latest: tuple[PackedUsers, int, list[bytes], Market] | None = None

    @property
    def users(self) -> Array:
        """(m, d): the queries of the coming epoch. Read-only; pass a `population` to set them."""
        return self._users.users

    @property
    def centres(self) -> Array:
        """(L, d): the groups' centres."""
        return self._users.centres

    @property
    def creators(self) -> Array:
        """(n, d): creators' content. If assigned, it is projected into the content space."""
        return self._creators.positions

    @creators.setter
    def creators(self, positions: ArrayLike) -> None:
        self._creators.positions = self._creators.allowed(self._checked_positions(positions).copy())

    @property
    def present(self) -> Mask:
        """(n,): which creators are in the market."""
        return self._creators.attendance.present

    def _checked_positions(self, positions: ArrayLike, name: str = "creators") -> Array:
        return checked(name, positions, (self.config.n_creators, self.config.dim), signed=True)

    def pack_users(
        self,
        users: Array,
        temperature: ArrayLike | None = None,
        top_k: ArrayLike | None = None,
        matching: Matching | None = None,
    ) -> PackedUsers:
        """Return any users as this game would match them, or with some of its settings changed."""
        config, count = self.config, self.config.n_creators
        temperature = config.temperature if temperature is None else temperature
        top_k = config.top_k if top_k is None else top_k
        if (matching := matching or self.mechanism.matching) is None:
            top_k = np.where(np.equal(top_k, 0), count, np.minimum(top_k, count))
            matching = CHOICES(config.choice).matching(truncated=bool(np.any(top_k < count)))
        everyone = len(users) == len(self.users)
        order = self._neighbours_together if matching.cutoff and everyone else None
        return PackedUsers.of(users, self.scorer, matching, temperature, top_k, order)

    @lazy
    def _neighbours_together(self) -> Indices:
        return neighbours_together(self.scorer.encode(self.users), self.labels)

    def _pack_for_pay(self) -> PackedUsers | None:
        rules = self.mechanism
        if (
            rules.pay_matching is None
            and rules.pay_top_k is None
            and not np.any(self._misplacement)
        ):
            return None
        believed = self.users + self._misplacement
        return self.pack_users(believed, top_k=rules.pay_top_k, matching=rules.pay_matching)

    def market(self, users: PackedUsers | None = None) -> Market:
        """Return creators as they now stand, matched with the coming epoch's users or others."""
        users, latest = self._packed if users is None else users, self._latest
        standing = self.creators, self.quality, self.present
        # Controllers look at the coming epoch's market, and creators often all stay put.
        state = users, self.threads, [array.tobytes() for array in standing]
        if latest is not None and latest[0] is users and latest[1:3] == state[1:]:
            return latest[3]
        market = Market(
            users, self.creators, self.threads, quality=self.quality, present=self.present
        )
        if users is self._packed:
            self._latest = (*state, market)
        return market

    def turn(
        self,
        incentives: Incentives,
        users: Array,
        rng: np.random.Generator,
        noise: np.random.Generator | None = None,
        memory: dict[Any, Any] | None = None,
    ) -> Turn:
        """Return a turn of all creators. Unless given the episode's own streams and memory, it
        leaves no mark on the episode."""
        setting = self.config, self.space, users, incentives, incentives.market, self._everyone
        return Turn(*setting, rng, noise, {} if memory is None else memory)

    def run_epoch(
        self,
        weights: ArrayLike | None = None,
        *,
        user_weights: ArrayLike | None = None,
        temperatures: ArrayLike | None = None,
        top_k: ArrayLike | None = None,
        placement: ArrayLike | None = None,
        pay: PayRule | None = None,
        payout: Payout | None = None,
    ) -> Epoch:
        """Match users, then let creators respond to pay weighted by group, `weights` (L,).

        For this epoch, `user_weights` (m,) multiply those weights, `temperatures` and `top_k`
        (L,) set matching by group, `placement` (n, d) replaces the creators' own response, and
        `pay` and `payout` replace the mechanism's.
        """
        config, creators = self.config, self._creators
        pay_weights = self._users.present_mass
        if weights is not None:
            pay_weights = checked("weights", weights, (config.n_groups,))[self.labels] * pay_weights
        if user_weights is not None:
            pay_weights = checked("user_weights", user_weights, pay_weights.shape) * pay_weights
        placed = None if placement is None else self._checked_positions(placement, "placement")
        packed = self._packed
        if temperatures is not None or top_k is not None:
            packed = self.pack_users(
                self.users,
                self._by_user("temperatures", temperatures, config.temperature, 1e-4),
                self._by_user("top_k", top_k, config.top_k, 1).astype(np.intp),
            )

        market = self.market(packed)
        for_pay = market if self._packed_for_pay is None else self.market(self._packed_for_pay)
        stages = (
            [own, *self._payouts] if (own := payout or self.mechanism.payout) else self._payouts
        )
        books = self._costs, stages, tuple(creators.history), creators.tenure
        incentives = Incentives(for_pay, pay or self._rule, pay_weights, *books)
        moved = self._respond(incentives, placed)
        if config.move_noise:
            moved += config.move_noise * self._noise.standard_normal(moved.shape)
        if config.move_noise or placed is not None or not keeps_to_the_space(self._behaviour):
            moved = creators.allowed(moved)
        epoch = self._measured(market, incentives)
        self._advance_creators(epoch, moved)
        self._advance_users(epoch)
        self.epoch += 1
        return epoch

    def _by_user(self, name: str, values: ArrayLike | None, default: float, least: float) -> Array:
        if values is None:
            return np.asarray(default)
        by_group = checked(name, values, (self.config.n_groups,))
        if by_group.min() < least:
            raise ValueError(f"{name} must be at least {least:g}, not {by_group.min():g}")
        return by_group[self.labels]

    def _respond(self, incentives: Incentives, placed: Array | None) -> Array:
        turn = self.turn(incentives, self.users, self._steps, self._noise, self._memory)
        if placed is not None:
            self._behaviour.sit_out(turn)
            return placed.copy()
        return turn.taken_by(self._behaviour, one_by_one=self.config.updates == "sequential")

    def _advance_creators(self, epoch: Epoch, moved: Array) -> None:
        """Let creators leave, be replaced and enter."""
        config, creators, newcomers = self.config, self._creators, None
        if epoch.incentives.payouts:
            creators.history.append(epoch.incentives.statement)
        creators.attendance.review(epoch)
        if creators.entry:
            absent, prospects = np.flatnonzero(~epoch.present), np.full(len(moved), -np.inf)
            if len(absent):
                outsiders = self.turn(epoch.incentives, epoch.users, self._entry).among(absent, "")
                prospects[absent] = outsiders.payoff_at(moved[absent, None], allowed=True)[:, 0]
            newcomers = creators.entry.entering(prospects, self._entry) & ~epoch.present
        if config.turnover:
            count = self._newcomers.binomial(config.n_creators, config.turnover)
            fresh = self.space.project(self._users.newcomers(count, self._newcomers))
            by_pay = np.argsort(epoch.pay, kind="stable")
            replaced = by_pay[self.present[by_pay]][:count]
            moved[replaced] = fresh[: len(replaced)]
            newcomers = np.zeros(len(moved), bool) if newcomers is None else newcomers
            newcomers[replaced] = True
        creators.move(moved, newcomers)

    def _advance_users(self, epoch: Epoch) -> None:
        if self._users.advance(epoch):
            self._packed = self._packed.at(self.users)
            if self._packed_for_pay is not None:
                self._packed_for_pay = self._packed_for_pay.at(self.users + self._misplacement)

    def _measured(self, market: Market, incentives: Incentives) -> Epoch:
        config, users, creators = self.config, self._users, self._creators
        sampled = config.matches == "sampled"
        utility = market.sample_utility(self._matches) if sampled else market.utility.copy()
        if config.user_exit:
            utility = np.where(users.attendance.present, utility, 0.0)
        sums = np.zeros(len(self._group_mass))
        welfare = compiled(sum_by_group)(utility, self.mass, self.groups, sums) / len(utility)
        if not math.isfinite(welfare):
            raise ValueError(f"the relevance {type(self.scorer.relevance).__name__} is not finite")
        by_group = by_label = sums / self._group_mass
        observed = utility
        if config.utility_noise:
            observed = self._measure.normal(utility, config.utility_noise)
        if config.utility_noise or config.misclassification:
            by_label = group_means(observed, self.labels, self.mass)
        pay = profit = incentives.pay
        if self._costs is not None:
            spent = self._costs.of_content(market.creators)
            spent = spent + self._costs.of_move(creators.previous, market.creators)
            profit = pay - spent * market.present
        return Epoch(
            welfare=welfare,
            group_utility=by_group,
            user_utility=utility,
            observed_utility=by_label,
            observed_user_utility=observed,
            pay=pay,
            profit=profit,
            users=users.users,
            user_mass=users.present_mass,
            market=market,
            incentives=incentives,
        )

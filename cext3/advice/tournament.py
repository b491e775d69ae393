"""Play methods on a platform's population, on paired seeds, in each world."""

import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from cext3.advice.comparison import CompareOptions, Entrant
from cext3.advice.platform import Platform
from cext3.advice.progress import progress
from cext3.advice.worlds import ASSUMED, WITH_EXIT, IncomeFalls, income_shares
from cext3.control.episode import SCORED_EPOCHS, play, score
from cext3.control.method import Method
from cext3.control.recorder import Recording, record_episode
from cext3.control.scenario import Scenario, episode_seed
from cext3.game.config import GameConfig
from cext3.game.kernels.workers import PAIRS_PER_THREAD, available_threads
from cext3.game.population import Array, Population, group_means
from cext3.game.simulator import Simulator
from cext3.readers.sampling import sample_users
from cext3.record import Record, Variable

_PROBE_USERS, _PROBE_CREATORS, _PROBE_EPOCHS = 2_000, 200, 6
_USUAL_FINALISTS = 0.6
"""The share of the work of all methods that the other worlds tend to need."""


class _Game(NamedTuple):
    world: str
    entrant: str
    episode: int
    resampled: bool = False
    """Whether the users are resampled, to see how much the result hangs on who is in the file."""


class _Played(NamedTuple):
    welfare: Array
    """(epochs,)."""
    segment_utility: Array
    """(L,) over the scored epochs."""
    dial: str
    """What the method sets for each segment, if anything."""
    setting: Array
    """(L,) its value over the scored epochs."""
    payout: float
    """The sum of all pay in the last epoch."""
    income: Array
    """(n,) shares of it."""
    audience: Array
    """(n,) shares of that epoch's matches."""
    remaining: int


class _Start(NamedTuple):
    """An episode's first epoch, without intervention."""

    welfare: float
    income: Array
    audience: Array


@dataclass
class Tournament:
    platform: Platform
    entrants: list[Entrant]
    worlds: dict[str, GameConfig]
    """The assumed one first."""
    options: CompareOptions
    _played: dict[_Game, _Played] = field(default_factory=dict)
    _samples: dict[tuple[int, int], Population] = field(default_factory=dict)

    def estimate_seconds(self) -> float:
        """Time a few epochs of each method in a small game, and scale by user-creator pairs."""
        config = self.worlds[ASSUMED]
        creators, rng = min(config.n_creators, _PROBE_CREATORS), np.random.default_rng(0)
        probe = config.replace(n_creators=creators, epochs=_PROBE_EPOCHS)
        sample = sample_users(self._sample(creators, 0), _PROBE_USERS, rng)
        elsewhere = sum(world.n_creators for world in self.worlds.values()) - config.n_creators
        seconds = 0.0
        with threadpool_limits(1):
            for entrant in self.entrants:
                epochs = play(entrant.method, self._simulator(entrant.method, probe, sample, 0))
                next(epochs), next(epochs)  # These compile the kernels.
                start = time.perf_counter()
                timed = sum(1 for _ in epochs)
                per_pair = (time.perf_counter() - start) / (timed * len(sample.users) * creators)
                seconds += per_pair * (2 * config.n_creators + _USUAL_FINALISTS * elsewhere)
        return seconds * config.n_users * config.epochs * self.options.seeds / available_threads()

    def play(self, worlds: Iterable[str], entrants: Iterable[str], doing: str) -> None:
        """Play what has not been played. Only the assumed world is replayed on resampled users."""
        episodes, config = range(self.options.seeds), self.worlds[ASSUMED]
        games = [
            game
            for game in map(_Game._make, product(worlds, entrants, episodes, (False, True)))
            if game not in self._played and (game.world == ASSUMED or not game.resampled)
        ]
        methods = {entrant.name: entrant.method for entrant in self.entrants}
        # A large game takes every thread itself, so that only one is in memory at a time.
        threads = available_threads()
        large = config.n_users * config.n_creators >= threads * PAIRS_PER_THREAD
        stopped = False

        def play_game(game: _Game) -> _Played:
            world = self.worlds[game.world]
            population = self._sample(world.n_creators, game.episode)
            segments = population.groups  # Resampled users are clustered anew, but told by these.
            if game.resampled:
                population = resamplings[game.episode].of(population)
            if game.world == WITH_EXIT:
                least = self.options.leave_below * self.start(game.episode).income
                world = world.replace(creator_exit=IncomeFalls(least=tuple(least.tolist())))
            simulator = self._simulator(methods[game.entrant], world, population, game.episode)
            simulator.threads = threads if large else 1
            recording = record_episode(methods[game.entrant], simulator, after_epoch=tick)
            utility = group_means(recording.scored_utility, segments, simulator.mass)
            last = recording.last_epoch
            return _Played(
                self.on_scale(recording.series["welfare"]),
                self.on_scale(utility),
                *_setting_by_segment(recording),
                float(last.pay.sum()),
                income_shares(last),
                last.audience / last.user_mass.sum(),
                int(last.present.sum()),
            )

        def tick() -> None:
            if stopped:
                raise KeyboardInterrupt
            bar.update()

        with (
            threadpool_limits(1),  # Sums must not depend on the number of threads.
            progress(doing, len(games) * config.epochs, "epochs") as bar,
            ThreadPoolExecutor(1 if large else threads) as pool,
        ):
            resamplings = {
                episode: self.platform.base.resampling(
                    self._sample(config.n_creators, episode),
                    np.random.default_rng([self._seed(episode), 1]),
                )
                for episode in {game.episode for game in games if game.resampled}
            }
            try:
                self._played |= zip(games, pool.map(play_game, games), strict=True)
            finally:
                stopped = True  # On Ctrl-C, the games under way end too.

    def start(self, episode: int) -> _Start:
        config = self.worlds[ASSUMED].replace(behaviour="static")
        population = self._sample(config.n_creators, episode)
        epoch = self._simulator(Method(), config, population, episode).run_epoch()
        return _Start(epoch.welfare, income_shares(epoch), epoch.audience / epoch.user_mass.sum())

    def on_scale(self, utility: Array) -> Array:
        scale = self.platform.scale
        return utility if scale == 1 else 1 - (1 - utility) / scale

    def _seed(self, episode: int) -> int:
        return episode_seed(self.options.seed, "test", episode)

    def _sample(self, creators: int, episode: int) -> Population:
        if (creators, episode) not in self._samples:
            rng = np.random.default_rng(self._seed(episode))
            everyone = self.platform.population(creators, rng)
            if self.options.creator_init:
                everyone = replace(everyone, creators=None)
            sample = sample_users(everyone, self.worlds[ASSUMED].n_users, rng)
            self._samples[creators, episode] = sample
        return self._samples[creators, episode]

    def _simulator(
        self, method: Method, config: GameConfig, population: Population, episode: int
    ) -> Simulator:
        config = config.replace(group_sizes=tuple(np.bincount(population.groups).tolist()))
        scenario = Scenario(config, lambda _split, _rng: population)
        return method.simulator(scenario, "test", self._seed(episode))

    def record(self) -> Record:
        """Return results by segment and by creator; nothing in them describes one user."""
        base, entrants, episodes = self.platform.base, self.entrants, range(self.options.seeds)
        names, config = [entrant.name for entrant in entrants], self.worlds[ASSUMED]
        scores, remaining = np.full((2, len(self.worlds), len(names), len(episodes), 2), np.nan)
        for game, result in self._played.items():
            place = list(self.worlds).index(game.world), names.index(game.entrant), game.episode
            scores[place][int(game.resampled)] = score(result.welfare)
            remaining[place] = result.remaining

        def by_episode(name: str, last: str, long_name: str, resampled: bool = False) -> Variable:
            values = [
                [getattr(self._played[_Game(ASSUMED, m, k, resampled)], name) for k in episodes]
                for m in names
            ]
            return Variable(("method", "seed", *filter(None, [last])), values, long_name)

        def by_method(values: list[str] | list[int], long_name: str) -> Variable:
            return Variable(("method",), values, long_name)

        by_game, by_creator = ("condition", "method", "seed"), ("seed", "creator")
        dials = [self._played[_Game(ASSUMED, name, 0)].dial for name in names]
        welfare, income, audience = map(np.array, zip(*map(self.start, episodes), strict=True))
        sample = self._sample(config.n_creators, 0)
        mass = np.bincount(sample.groups, sample.mass)
        record = {
            "method": by_method(names, "method; the first is the baseline"),
            "lever": by_method([e.lever for e in entrants], "kind of intervention"),
            "observes": by_method([e.method.observes for e in entrants], "what it must observe"),
            "changes": by_method([e.changes for e in entrants], "what it changes"),
            "allowed": by_method([int(e.allowed) for e in entrants], "1 if it may be recommended"),
            "dial": by_method(dials, "what `setting` holds"),
            "condition": Variable(("condition",), list(self.worlds), "world"),
            "segment": Variable(("segment",), base.segments, "segment of users"),
            "users": Variable(
                ("segment",), np.bincount(base.population.groups), "users in the file"
            ),
            "share": Variable(("segment",), mass / mass.sum(), "share of welfare"),
            "score": Variable(by_game, scores[..., 0], "mean welfare over the final epochs"),
            "resampled_score": Variable(by_game, scores[..., 1], "score with resampled users"),
            "remaining": Variable(by_game, remaining[..., 0], "creators in the last epoch"),
            "welfare": by_episode("welfare", "epoch", "mean utility of users, as assumed"),
            "segment_utility": by_episode("segment_utility", "segment", "utility in final epochs"),
            "resampled_segment_utility": by_episode(
                "segment_utility", "segment", "that with resampled users", resampled=True
            ),
            "setting": by_episode("setting", "segment", "the method's dial in the final epochs"),
            "payout": by_episode("payout", "", "sum of all pay in the last epoch"),
            "income": by_episode("income", "creator", "share of the budget in the last epoch"),
            "audience": by_episode("audience", "creator", "share of matches in the last epoch"),
            "start_welfare": Variable(("seed",), self.on_scale(welfare), "welfare at the start"),
            "start_income": Variable(by_creator, income, "share of engagement pay at the start"),
            "start_audience": Variable(by_creator, audience, "share of matches at the start"),
        }
        if creators := self.platform.names_of(config.n_creators):
            record["creator"] = Variable(("creator",), creators.ids, "the creator's id")
            record["creator_name"] = Variable(("creator",), creators.names, "its name, or its id")
        return record


def _setting_by_segment(recording: Recording) -> tuple[str, Array]:
    """Return what the method sets for each segment, and its mean over the scored epochs."""
    move, series = recording.last_move, recording.series
    dials = {
        "mean_user_weight": (move.user_weights, "weights"),
        "weight": (move.weights, "weights"),
        "temperature": (move.temperatures, "temperatures"),
        "top_k": (move.top_k, "top_k"),
    }
    for dial, (values, recorded) in dials.items():
        if values is not None and recorded in series:
            return dial, series[recorded][-SCORED_EPOCHS:].mean(axis=0)
    return "", np.full(series["weights"].shape[1], np.nan)

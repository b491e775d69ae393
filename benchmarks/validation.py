"""How far the fit, the advice, the gaps and creators' values can be trusted.

`python -m benchmarks.validation` judges them on logs from known games, and
`python -m benchmarks.validation LOG...` on CSV logs that begin with user and creator columns.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax
from scipy.stats import spearmanr

from benchmarks.timing import print_table
from cext3 import GameConfig, Method, Population, Simulator, compare, creators
from cext3.advice.contributions import USERS_GAIN
from cext3.advice.gaps import find_gaps
from cext3.advice.platform import FittedPlatform, load_platform
from cext3.control.episode import scores
from cext3.control.methods import METHODS
from cext3.control.scenario import Scenario
from cext3.game.geometry import distances
from cext3.loading import load_class
from cext3.readers.user_base import paper_spread, spread_of
from cext3.readers.user_options import PlatformOptions

SIZES = (500, 250, 100, 50, 50, 25, 10, 5, 5, 5)


class Known(NamedTuple):
    log: pd.DataFrame
    config: GameConfig
    population: Population

    @property
    def sharpness(self) -> float:
        """For distance, on the scale of a fit, in which users are as spread as the paper's."""
        if self.config.relevance != "distance":
            return 1 / self.config.temperature
        return spread_of(self.population.users, None) / paper_spread() / self.config.temperature


def known_game(seed: int, rows: int = 40, gathered: float = 1.0, **settings: Any) -> Known:
    """Each user makes `rows` choices among creators `gathered` times as spread as users."""
    usual = {"group_sizes": SIZES, "n_creators": 100, "creator_init": "user_mixture"}
    config = GameConfig(**usual | {"quality_std": 0.05} | settings)
    game, rng = Simulator(config, seed), np.random.default_rng(seed)
    users, middle = game.users, game.users.mean(axis=0)
    places = middle + gathered * (game.creators - middle) if gathered != 1 else game.creators
    relevance = users @ places.T
    if config.relevance == "distance":
        relevance = np.maximum(1 - distances(users, places) / config.radius, 0)
    counts = rng.multinomial(rows, softmax((relevance + game.quality) / config.temperature, axis=1))
    user, creator = counts.nonzero()
    log = pd.DataFrame({"user_id": user, "creator_id": creator, "plays": counts[user, creator]})
    population = Population(users, game.groups, None, places, game.quality)
    return Known(log, config.replace(quality_std=0), population)


COSINE = {"relevance": "dot", "content_space": "sphere", "user_space": "sphere"}
GAMES: dict[str, dict[str, Any]] = {
    "Temperature 0.1": {},
    "Temperature 0.05": {"temperature": 0.05},
    "Temperature 0.2": {"temperature": 0.2},
    "15 rows a user": {"rows": 15},
    "2 dimensions": {"dim": 2, "temperature": 0.05},
    "Cosine": COSINE | {"temperature": 0.25},
    "Creators 0.6 as spread as users": {"gathered": 0.6},
}
ADVISED = ("uir", "user_uir", "brm", "marginal", "marginal_soft", "robust_pay")


def true_gains(
    known: Known, methods: tuple[str, ...] = ADVISED, episodes: int = 5
) -> dict[str, float]:
    """Return each method's gain in the game itself, in percent."""
    scenario = Scenario(known.config.replace(epochs=100), lambda _split, _rng: known.population)
    found = {
        name: scores(
            load_class("method", name, METHODS, Method)(), scenario, {}, 0, "test", range(episodes)
        ).mean()
        for name in ("no_intervention", *methods)
    }
    return {name: 100 * (welfare / found["no_intervention"] - 1) for name, welfare in found.items()}


def fitted(log: Any, **options: Any) -> FittedPlatform:
    platform = load_platform(PlatformOptions(path=log, **options))
    assert isinstance(platform, FittedPlatform)
    return platform


def sharpness_error(fit: FittedPlatform, game: Known) -> str:
    """Sharpness is in other units under another kind of relevance."""
    if fit.config.relevance != game.config.relevance:
        return "–"
    return f"{fit.game.sharpness / game.sharpness - 1:+.0%}"


def recovery() -> Iterator[list[str]]:
    for name, settings in GAMES.items():
        games = [known_game(seed, **settings) for seed in (200, 201, 202)]
        fits = [fitted(game.log) for game in games]
        errors = map(sharpness_error, fits, games)
        models = ", ".join(f"{fit.selection.kind} {fit.selection.dimensions}" for fit in fits)
        truth = true_gains(games[0])
        advice = compare(games[0].log, methods=ADVISED).facts["recommendation"]
        best, chosen = max(truth, key=lambda method: truth[method]), advice["method"]
        yield [
            *(name, models, ", ".join(errors)),
            *(f"`{best}` {truth[best]:+.1f}%", f"`{chosen}` {truth[chosen]:+.1f}%"),
            f"{advice['gain_pct']:+.1f}%",
        ]


@dataclass(frozen=True)
class _Without(FittedPlatform):
    gone: np.ndarray

    def supply(self, rng: np.random.Generator | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Out of everyone's reach, so that the rest keep their places."""
        positions, quality = super().supply(rng)
        return positions, np.where(self.gone, -100, quality)


def homes(platform: FittedPlatform) -> np.ndarray:
    """Return the segment of whose tastes each creator is the largest share."""
    liked, groups = platform.log.liked.sign(), platform.base.population.groups
    counts = np.array([liked[groups == group].sum(axis=0) for group in range(groups.max() + 1)])
    return (counts / counts.sum(axis=1, keepdims=True)).argmax(axis=0)


def gaps_found(platform: FittedPlatform) -> list[bool]:
    """Say for each segment whether, without its creators, a top-three gap lies in it."""
    groups, home = platform.base.population.groups, homes(platform)
    parts = [getattr(platform, field.name) for field in fields(platform)]
    found = []
    for segment in range(groups.max() + 1):
        gaps = find_gaps(_Without(*parts, home == segment), 5, np.random.default_rng(segment))[:3]
        found.append(segment in [gap.segment for gap in gaps])
    return found


def gaps_found_anew(log: pd.DataFrame, platform: FittedPlatform, **options: Any) -> list[bool]:
    """Likewise, but with those creators' rows deleted from the log, which is then fitted again."""
    groups, home = platform.base.population.groups, homes(platform)
    user, _ = pd.factorize(log.iloc[:, 0].astype(str), sort=True)  # as the reader orders them
    log = log.assign(segment=[f"s{group}" for group in groups[user]])
    found = []
    for segment in range(groups.max() + 1):
        gone = log.iloc[:, 1].astype(str).isin(np.array(platform.creators.ids)[home == segment])
        gaps = creators(log[~gone], segment_column="segment", **options).tables["gaps"]
        found.append(f"s{segment}" in list(gaps["segment"][:3]))
    return found


def predictions(log: pd.DataFrame, loss: pd.Series | None = None, **options: Any) -> list[str]:
    """Rank the 200 largest creators on half the users, against their loss on the other half."""
    user = pd.factorize(log.iloc[:, 0], sort=True)[0]
    first = np.random.default_rng(0).random(user.max() + 1)[user] < 0.5
    tables = [creators(log[half], gaps=0, **options).tables["creators"] for half in (first, ~first)]
    seen, held_out = (table.set_index("creator") for table in tables)
    seen = seen.nlargest(200, "users")
    loss = held_out["users_would_lose_pct"] if loss is None else loss
    actual = loss.reindex(seen.index, fill_value=0)
    columns = ("users_would_lose_pct", "engagement_pct", "users")
    return [f"{spearmanr(seen[column], actual).statistic:.2f}" for column in columns]


def true_loss(known: Known) -> pd.Series:
    totals = Simulator(known.config, population=known.population).market().pay(USERS_GAIN)
    return pd.Series(totals).rename(str)


def tally(found: list[bool]) -> str:
    return f"{sum(found)} of {len(found)}"


def judged(log: pd.DataFrame, loss: pd.Series | None = None) -> list[str]:
    first = fitted(log, seed=8)
    model = {"relevance": first.selection.kind, "dimensions": first.selection.dimensions}
    fits = [first, *(fitted(log, seed=seed, **model) for seed in (9, 10))]
    return [
        tally([hit for fit in fits for hit in gaps_found(fit)]),
        tally(gaps_found_anew(log, first, seed=8, **model)),
        *predictions(log, loss, **model),
    ]


def main() -> None:
    rows = []
    if not sys.argv[1:]:
        header = ["Game", "Fitted", "Error in sharpness", "True best", "Advised, and its true gain"]
        print_table([*header, "Predicted gain"], list(recovery()))
        known = known_game(200)
        rows.append(["A known game", *judged(known.log, true_loss(known))])
    for path in map(Path, sys.argv[1:]):
        rows.append([path.name, *judged(pd.read_csv(path))])
    header = ["Log", "Gaps found", "After a new fit", "Rank correlation of: loss", "engagement"]
    print_table([*header, "users"], rows)


if __name__ == "__main__":
    main()

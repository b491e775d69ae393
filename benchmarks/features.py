"""What each part of a game, and each method, costs beside a plain epoch, at three sizes.

On one core. A large gap at the smallest size is Python's overhead, and at the largest a kernel's.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.timing import print_table, race_on_one_core
from cext3 import GameConfig, Method, Simulator
from cext3.control.episode import play
from cext3.control.methods import METHODS
from cext3.control.scenario import Scenario
from cext3.game.measures import MEASURES
from cext3.loading import load_class

USUAL = GameConfig(epochs=100_000)
SIZES = {
    "600 × 100, 16 dimensions": USUAL.replace(
        group_sizes=(300, 150, 90, 60), n_creators=100, dim=16, cluster_std=0.28
    ),
    "The default game": USUAL,
    "Ten times the users": USUAL.replace(group_sizes=[10 * size for size in USUAL.group_sizes]),
}
PARTS = {
    "Dot product": {"relevance": "dot"},
    "Cosine": {"relevance": "cosine"},
    "Quality": {"quality_std": 0.05},
    "Sphere": {"content_space": "sphere"},
    "Simplex": {"content_space": "simplex"},
    "50 finite points": {"content_space": "finite"},
    "Top 20": {"top_k": 20},
    "Slate of 5": {"choice": "slate", "top_k": 5},
    "Sampled matches": {"matches": "sampled"},
    "Budget": {"payout": {"total": 1000}},
    "Costs": {"costs": {"moving": 0.1, "production": 0.1}},
    "Exit and entry": {"creator_exit": {"audience_below": 5}, "creator_entry": {"rate": 0.1}},
    "User exit": {"user_exit": {"utility_below": 0.3}},
    "Drift": {"drift": 0.01},
    "Turnover": {"turnover": 0.02},
    "Sequential updates": {"updates": "sequential"},
    **{f"`{name}`": {"behaviour": name} for name in ("gradient", "best_response", "no_regret")},
    "A mixture": {
        "behaviour": {"base": "mixture", "of": ["better_response", "gradient", "static"]}
    },
}
PLAYED = {
    **{f"`{name}`": (name, {}) for name in ("uir", "marginal", "robust_pay", "smt", "hmt", "brm")},
    "`planner`": ("planner", {}),
    "`uir`, 100 segments": ("uir", {"segments": 100}),
}
MEASURED = ("diversity", "best_response_gap", "clone_gain", "welfare_shortfall")

Runner = Callable[[], object]


def epochs(config: GameConfig, **settings: object) -> Runner:
    if settings.get("content_space") == "finite":
        points = np.random.default_rng(0).normal(0, config.dim**-0.5, (50, config.dim))
        settings["content_space"] = {"base": "finite", "points": points.tolist()}
    return partial(Simulator(config.replace(**settings)).run_epoch, np.ones(config.n_groups))


def method_epochs(config: GameConfig, name: str, settings: dict) -> Runner:
    method = load_class("method", name, METHODS, Method)(**settings)
    return partial(next, play(method, method.simulator(Scenario(config), "test", 0)))


def ratios(config: GameConfig) -> dict[str, str]:
    runners = {
        "A plain epoch": epochs(config),
        **{name: epochs(config, **settings) for name, settings in PARTS.items()},
        **{name: method_epochs(config, *method) for name, method in PLAYED.items()},
    }
    calls = 1 + 1_500_000 // (config.n_users * config.n_creators)
    seconds = race_on_one_core(runners, laps=5, calls=calls)
    simulator = Simulator(config)
    epoch = simulator.run_epoch()
    for name in MEASURED:
        if config.n_users < USUAL.n_users:
            MEASURES(name).value(epoch, simulator)  # The smallest game compiles the kernels.
        start = time.process_time()
        MEASURES(name).value(epoch, simulator)
        seconds[f"The measure `{name}`, once"] = time.process_time() - start
    plain = seconds.pop("A plain epoch")
    found = {name: f"{spent / plain:.2f}x" for name, spent in seconds.items()}
    return {"A plain epoch": f"{plain * 1e3:.2f} ms"} | found


def top_20_of_2000() -> float:
    """Return the time of an episode's first 40 epochs beside that under the full softmax."""
    crowded = USUAL.replace(n_creators=2000)
    runners = {"all": epochs(crowded), "top": epochs(crowded, top_k=20)}
    seconds = race_on_one_core(runners, laps=10, calls=3)
    return seconds["top"] / seconds["all"]


def main() -> None:
    columns = [ratios(config) for config in SIZES.values()]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    print_table(["Beside a plain epoch", *SIZES], rows)
    print(f"Top 20 among 2,000 creators takes {top_20_of_2000():.2f}x the full softmax.\n")


if __name__ == "__main__":
    main()

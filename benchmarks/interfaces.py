"""What the paper's environments, methods and Gymnasium cost beside a plain epoch, on one core."""

from functools import partial

import gymnasium
import numpy as np

from benchmarks.features import SIZES, USUAL, Runner, epochs, method_epochs
from benchmarks.timing import print_table, race_on_one_core
from cext3 import GameConfig, Method
from cext3.control.environment import CreatorGameEnv
from cext3.control.methods import METHODS
from cext3.control.methods.groupwise import Groupwise
from cext3.game.environments import PAPER_GAMES
from cext3.loading import load_class

COPIES = 8


def steps(config: GameConfig, **settings: object) -> Runner:
    environment = gymnasium.make("cext3/Ideal-v0", game=config, **settings)
    environment.reset(seed=0)
    return partial(environment.step, np.zeros(environment.action_space.shape, np.float32))


def vector_steps(config: GameConfig) -> Runner:
    vector = gymnasium.vector.SyncVectorEnv([partial(CreatorGameEnv, config)] * COPIES)
    vector.reset(seed=0)
    return partial(vector.step, np.zeros(vector.action_space.shape, np.float32))


def gymnasium_ratios(config: GameConfig) -> dict[str, float]:
    groupwise = Groupwise()
    runners = {
        "plain": epochs(config),
        "A step": steps(config),
        "A step as `groupwise` sees it": steps(
            config, observation=groupwise.observation, action=groupwise.action
        ),
        "A step with 100 segments": steps(config, segments=100),
        "A vector step, for each environment": vector_steps(config),
    }
    seconds = race_on_one_core(
        runners, laps=5, calls=1 + 2_000_000 // (config.n_users * config.n_creators)
    )
    seconds["A vector step, for each environment"] /= COPIES
    plain = seconds.pop("plain")
    return {name: time / plain for name, time in seconds.items()}


def main() -> None:
    classes = {name: load_class("method", name, METHODS, Method) for name in METHODS}
    runners = {
        **{name: epochs(config) for name, config in PAPER_GAMES.items()},
        **{
            name: method_epochs(USUAL, name, {})
            for name, cls in classes.items()
            if not cls.is_trained()
        },
    }
    seconds = race_on_one_core(runners, laps=9, calls=10)
    rows = [
        [name, f"{time * 1e3:.3f} ms", f"{time / seconds['ideal']:.2f}x"]
        for name, time in seconds.items()
    ]
    print_table(["One epoch of", "Time", "Beside an ideal epoch"], rows)
    columns = [gymnasium_ratios(config) for config in SIZES.values()]
    rows = [[name, *(f"{column[name]:.2f}x" for column in columns)] for name in columns[0]]
    print_table(["Gymnasium, beside a plain epoch", *SIZES], rows)


if __name__ == "__main__":
    main()

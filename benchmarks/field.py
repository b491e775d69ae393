"""An epoch of each of the field's five games beside JAX, on one core.

Both sides take group weights and hand back group utilities, as a controller needs.
"""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np

from benchmarks import field_peers
from benchmarks.timing import print_table, race_on_one_core
from cext3 import ENVIRONMENTS, GameConfig, Simulator
from cext3.game.creators.catalogue import BEHAVIOURS
from cext3.game.creators.turn import draw_steps

AGREEING_EPOCHS = 5


def coming_draws(simulator: Simulator) -> Any:
    """Return, in float32, the random draws that creators will make in the next epoch."""
    config, rng = simulator.config, copy.deepcopy(simulator._steps)
    behaviour = BEHAVIOURS(config.behaviour)
    match BEHAVIOURS.name_of(config.behaviour):
        case "no_regret":
            return np.float32(rng.random((config.n_creators, 1)))
        case "best_response":
            points = simulator.space.candidates(behaviour.candidates, simulator.users, rng)
            shape = config.n_creators, behaviour.refinements, 4, config.dim
            shrinking = 0.7 ** np.arange(behaviour.refinements)[:, None, None]
            return np.float32(points), np.float32(
                draw_steps(shape, config.step_size, rng) * shrinking
            )
    return None


def agreeing_peer(name: str, simulator: Simulator, weights: np.ndarray) -> Callable[[], object]:
    """Check the peer against some epochs of `simulator`, and return what plays its next ones."""
    game, memory = field_peers.GAMES[name](simulator)
    members = np.eye(len(weights), dtype=np.float32)[simulator.groups]

    @jax.jit
    def epoch(creators: Any, memory: Any, weights: Any, draws: Any) -> tuple:
        outcome = game(creators, memory, members @ weights, draws)
        return *outcome[:2], outcome.utility @ (members / members.sum(0)), outcome.pay

    weights = np.float32(weights)
    for _ in range(AGREEING_EPOCHS):
        draws = jax.device_put(coming_draws(simulator))
        moved, memory, utility, pay = epoch(np.float32(simulator.creators), memory, weights, draws)
        ours = simulator.run_epoch(weights)
        np.testing.assert_allclose(utility, ours.group_utility, atol=1e-4)
        np.testing.assert_allclose(pay * ours.present, ours.pay, rtol=1e-3, atol=1e-3)
        # Rounding may decide a close choice differently.
        assert np.isclose(moved, simulator.creators, atol=1e-3).all(axis=1).mean() >= 0.8

    def play() -> object:
        nonlocal moved, memory
        moved, memory, utility, _ = epoch(moved, memory, weights, draws)
        return np.asarray(utility)

    return play


def row(name: str, config: GameConfig) -> list[str]:
    simulator, weights = Simulator(config, threads=1), np.linspace(0.5, 2, config.n_groups)
    runners = {"JAX": agreeing_peer(name, simulator, weights)}
    seconds = race_on_one_core(
        runners | {"cext3": partial(simulator.run_epoch, weights)}, laps=15, calls=20
    )
    times = (f"{seconds[side] * 1e3:.3f} ms" for side in ("cext3", "JAX"))
    size = f"{config.n_users:,} × {config.n_creators}"
    return [name, size, *times, f"{seconds['JAX'] / seconds['cext3']:.2f}x"]


def main() -> None:
    rows = []
    for name in field_peers.GAMES:
        config = ENVIRONMENTS[name]
        larger = config.replace(group_sizes=[10 * size for size in config.group_sizes])
        rows += [row(name, config), row(name, larger)]
    print_table(["Game", "Users × creators", "cext3", "JAX", "Speed-up"], rows)


if __name__ == "__main__":
    main()

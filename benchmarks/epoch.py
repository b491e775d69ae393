"""A whole epoch beside NumPy, torch and JAX, on one core."""

import copy
from functools import partial

import numpy as np

from benchmarks import peers
from benchmarks.timing import print_table, race_on_one_core
from cext3 import GameConfig, Simulator
from cext3.game.creators.turn import draw_steps

PEERS = {
    "NumPy": peers.numpy_epoch,
    "tuned NumPy": peers.tuned_numpy_epoch,
    "torch": peers.torch_epoch,
    "JAX": peers.jax_epoch,
}


def in_dimensions(dim: int, **settings: object) -> GameConfig:
    """Keep distances as they are in five dimensions, so that users stay within reach."""
    shrink = (5 / dim) ** 0.5
    return GameConfig(dim=dim, cluster_std=0.5 * shrink, creator_init_std=0.3 * shrink, **settings)


GAMES = {
    "The default game": GameConfig(),
    "2 dimensions": in_dimensions(2),
    "32 dimensions": in_dimensions(32),
    "64 dimensions": in_dimensions(64),
    "333 users, 37 creators, 7 dimensions": in_dimensions(7, group_sizes=(300, 33), n_creators=37),
    "20,011 users, 503 creators": GameConfig(group_sizes=(15_000, 5011), n_creators=503),
}


def row(name: str, config: GameConfig) -> list[str]:
    simulator = Simulator(config, threads=1)
    shape = (config.n_creators, config.lbr_rounds, config.dim)
    steps = draw_steps(shape, config.step_size, copy.deepcopy(simulator._steps)).swapaxes(0, 1)
    arrays = (simulator.users, simulator.creators, np.ones(config.n_users), steps)
    inputs = [array.astype(np.float32, order="C") for array in arrays]
    runners = {peer: partial(build(config), *inputs) for peer, build in PEERS.items()}
    utility = simulator.run_epoch().user_utility
    for run in runners.values():
        their_utility, moved = map(np.asarray, run())
        np.testing.assert_allclose(their_utility, utility, atol=1e-3)
        # Rounding may decide a close choice differently.
        assert np.isclose(moved, simulator.creators, atol=1e-4).all(axis=1).mean() > 0.95
    runners["cext3"] = partial(simulator.run_epoch, np.ones(config.n_groups))
    seconds = race_on_one_core(
        runners, laps=7, calls=1 + 4_000_000 // (config.n_users * config.n_creators)
    )
    ours = seconds.pop("cext3")
    theirs = (f"{time * 1e3:.2f} ms, {time / ours:.1f}x" for time in seconds.values())
    return [name, f"{ours * 1e3:.3f} ms", *theirs]


def main() -> None:
    print_table(["Epoch", "cext3", *PEERS], [row(name, config) for name, config in GAMES.items()])


if __name__ == "__main__":
    main()

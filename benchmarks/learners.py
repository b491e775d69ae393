"""Time the learners' updates beside Stable-Baselines3's, on one thread, at the game's sizes.

Both sides have the same networks and batch. An update includes drawing its minibatch and, for
PPO, a share of the work between passes. Rounds alternate between the sides and time the CPU, so
other load on the machine affects both alike.
"""

import statistics
import time
from collections.abc import Callable

import gymnasium
import numpy as np
import stable_baselines3
from gymnasium.spaces import Box
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv

from benchmarks.timing import print_table
from cext3.control.learners.environments import open_environments
from cext3.control.learners.off_policy_settings import OffPolicySettings
from cext3.control.learners.ppo import PPO
from cext3.control.learners.ppo_settings import PPOSettings
from cext3.control.learners.replay import ReplayBuffer
from cext3.control.learners.sac import SAC
from cext3.control.learners.sac_settings import SACSettings
from cext3.control.learners.td3 import TD3
from cext3.control.learners.td3_settings import TD3Settings
from cext3.control.learners.threads import one_numpy_thread, one_torch_thread

ROUNDS = 7
UPDATES_PER_ROUND = 160  # PPO's 10 passes of 16 minibatches

Round = Callable[[], None]


class Noise(gymnasium.Env):
    """Random observations and rewards, with the spaces of the game's default environment."""

    observation_space = Box(0, 1, (111,))
    action_space = Box(-1, 1, (10,))

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple:
        super().reset(seed=seed)
        return self._observe(), {}

    def step(self, action: np.ndarray) -> tuple:
        return self._observe(), self.np_random.random(), False, False, {}

    def _observe(self) -> np.ndarray:
        return self.np_random.random(self.observation_space.shape, np.float32)


def ppo_rounds() -> tuple[Round, Round]:
    """Return our round of updates and the peer's."""
    # A limit that is never reached: both sides check it and make every pass.
    settings = PPOSettings(target_kl=1e9)
    rng = np.random.default_rng(0)
    with open_environments(Noise, settings.n_envs, rng) as environments:
        learner = PPO(environments.spaces, settings, rng)
        rollout = learner.collect(environments)
    peer = stable_baselines3.PPO(
        "MlpPolicy",
        DummyVecEnv([Noise] * settings.n_envs),
        n_steps=settings.rollout_steps,
        batch_size=settings.batch_size,
        n_epochs=settings.passes,
        target_kl=settings.target_kl,
        policy_kwargs={"net_arch": list(settings.hidden_sizes)},
        device="cpu",
        seed=0,
    )
    peer.set_logger(Logger(None, []))
    peer.learn(settings.n_envs * settings.rollout_steps)
    return lambda: learner.update(rollout), peer.train


def off_policy_rounds(
    our_class: type, peer_class: type, settings: OffPolicySettings
) -> tuple[Round, Round]:
    """Return our round of updates and the peer's."""
    rng = np.random.default_rng(0)
    with open_environments(Noise, 1, rng) as environments:
        learner = our_class(environments.spaces, settings, rng)
        buffer = ReplayBuffer(settings.buffer_size, environments.spaces)
        for step in range(settings.steps):
            buffer.add(environments.step(learner.explore(environments.observations, step)))
    peer = peer_class(
        "MlpPolicy",
        Noise(),
        buffer_size=settings.buffer_size,
        learning_starts=settings.steps,
        policy_kwargs={"net_arch": list(settings.hidden_sizes)},
        device="cpu",
        seed=0,
    )
    peer.set_logger(Logger(None, []))
    peer.learn(settings.steps)

    def our_round() -> None:
        for _ in range(UPDATES_PER_ROUND):
            learner.update(buffer.sample(settings.batch_size, rng))

    return our_round, lambda: peer.train(UPDATES_PER_ROUND, settings.batch_size)


def milliseconds_per_update(run_round: Round) -> float:
    """Time one round."""
    start = time.process_time()
    run_round()
    return 1e3 * (time.process_time() - start) / UPDATES_PER_ROUND


def main() -> None:
    """Print a Markdown table of median times and ratios."""
    with one_numpy_thread(), one_torch_thread():
        pairs = {
            "PPO": ppo_rounds(),
            "SAC": off_policy_rounds(SAC, stable_baselines3.SAC, SACSettings(steps=1_000)),
            "TD3": off_policy_rounds(TD3, stable_baselines3.TD3, TD3Settings(steps=1_000)),
        }
        rows = []
        for name, pair in pairs.items():
            times = [[milliseconds_per_update(side) for side in pair] for _ in range(ROUNDS)]
            ours, theirs = map(statistics.median, zip(*times, strict=True))
            rows.append([name, f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}x"])
    print_table(["Update", "cext3 (ms)", "Stable-Baselines3 (ms)", "Speed-up"], rows)


if __name__ == "__main__":
    main()

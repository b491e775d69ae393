"""The learners reach known answers."""

import numpy as np
import pytest
import torch

from tests.learners.tasks import CLASSES, MODULES, SETTINGS, Aim, Counter, every_learner

SMALL = {"hidden_sizes": (32, 32), "learning_rate": 3e-3}


@every_learner
@pytest.mark.parametrize("encoder_size", [0, 8])
def test_finds_the_known_optimum(name, encoder_size):
    budget = {
        "ppo": {"updates": 30, "n_envs": 4, "rollout_steps": 64, "passes": 4},
        "sac": {"steps": 1000, "initial_alpha": 0.02},
        "td3": {"steps": 1500, "initial_exploration_std": 0.3, "final_exploration_std": 0.3},
    }[name]
    settings = SETTINGS[name](**SMALL, **budget, encoder_size=encoder_size)
    policy = MODULES[name].train(Aim, settings, seed=0, encoded_inputs=2).policy
    observations = np.random.default_rng(1).uniform(-1, 1, (200, 3))
    misses = [(policy(each) - Aim.best_action(each)) / Aim.half_width for each in observations]
    assert np.abs(misses).mean() < 0.1  # the best constant action misses by 0.25


@every_learner
@pytest.mark.parametrize("terminates", [False, True])
def test_value_of_a_constant_reward(name, terminates, monkeypatch):
    """It is 1 / (1 - gamma) under a time limit, and the sum of what remains under termination."""
    learners = []

    def record(*arguments):
        learners.append(CLASSES[name](*arguments))
        return learners[-1]

    monkeypatch.setattr(MODULES[name], name.upper(), record)
    off_policy = {"steps": 600, "warmup_steps": 50, "tau": 0.2}
    budget = {
        "ppo": {"updates": 40, "n_envs": 2, "rollout_steps": 30, "target_kl": None},
        "sac": off_policy | {"initial_alpha": 1e-8},
        "td3": off_policy,
    }[name]
    gamma, length = 0.75, 4

    class Wrapping(Counter):
        """The final observation looks like the first, so that its value is learned too."""

        def step(self, action):
            observation, *rest = super().step(action)
            return observation % 1, *rest

    settings = SETTINGS[name](**SMALL, **budget, gamma=gamma)
    MODULES[name].train(lambda: Wrapping(length, terminates=terminates), settings, seed=0)

    (learner,) = learners
    observations = np.arange(length, dtype=np.float32)[:, None] / length
    if name == "ppo":
        values = learner.critic(observations)
    else:
        actions = torch.from_numpy(np.stack([learner.policy(each) for each in observations]))
        values = learner.critics(torch.from_numpy(observations), actions).detach().numpy()
    remaining = length - np.arange(length)[:, None] if terminates else np.inf
    assert np.abs(values - (1 - gamma**remaining) / (1 - gamma)).max() < 0.2

"""Small environments with known answers, and quick settings for each learner."""

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box

from cext3.control.learners import ppo, sac, td3
from cext3.control.learners.environments import Spaces
from cext3.control.learners.policy import ActionBounds
from cext3.control.learners.ppo_settings import PPOSettings
from cext3.control.learners.sac_settings import SACSettings
from cext3.control.learners.td3_settings import TD3Settings

MODULES = {"ppo": ppo, "sac": sac, "td3": td3}
CLASSES = {"ppo": ppo.PPO, "sac": sac.SAC, "td3": td3.TD3}
SETTINGS = {"ppo": PPOSettings, "sac": SACSettings, "td3": TD3Settings}
BRIEF = {
    "ppo": {"updates": 3, "n_envs": 2, "rollout_steps": 16, "passes": 2, "batch_size": 8},
    "sac": {"steps": 40, "warmup_steps": 10, "batch_size": 8},
    "td3": {"steps": 40, "warmup_steps": 10, "batch_size": 8},
}

every_learner = pytest.mark.parametrize("name", MODULES)


def train_briefly(name, make_env, changes=None, *, seed=0, **options):
    settings = SETTINGS[name](**BRIEF[name] | (changes or {}))
    return MODULES[name].train(make_env, settings, seed=seed, **options)


def make_learner(name, *, observation_size=7, action_size=3, encoded_inputs=0, **changes):
    bounds = ActionBounds(-np.ones(action_size), np.ones(action_size))
    spaces = Spaces(observation_size, encoded_inputs, bounds)
    return CLASSES[name](spaces, SETTINGS[name](**changes), np.random.default_rng(0))


def as_bytes(policy):
    return {name: array.tobytes() for name, array in policy.to_arrays().items()}


class Aim(gymnasium.Env):
    """The best action is a known function of the observation's last entries. Bounds are skewed."""

    observation_space = Box(-1, 1, (3,))
    action_space = Box(np.float32([[0, -6]]), np.float32([[2, -2]]))
    half_width = np.float32([[1, 2]])

    @classmethod
    def best_action(cls, observation):
        return np.float32([[1, -4]]) + cls.half_width * (0.2 + 0.5 * observation[1:])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation = self.np_random.uniform(-1, 1, 3).astype(np.float32)
        return self.observation, {}

    def step(self, action):
        assert action in self.action_space
        miss = (action - self.best_action(self.observation)) / self.half_width
        return self.observation, -np.square(miss).sum(), True, False, {}


class Counter(gymnasium.Env):
    """Observes the share of its episode that has passed, in a reused array, and always pays 1."""

    observation_space = Box(0, 1, (1,))
    action_space = Box(-1, 1, (1,))

    def __init__(self, length=4, *, terminates=False):
        self.length, self.terminates = length, terminates
        self.observation = np.zeros(1, np.float32)
        self.seeds, self.actions, self.closed = [], [], False

    def reset(self, *, seed=None, options=None):
        self.seeds.append(seed)
        self.count = self.observation[0] = 0
        return self.observation, {}

    def step(self, action):
        assert self.count < self.length
        self.actions.append(action)
        self.count += 1
        self.observation[0] = self.count / self.length
        ended = self.count == self.length
        return self.observation, 1.0, ended and self.terminates, ended and not self.terminates, {}

    def close(self):
        self.closed = True

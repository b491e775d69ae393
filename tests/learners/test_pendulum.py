"""The learners solve Pendulum-v1, beside Stable-Baselines3 with equal settings.

Run with `-m slow -s` to see the returns. Both sides act in [-1, 1] and are judged by their last
policy, without noise, on the same starting states. Each keeps its own way of drawing the initial
weights.
"""

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import RescaleAction

from cext3.control.learners.threads import one_torch_thread
from tests.learners.tasks import MODULES, SETTINGS, every_learner

SEEDS = (0, 1, 2)
EPISODES = 30
REQUIRED = {"ppo": -250, "sac": -200, "td3": -200}
CHANGES = {
    "ppo": {
        "updates": 25,
        "n_envs": 16,
        # Whole episodes: shorter rollouts would see only swinging up, then only balancing.
        "rollout_steps": 200,
        "batch_size": 128,
        "gamma": 0.9,
        "learning_rate": 1e-3,
        "initial_log_std": -0.5,
        "target_kl": None,  # the two sides apply a limit differently
    },
    "sac": {"steps": 6000, "gamma": 0.98, "learning_rate": 2e-3, "tau": 0.02},
    "td3": {
        "steps": 7000,
        "gamma": 0.98,
        "learning_rate": 2e-3,
        "tau": 0.02,
        "initial_exploration_std": 0.1,
        "final_exploration_std": 0.1,
    },
}


def make_env():
    return RescaleAction(gymnasium.make("Pendulum-v1"), np.float32(-1), np.float32(1))


def mean_return(act):
    total, env = 0.0, make_env()
    for episode in range(EPISODES):
        observation, _ = env.reset(seed=1000 + episode)
        truncated = False
        while not truncated:
            observation, reward, _, truncated, _ = env.step(act(observation))
            total += reward
    return total / EPISODES


def train_peer(name, settings, seed):
    import stable_baselines3
    from stable_baselines3.common.noise import NormalActionNoise
    from stable_baselines3.common.vec_env import DummyVecEnv

    network = {"net_arch": list(settings.hidden_sizes)}
    if name == "ppo":
        n_envs, steps = settings.n_envs, settings.updates * settings.n_envs * settings.rollout_steps
        network |= {"log_std_init": settings.initial_log_std, "activation_fn": torch.nn.Tanh}
        options = {
            "n_steps": settings.rollout_steps,
            "n_epochs": settings.passes,
            "gae_lambda": settings.gae_lambda,
            "clip_range": settings.clip_range,
            "vf_coef": settings.value_weight,
            "ent_coef": settings.entropy_weight,
            "max_grad_norm": settings.max_gradient_norm,
            "target_kl": settings.target_kl,
        }
    else:
        n_envs, steps = 1, settings.steps
        options = {
            "buffer_size": settings.buffer_size,
            "learning_starts": settings.warmup_steps,
            "tau": settings.tau,
        }
    if name == "sac":
        options["ent_coef"] = f"auto_{settings.initial_alpha}"
    if name == "td3":
        options |= {
            "action_noise": NormalActionNoise(
                np.zeros(1), np.full(1, settings.final_exploration_std)
            ),
            "policy_delay": settings.policy_delay,
            "target_policy_noise": settings.smoothing_std,
            "target_noise_clip": settings.smoothing_clip,
        }
    model = getattr(stable_baselines3, name.upper())(
        "MlpPolicy",
        DummyVecEnv([make_env] * n_envs),
        gamma=settings.gamma,
        learning_rate=settings.learning_rate,
        batch_size=settings.batch_size,
        policy_kwargs=network,
        device="cpu",
        seed=seed,
        **options,
    )
    with one_torch_thread():
        model.learn(steps)
    return lambda observation: model.predict(observation, deterministic=True)[0]


@pytest.mark.slow
@every_learner
def test_solves_pendulum(name):
    settings = SETTINGS[name](**CHANGES[name])
    ours = [mean_return(MODULES[name].train(make_env, settings, seed=s).policy) for s in SEEDS]
    theirs = [mean_return(train_peer(name, settings, seed)) for seed in SEEDS]
    print(f"\n{name}: cext3 {np.round(ours)}, Stable-Baselines3 {np.round(theirs)}")
    assert np.median(ours) >= REQUIRED[name]
    assert np.median(ours) >= np.median(theirs) - 50

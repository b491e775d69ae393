"""Episode boundaries, seeding and the spaces that learners accept."""

import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete

from cext3.control.learners.environments import open_environments
from cext3.control.learners.replay import ReplayBuffer
from cext3.errors import InputError
from tests.learners.tasks import Counter, every_learner, make_learner, train_briefly


@pytest.mark.parametrize("terminates", [False, True])
def test_no_transition_of_a_rollout_crosses_a_reset(terminates):
    instances = iter([Counter(length, terminates=terminates) for length in (2, 8)])
    learner = make_learner("ppo", observation_size=1, action_size=1, n_envs=2, rollout_steps=9)
    with open_environments(instances.__next__, 2, np.random.default_rng(0)) as environments:
        rollouts = [learner.collect(environments) for _ in range(2)]
    lengths = np.array([2, 8])
    for rollout, steps in zip(rollouts, np.arange(18).reshape(2, 9, 1), strict=True):
        counts = steps % lengths
        np.testing.assert_array_equal(rollout.observations[..., 0], counts / lengths)
        np.testing.assert_array_equal(rollout.next_observations[..., 0], (counts + 1) / lengths)
        np.testing.assert_array_equal(rollout.ended, counts + 1 == lengths)
        np.testing.assert_array_equal(rollout.terminated, rollout.ended & terminates)


@pytest.mark.parametrize("terminates", [False, True])
@pytest.mark.parametrize(("capacity", "kept"), [(6, range(4, 10)), (50, range(10))])
def test_replay_holds_the_latest_transitions_and_none_across_a_reset(terminates, capacity, kept):
    rng = np.random.default_rng(0)
    with open_environments(lambda: Counter(4, terminates=terminates), 1, rng) as environments:
        buffer = ReplayBuffer(capacity, environments.spaces)
        for step in range(10):
            buffer.add(environments.step(np.float32([[step / 16]])))
    rows = {tuple(row) for row in np.hstack([part.numpy() for part in buffer.sample(500, rng)])}
    assert rows == {
        (step % 4 / 4, step / 16, 1, (step % 4 + 1) / 4, not (terminates and step % 4 == 3))
        for step in kept
    }


@every_learner
def test_each_environment_is_seeded_once_and_closed(name):
    instances = []

    def make_env():
        instances.append(Counter())
        return instances[-1]

    for seed in (0, 1):
        train_briefly(name, make_env, seed=seed)
    assert len({instance.seeds[0] for instance in instances} - {None}) == len(instances)
    assert all(set(instance.seeds[1:]) == {None} for instance in instances)
    assert all(instance.closed for instance in instances)


@every_learner
@pytest.mark.parametrize(
    "space",
    [
        Box(-0.1, 0.3, (2, 3), np.float64),
        Box(3, 7, ()),
        Box(np.float32([1, -5]), np.float32([1, 100])),
    ],
    ids=["float64 matrix", "scalar", "one fixed entry"],
)
def test_actions_stay_in_any_finite_box(name, space):
    instances = []

    class Shaped(Counter):
        observation_space = Box(0, 255, (2, 2), np.uint8)
        action_space = space

        def reset(self, **options):
            instances.append(self)
            return np.eye(2, dtype=np.uint8), super().reset(**options)[1]

        def step(self, action):
            return np.eye(2, dtype=np.uint8), *super().step(action)[1:]

    changes = {"warm_start_gain": 1e4}  # drives actions onto the bounds
    policy = train_briefly(name, Shaped, changes).policy
    assert all(action in space for action in [*instances[0].actions, policy(np.eye(2))])


@pytest.mark.parametrize(
    ("attribute", "space", "message"),
    [
        ("action_space", Discrete(3), "action space must be a Box"),
        ("action_space", Box(0, np.inf, (1,)), "finite bounds"),
        ("action_space", Box(0, 5, (1,), np.int64), "float32 or float64"),
        ("observation_space", Dict(a=Box(0, 1)), "observation space must be a Box"),
    ],
)
def test_other_spaces_are_refused(attribute, space, message):
    instance = Counter()
    setattr(instance, attribute, space)
    with pytest.raises(InputError, match=message):
        train_briefly("td3", lambda: instance)
    assert instance.closed


@pytest.mark.parametrize("encoded_inputs", [-1, 2])
def test_encoded_inputs_must_be_part_of_the_observation(encoded_inputs):
    with pytest.raises(InputError, match="encoded_inputs"):
        train_briefly("sac", Counter, encoded_inputs=encoded_inputs)


def test_one_instance_cannot_serve_as_several():
    instance = Counter()
    with pytest.raises(InputError, match="new environment"):
        train_briefly("ppo", lambda: instance)

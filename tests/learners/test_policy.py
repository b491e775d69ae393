"""The NumPy policy, and how actors start."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from cext3.control.learners.policy import Policy
from cext3.errors import DivergedError, InputError
from tests.learners.tasks import Aim, as_bytes, every_learner, make_learner, train_briefly

OBSERVATIONS = np.random.default_rng(0).uniform(-1, 1, (50, 7)).astype(np.float32)


@every_learner
@pytest.mark.parametrize("encoded_inputs", [0, 4, 7])
def test_policy_equals_the_torch_actor(name, encoded_inputs):
    learner = make_learner(name, encoded_inputs=encoded_inputs, encoder_size=2, warm_start=False)
    actor = learner.networks if name == "ppo" else learner.actor
    actor.parameters.flat.mul_(3)  # the policy must follow the parameters as they change
    outputs = actor(torch.from_numpy(OBSERVATIONS)).detach()[0, :, :3]
    expected = outputs.clamp(-1, 1) if name == "ppo" else outputs.tanh()
    found = [learner.policy(observation) for observation in OBSERVATIONS]
    np.testing.assert_allclose(found, expected, atol=1e-5)


@every_learner
def test_warm_start_acts_near_zero(name):
    warm, cold = (make_learner(name, warm_start=flag).policy for flag in (True, False))
    assert np.abs([warm(each) for each in OBSERVATIONS]).max() < 0.01
    assert np.abs([cold(each) for each in OBSERVATIONS]).max() > 0.05
    weights, biases = warm.network.layers[-1]
    np.testing.assert_allclose(weights.T @ weights, 0.01**2 * np.eye(3), atol=1e-9)
    assert not biases.any()


@every_learner
@pytest.mark.parametrize("encoder_size", [0, 5])
def test_policy_round_trips(name, encoder_size):
    changes = {"encoder_size": encoder_size, "hidden_sizes": (8, 6, 4), "warm_start": False}
    policy = train_briefly(name, Aim, changes, encoded_inputs=2).policy
    arrays = policy.to_arrays()
    assert {array.dtype.name for array in arrays.values()} == {"float32", "int32"}
    assert ("encoder_weights" in arrays) == bool(encoder_size)
    restored = Policy.from_arrays(arrays)
    assert as_bytes(restored) == as_bytes(policy)
    for array in arrays.values():
        array[...] = 0  # neither policy shares memory with the arrays
    assert as_bytes(restored) == as_bytes(policy)
    for observation in OBSERVATIONS[:, :3]:
        np.testing.assert_array_equal(restored(observation), policy(observation), strict=True)
        assert restored(observation) in Aim.action_space


@every_learner
def test_encoder_is_trained(name):
    budget = "updates" if name == "ppo" else "steps"
    before, after = (
        train_briefly(name, Aim, {"encoder_size": 5} | changes, encoded_inputs=2).policy.network
        for changes in ({budget: 0}, {})
    )
    assert after.encoder[0].shape == (2, 5)
    assert after.layers[0][0].shape == (1 + 5, 64)
    assert not np.array_equal(before.encoder[0], after.encoder[0])


def test_bad_input_is_named():
    policy = make_learner("td3").policy
    with pytest.raises(InputError, match=r"has 6 entries.*trained on 7"):
        policy(np.zeros(6))
    with pytest.raises(DivergedError, match="observation"):
        policy([0] * 6 + [np.nan])
    arrays = policy.to_arrays()
    with pytest.raises(DivergedError, match="layer1_biases"):
        Policy.from_arrays(arrays | {"layer1_biases": np.full(64, np.inf)})
    del arrays["low"]
    with pytest.raises(InputError, match="low"):
        Policy.from_arrays(arrays)


def test_policy_and_settings_need_no_torch():
    modules = ["policy", "ppo_settings", "sac_settings", "td3_settings"]
    imports = ", ".join(f"cext3.control.learners.{module}" for module in modules)
    code = f"import sys, {imports}; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"

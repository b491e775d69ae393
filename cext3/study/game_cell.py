"""The content of a game cell: train a method, then record it on test populations."""

import hashlib
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from tqdm import trange

from cext3.control.episode import scores
from cext3.control.method import Fit, Method, Parameters, Training
from cext3.control.recorder import record_episode
from cext3.control.scenario import Scenario, episode_seed
from cext3.errors import DivergedError, InputError
from cext3.game.config import GameConfig
from cext3.game.geometry import distances
from cext3.game.measures import MEASURES
from cext3.game.simulator import Simulator
from cext3.record import Record, Variable

PERSONAL = ("user_utility", "users", "user_group", "centres", "creators")
"""Variables that describe single users or give positions in the users' space."""

_BY_GROUP = ("episode", "epoch", "group")
_EACH_EPISODE = {
    "welfare": (("episode", "epoch"), "mean user utility"),
    "group_utility": (_BY_GROUP, "mean utility of the group's users"),
    "weights": (_BY_GROUP, "mean weight of the group's users in creators' pay"),
    "action": (_BY_GROUP, "policy's action, or zero without a policy"),
    "user_utility": (("episode", "user"), "user's utility in the final epoch"),
    "exposure": (("episode", "creator"), "users matched to the creator in the final epoch"),
    "pay": (("episode", "creator"), "creator's pay in the final epoch"),
    "user_gini": (("episode",), "Gini coefficient of user utility in the final epoch"),
    "groups_served": (("episode",), "final share of groups whose centre is some creator's nearest"),
}
_FIRST_EPISODE = {
    "users": (("user", "axis"), "user's position as the first episode starts"),
    "user_group": (("user",), "user's primary group in the first episode"),
    "centres": (("epoch", "group", "axis"), "group's centre in the first episode"),
    "creators": (("epoch", "creator", "axis"), "creator's position in the first episode"),
}


def gini(values: np.ndarray, mass: np.ndarray) -> float:
    """Return half the mean absolute difference between two people, over the mean size of a value.

    Without negative values that is the Gini coefficient, and with them it still lies in [0, 1].
    """
    order = np.argsort(values)
    people, held = mass[order] / mass.sum(), (values * mass)[order]
    if not held.any():
        return 0.0
    return float(np.sum(held * (2 * np.cumsum(people) - people - 1)) / np.abs(held).sum())


def _episode(
    method: Method, simulator: Simulator, parameters: Parameters, with_positions: bool
) -> dict[str, np.ndarray]:
    users, config = simulator.users, simulator.config
    recording = record_episode(method, simulator, parameters, positions=with_positions)
    epoch = recording.last_epoch
    served = np.unique(distances(epoch.creators[epoch.present], recording.last_centres).argmin(1))
    found = recording.series | {
        "user_utility": epoch.user_utility,
        "exposure": epoch.audience,
        "pay": epoch.pay,
        "user_gini": gini(epoch.user_utility, simulator.mass),
        "groups_served": len(served) / config.n_groups,
        "users": users,
    }
    for name, values in recording.measures.items():
        found[f"measure_{name}"] = values[-MEASURES(config.measures[name]).last_epochs :].mean()
        found[f"trace_{name}"] = values
    arrays = {name: np.asarray(values, np.float32) for name, values in found.items()}
    return arrays | {"user_group": simulator.groups.astype(np.int32)}


def _stored_measures(config: GameConfig) -> dict[str, tuple[tuple[str, ...], str]]:
    stored: dict[str, tuple[tuple[str, ...], str]] = {}
    for name, setting in config.measures.items():
        measure = MEASURES(setting)
        stored[f"measure_{name}"] = ("episode",), measure.description()
        if measure.trace:
            stored[f"trace_{name}"] = ("episode", "epoch"), measure.description()
    return stored


def _with_own_axes(name: str, values: ArrayLike, long_name: str) -> Variable:
    array = np.asarray(values)
    return Variable(tuple(f"{name}_axis{axis}" for axis in range(array.ndim)), array, long_name)


def _history(fit: Fit) -> Record:
    """A learning curve lies along checkpoints, and other plain arrays along axes of their own."""
    history = {}
    for name, values in fit.history.items():
        if isinstance(values, Variable):
            history[name] = values
        elif name in ("learning_curve", "training_steps"):
            history[name] = Variable(("checkpoint",), np.asarray(values), name.replace("_", " "))
        else:
            history[name] = _with_own_axes(name, values, f"training's {name}")
    if "learning_curve" in history and "training_steps" not in history:
        counted = np.arange(1, np.size(history["learning_curve"].values) + 1)
        history["training_steps"] = Variable(("checkpoint",), counted, "checkpoints so far")
    return history


class Validation:
    """Scores parameters on the validation populations, and remembers those scores."""

    def __init__(self, method: Method, scenario: Scenario, seed: int, episodes: int) -> None:
        self.episodes = episodes
        self._play = partial(scores, method, scenario, seed=seed, split="validation")
        self._seen: dict[bytes, np.ndarray] = {}

    def __call__(self, parameters: Parameters) -> float:
        found = self._play(parameters, episodes=range(self.episodes))
        self._seen[_identity(parameters)] = found
        return float(found.mean())

    def of_chosen(self, parameters: Parameters) -> np.ndarray:
        """Return each episode's score. Training has usually played them already."""
        if not parameters or _identity(parameters) not in self._seen:
            self(parameters)
        return self._seen[_identity(parameters)]


def _identity(parameters: Parameters) -> bytes:
    digest = hashlib.sha256()
    for name, values in parameters.items():
        array = np.asarray(values)
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return digest.digest()


def train(method: Method, scenario: Scenario, seed: int, validation: Validation) -> Fit:
    fit = method.fit(
        Training(scenario, seed, validation, progress=True, validation_episodes=validation.episodes)
    )
    for name, values in fit.parameters.items():
        if not np.isfinite(values).all():
            raise DivergedError(f"the trained parameter {name} is not finite")
    return fit


def evaluate(
    method: Method,
    scenario: Scenario,
    fit: Fit,
    seed: int,
    test_episodes: int,
    validation: Validation,
) -> Record:
    starts = (
        method.simulator(scenario, "test", episode_seed(seed, "test", episode))
        for episode in trange(test_episodes, desc="test episodes")
    )
    episodes = [_episode(method, start, fit.parameters, k == 0) for k, start in enumerate(starts)]
    record = {
        name: Variable(dims, np.stack([episode[name] for episode in episodes]), long_name)
        for name, (dims, long_name) in (_EACH_EPISODE | _stored_measures(scenario.config)).items()
    }
    for name, (dims, long_name) in _FIRST_EPISODE.items():
        record[name] = Variable(dims, episodes[0][name], long_name)
    record["validation_score"] = Variable(
        ("validation_episode",),
        validation.of_chosen(fit.parameters),
        "score of the chosen parameters on a validation population",
    )
    for name, values in fit.parameters.items():
        record[f"policy_{name}"] = _with_own_axes(
            f"policy_{name}", values, f"chosen policy's {name}"
        )
    if taken := record.keys() & fit.history.keys():
        raise InputError(f"the history {min(taken)!r} has the name of a result; rename it")
    return record | _history(fit)

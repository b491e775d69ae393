"""The content of a game cell: train a method, then record it on test populations."""

from collections import defaultdict

import numpy as np
from tqdm import trange

from cext3.control.episode import play, scores
from cext3.control.method import Fit, Method, Move, Parameters, Training
from cext3.control.scenario import Scenario, episode_seed
from cext3.errors import DivergedError
from cext3.game.geometry import distances
from cext3.game.pay import PayRule, exposure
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
    """Return half the mean absolute difference between two people, over the mean."""
    order = np.argsort(values)
    people, held = mass[order] / mass.sum(), (values * mass)[order]
    if not held.any():
        return 0.0
    return float(np.sum(held * (2 * np.cumsum(people) - people - 1)) / held.sum())


def _pay_weights(move: Move, simulator: Simulator) -> np.ndarray:
    weights = np.ones(simulator.config.n_groups) if move.weights is None else np.array(move.weights)
    if move.user_weights is None:
        return weights
    sums = np.bincount(simulator.groups, simulator.mass * np.asarray(move.user_weights))
    return np.asarray(weights * sums / np.bincount(simulator.groups, simulator.mass))


def _episode(
    method: Method, simulator: Simulator, parameters: Parameters, with_positions: bool
) -> dict[str, np.ndarray]:
    users, centres, groups = simulator.users, simulator.centres, simulator.config.n_groups
    series = defaultdict(list)
    for move, epoch in play(method, simulator, parameters):
        series["welfare"].append(np.asarray(epoch.welfare))
        series["group_utility"].append(epoch.group_utility)
        series["weights"].append(_pay_weights(move, simulator))
        series["action"].append(np.zeros(groups) if move.action is None else np.array(move.action))
        if with_positions:
            series["centres"].append(centres)
            series["creators"].append(epoch.market.creators.astype(np.float32))
        nearest_to, centres = centres, simulator.centres
    served = np.unique(distances(epoch.market.creators, nearest_to).argmin(axis=1))
    found = series | {
        "user_utility": epoch.user_utility,
        "exposure": epoch.market.pay(PayRule(exposure), simulator.mass),
        "pay": epoch.pay,
        "user_gini": gini(epoch.user_utility, simulator.mass),
        "groups_served": len(served) / groups,
        "users": users,
    }
    arrays = {name: np.asarray(values, np.float32) for name, values in found.items()}
    return arrays | {"user_group": simulator.groups.astype(np.int32)}


def train(method: Method, scenario: Scenario, seed: int, validation_episodes: int) -> Fit:
    def validate(parameters: Parameters) -> float:
        episodes = range(validation_episodes)
        return float(scores(method, scenario, parameters, seed, "validation", episodes).mean())

    fit = method.fit(Training(scenario, seed, validate, progress=True))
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
    validation_episodes: int,
) -> Record:
    starts = (
        method.simulator(scenario, "test", episode_seed(seed, "test", episode))
        for episode in trange(test_episodes, desc="test episodes")
    )
    episodes = [_episode(method, start, fit.parameters, k == 0) for k, start in enumerate(starts)]
    record = {
        name: Variable(dims, np.stack([episode[name] for episode in episodes]), long_name)
        for name, (dims, long_name) in _EACH_EPISODE.items()
    }
    for name, (dims, long_name) in _FIRST_EPISODE.items():
        record[name] = Variable(dims, episodes[0][name], long_name)
    record["validation_score"] = Variable(
        ("validation_episode",),
        scores(method, scenario, fit.parameters, seed, "validation", range(validation_episodes)),
        "score of the chosen parameters on a validation population",
    )
    for name, values in fit.parameters.items():
        stored = f"policy_{name}"
        dims = tuple(f"{stored}_axis{axis}" for axis in range(np.ndim(values)))
        record[stored] = Variable(dims, values, f"chosen policy's {name}")
    return record | fit.history

"""Training episodes for `groupwise`, with what a simulator knows and a platform does not."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from cext3.control.environment import CreatorGameEnv
from cext3.control.learners.guidance import Lesson
from cext3.control.learners.paired_ppo import Act, Rollout
from cext3.control.response import ResponseModel

if TYPE_CHECKING:
    from cext3.game.simulator import Simulator

_LESSON_EVERY = 3


def _side_by_side(
    environments: Sequence[CreatorGameEnv], seeds: Sequence[int], epochs: int, act: Act
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield flat observations and their actions, and then take those actions."""
    observations = [each.reset(seed=s)[0] for each, s in zip(environments, seeds, strict=True)]
    for _ in range(epochs):
        seen = np.reshape(observations, (len(environments), -1))
        actions = act(seen)
        yield seen, actions
        observations = [
            each.step(each.interface.action_clip * action)[0]
            for each, action in zip(environments, actions, strict=True)
        ]


def play_rollout(
    make_env: Callable[[], CreatorGameEnv], seeds: np.ndarray, epochs: int, act: Act
) -> Rollout:
    """Play an episode for each of `seeds`, (populations, replicas)."""
    environments = [make_env() for _ in range(seeds.size)]
    rows, levels = [], []
    for seen, actions in _side_by_side(environments, seeds.ravel().tolist(), epochs, act):
        rows.append((seen, actions, [creator_spread(each.view.simulator) for each in environments]))
        levels.append([each.objective.level for each in environments])
    # An epoch is measured as it runs, which is after its row is taken.
    rewards = [*levels[1:], [each.objective.level for each in environments]]
    observations, taken, states = zip(*rows, strict=True)
    parts = (np.array(part) for part in (observations, taken, rewards, states))
    return Rollout(*(part.reshape(epochs, *seeds.shape, *part.shape[2:]) for part in parts))


def creator_spread(simulator: "Simulator") -> np.ndarray:
    """Summarise how creators lie among the groups. The critic sees this; the policy never does.

    Welfare answers a pull at once and recovers as fast, while creators' spread changes slowly. A
    critic that can tell the two apart credits an action for what lasts.
    """
    creators = simulator.creators[simulator.present if simulator.present.any() else slice(None)]
    shares = np.bincount(simulator.groups, simulator.mass) / len(simulator.mass)
    middle, mean = shares @ simulator.centres, creators.mean(axis=0)
    groups, deviations, offset = simulator.centres - middle, creators - mean, mean - middle
    squared = np.square(deviations).sum(axis=1)
    return np.array(
        [
            squared.mean(),
            np.sqrt(squared).mean(),
            np.log(np.square(deviations).mean(axis=0) + 1e-9).mean(),
            np.square(deviations @ groups.T).mean(axis=0) @ shares,
            offset @ offset,
            np.square(groups @ offset) @ shares,
            groups.mean(axis=0) @ offset,
            simulator.present.mean(),
        ]
    )


def _lesson(model: ResponseModel, environment: CreatorGameEnv, observation: np.ndarray) -> Lesson:
    """Ask the planner's model, with the learner's objective in place of welfare."""
    epoch, simulator = environment.last_epoch, environment.simulator
    assert epoch is not None and simulator is not None
    model.look_at(epoch, environment.objective.user_weights(simulator.groups, epoch.user_mass))
    base = np.log(environment.platform.base_weights())
    return Lesson(observation, base, model.pulls, model.mean_pay, model.uphill)


def play_lessons(
    make_env: Callable[[], CreatorGameEnv], seeds: np.ndarray, epochs: int, act: Act
) -> Iterator[Lesson]:
    """Play an episode for each of `seeds`, and yield some of the states that they pass through."""
    environments = [make_env() for _ in range(seeds.size)]
    steps = _side_by_side(environments, seeds.ravel().tolist(), epochs, act)
    for epoch, (seen, _) in enumerate(steps):
        if epoch == 0:
            models = [ResponseModel(each.view.simulator) for each in environments]
            continue
        for index in range(epoch % _LESSON_EVERY, len(environments), _LESSON_EVERY):
            yield _lesson(models[index], environments[index], seen[index])

"""A trained controller at work outside the simulator: an observation in, the next weights out."""

import numpy as np
from numpy.typing import ArrayLike

from cext3.control.actions import next_weights
from cext3.control.learned import LearnedMethod
from cext3.control.learners.policy import Policy
from cext3.control.method import Method, Parameters
from cext3.control.methods.cmaes import CMAES
from cext3.control.weights import reweight, uir_step_size
from cext3.errors import InputError
from cext3.game.config import GameConfig
from cext3.game.population import checked


class TrainedController:
    """`method` and `parameters` also go to `cext3.control.episode.play`, whatever the method."""

    def __init__(self, method: Method, config: GameConfig, parameters: Parameters) -> None:
        self.method, self.config, self.parameters = method, config, parameters
        self.policy = Policy.from_arrays(parameters) if isinstance(method, LearnedMethod) else None
        """Maps an observation to an action of the Gymnasium environment; None for CMA-ES."""

    def __call__(
        self,
        observation: ArrayLike,
        *,
        weights: ArrayLike | None = None,
        utility: ArrayLike | None = None,
        epochs_run: int | None = None,
    ) -> np.ndarray:
        """Return the next weights, (L,). The keywords supply parts that the observation lacks."""
        method, config, groups = self.method, self.config, self.config.n_groups
        if isinstance(method, CMAES):
            return reweight(np.ones(groups), self.parameters["log_weights"], config)
        if not isinstance(method, LearnedMethod) or self.policy is None:
            raise InputError(f"{type(method).__name__} has no policy that takes an observation")
        shown = method.observation
        seen = checked("observation", observation, (shown.size(config),), signed=True)
        if shown.weights and weights is None:
            weights = seen[:groups]
        if shown.utility and utility is None:
            utility = seen[shown.weights * groups :][:groups]
        if shown.time and epochs_run is None:
            epochs_run = round(seen[-1 - shown.geometry_size(config)] * config.epochs)
        if weights is None or utility is None or epochs_run is None:
            raise InputError("pass those of weights, utility and epochs_run that are not observed")
        return next_weights(
            method.action,
            checked("weights", weights, (groups,)),
            self.policy(seen),
            checked("utility", utility, (groups,), signed=True),
            uir_step_size(config, epochs_run),
            config,
        )

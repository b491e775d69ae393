"""A trained controller at work outside the simulator: an observation in, the next weights out."""

import numpy as np
from numpy.typing import ArrayLike

from cext3.control.actions import next_weights
from cext3.control.learned import LearnedMethod
from cext3.control.method import Method, Parameters
from cext3.control.methods.cmaes import CMAES
from cext3.control.segments import with_segments
from cext3.control.weights import reweight, uir_step_size
from cext3.errors import InputError
from cext3.game.config import GameConfig
from cext3.game.population import checked


class TrainedController:
    """What `load_controller` returns. Call it on an observation to get the next weights.

    `method` and `parameters` also go to `cext3.control.episode.play`, whatever the method.
    """

    def __init__(self, method: Method, config: GameConfig, parameters: Parameters) -> None:
        self.method, self.config, self.parameters = method, config, parameters
        self.policy = None
        """Maps an observation to an action of the Gymnasium environment; None for CMA-ES."""
        if isinstance(method, LearnedMethod):
            spaces = method.gym_spaces(with_segments(config, method.segments))
            self.policy = method.load_policy(parameters, *spaces)

    def __call__(
        self,
        observation: ArrayLike,
        *,
        weights: ArrayLike | None = None,
        utility: ArrayLike | None = None,
        epochs_run: int | None = None,
        sizes: ArrayLike | None = None,
    ) -> np.ndarray:
        """Return the next weights, (L,), given the observation as a vector (Eq. 8).

        The keywords supply parts that it lacks. `sizes` are the groups', if not as in training; a
        shared network takes any number of them.
        """
        method, config, policy = self.method, self.config, self.policy
        if isinstance(method, CMAES):
            log_weights = self.parameters["log_weights"]
            return reweight(np.ones(len(log_weights)), log_weights, config)
        if not isinstance(method, LearnedMethod) or policy is None:
            raise InputError(f"{type(method).__name__} has no policy that takes an observation")
        shown, config = method.observation, with_segments(config, method.segments)
        if sizes is None:
            if method.segments and (shown.by_group or method.action == "absolute"):
                raise InputError("pass the segments' sizes as `sizes`")
            sizes = config.group_sizes
        sizes = checked("sizes", sizes, (np.size(sizes),))
        if not (sizes.size and sizes.all()):
            raise InputError("sizes must give a positive size for each group")
        if len(sizes) != config.n_groups:
            config = with_segments(config, len(sizes))
            policy = method.load_policy(self.parameters, *method.gym_spaces(config))

        seen = checked("observation", observation, (shown.size(config),), signed=True)
        parts = shown.split(seen, config)
        if shown.weights and weights is None:
            weights = parts["weights"]
        if shown.utility and utility is None:
            utility = parts["utility"]
        if shown.time and epochs_run is None:
            epochs_run = round(parts["time"][0] * config.epochs)
        if weights is None or utility is None or epochs_run is None:
            raise InputError("pass those of weights, utility and epochs_run that are not observed")
        return next_weights(
            method.action,
            checked("weights", weights, sizes.shape),
            policy(shown.for_policy(seen, sizes, config)),
            checked("utility", utility, sizes.shape, signed=True),
            uir_step_size(config, epochs_run),
            sizes,
            config,
        )

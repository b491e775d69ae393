"""CMA-ES over one constant weight vector (6.7)."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from cext3.control.episode import scores
from cext3.control.method import Controller, Fit, Method, Move, Parameters, Training
from cext3.control.weights import reweight
from cext3.errors import InputError
from cext3.record import Variable

if TYPE_CHECKING:
    from cext3.game.simulator import Simulator


class CMAES(Method):
    """Constant group weights on pay, found by an evolution strategy (CMA-ES).

    It searches log-weights, and keeps the final mean.
    """

    observes: ClassVar[str] = "nothing once trained"
    changes: ClassVar[str] = "group weights on pay"

    generations: int = Field(default=30, ge=1)
    """Generations."""
    population: int = Field(default=16, ge=3)
    """Candidates in a generation (lambda)."""
    fitness_episodes: int = Field(default=5, ge=1)
    """Training populations on which a generation is judged (k), new each generation."""
    fitness_epochs: int = Field(default=100, ge=1)
    """Epochs of each fitness run, of which the last 20 are scored."""
    sigma: float = Field(default=0.5, gt=0, le=10)
    """Initial step size (sigma_0)."""

    def controller(self, simulator: "Simulator", parameters: Parameters) -> Controller:
        config, log_weights = simulator.config, parameters["log_weights"]
        if len(log_weights) != config.n_groups:
            raise InputError(f"trained for {len(log_weights)} groups, not {config.n_groups}")
        move = Move(reweight(np.ones(config.n_groups), log_weights, config))
        return lambda _epoch: move

    def fit(self, training: Training) -> Fit:
        import cma
        from tqdm import trange

        scenario = training.scenario.with_settings(epochs=self.fitness_epochs)
        groups = self.segments or scenario.config.n_groups
        rng = np.random.default_rng(training.seed)
        options = {
            "popsize": self.population,
            # Our own generator: pycma would reseed NumPy's global one, and from the clock for 0.
            "seed": np.nan,
            "randn": lambda *shape: rng.standard_normal(shape),
            "verbose": -9,
            "signals_filename": "",
        }
        search = cma.CMAEvolutionStrategy(np.zeros(groups), self.sigma, options)
        rows = []
        for generation in trange(self.generations, desc="CMA-ES", disable=not training.progress):
            candidates = search.ask()
            first = generation * self.fitness_episodes
            episodes = range(first, first + self.fitness_episodes)
            fitness = [
                scores(self, scenario, {"log_weights": x}, training.seed, "training", episodes)
                for x in candidates
            ]
            scales = search.sigma * search.sigma_vec.scaling * np.ones(groups)
            sampled_from = search.mean.copy(), np.outer(scales, scales) * search.sm.C
            search.tell(candidates, [-episode_scores.mean() for episode_scores in fitness])
            validation = training.validate({"log_weights": search.mean})
            rows.append((*sampled_from, np.array(candidates), np.mean(fitness, 1), validation))

        means, covariances, tried, fitnesses, curve = map(np.array, zip(*rows, strict=True))
        steps = self.population * self.fitness_episodes * self.fitness_epochs
        by_candidate = ("checkpoint", "candidate")
        history = {
            "training_steps": Variable(
                ("checkpoint",), steps * np.arange(1, len(rows) + 1), "epochs before checkpoint"
            ),
            "learning_curve": Variable(("checkpoint",), curve, "validation score of search mean"),
            "search_mean": Variable(("checkpoint", "group"), means, "generation's mean log-weight"),
            "search_covariance": Variable(
                ("checkpoint", "group", "other_group"), covariances, "generation's covariance"
            ),
            "candidates": Variable((*by_candidate, "group"), tried, "candidate's log-weight"),
            "fitness": Variable(by_candidate, fitnesses, "candidate's training score"),
        }
        return Fit({"log_weights": search.mean.copy()}, history)

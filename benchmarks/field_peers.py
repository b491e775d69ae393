"""An epoch of each of the field's five games, as a careful user of JAX would write it.

Each is one jitted function in float32, for that game alone, and gets its random draws ready made.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from cext3 import Simulator

Array = jax.Array


class Outcome(NamedTuple):
    creators: Array
    memory: Any
    utility: Array
    pay: Array


Game = Callable[[Array, Any, Array, Any], Outcome]
"""(creators, memory, users' weights, draws) -> the epoch's outcome."""


def _unit(vectors: Array) -> Array:
    return vectors / jnp.linalg.norm(vectors, axis=-1, keepdims=True)


def _best(here: Array, held: Array, trials: Array, payoffs: Array) -> tuple[Array, Array]:
    """For one creator, return the best of `trials` if it pays more than `here`, and its pay."""
    chosen = payoffs.argmax()
    better = payoffs[chosen] > held
    return jnp.where(better, trials[chosen], here), jnp.where(better, payoffs[chosen], held)


def exposure(simulator: Simulator) -> tuple[Game, Any]:
    config, users = simulator.config, jnp.float32(simulator.users)
    lengths = jnp.float32(config.step_size * 0.25 ** np.arange(4))[:, None]

    def epoch(creators: Array, memory: None, weights: Array, _draws: None) -> Outcome:
        relevance = creators @ users.T
        appeal = jnp.exp(relevance / config.temperature)
        pool = appeal.sum(0)
        share = appeal / pool
        pay, slope = share @ weights, (share * (1 - share) * weights) @ users
        along = slope - creators * (slope * creators).sum(1, keepdims=True)
        trials = _unit(creators[:, None] + _unit(along)[:, None] * lengths)
        tried = jnp.exp(trials @ users.T / config.temperature)
        payoffs = (tried / (tried + (pool - appeal)[:, None])) @ weights
        moved, _ = jax.vmap(_best)(creators, pay, trials, payoffs)
        return Outcome(moved, memory, (share * relevance).sum(0), pay)

    return epoch, None


def _onto_solid_simplex(points: Array) -> Array:
    # Comparing all pairs of five coordinates is quicker than XLA's sort.
    larger = points[..., None, :] >= points[..., None]
    lowered = ((larger * points[..., None, :]).sum(-1) - 1) / larger.sum(-1)
    return jnp.maximum(points - jnp.maximum(lowered.max(-1, keepdims=True), 0), 0)


def engagement(simulator: Simulator) -> tuple[Game, Any]:
    config, users = simulator.config, jnp.float32(simulator.users)

    def score(points: Array) -> tuple[Array, Array]:
        relevance = points @ users.T
        return relevance, jnp.exp(relevance / config.temperature)

    def epoch(creators: Array, memory: None, weights: Array, draws: tuple) -> Outcome:
        (points, steps), (relevance, appeal) = draws, score(creators)
        earned, menu = relevance * appeal / appeal.sum(0), score(points)

        def turn(pool: Array, own: tuple) -> tuple[Array, Array]:
            here, own_relevance, own_appeal, own_steps = own
            rivals = pool - own_appeal

            def payoffs(relevance: Array, appeal: Array) -> Array:
                return (relevance * appeal / (rivals + appeal)) @ weights

            here, held = _best(here, payoffs(own_relevance, own_appeal), points, payoffs(*menu))
            for candidates in own_steps:
                trials = _onto_solid_simplex(here + candidates)
                here, held = _best(here, held, trials, payoffs(*score(trials)))
            return rivals + score(here)[1], here

        _, moved = jax.lax.scan(turn, appeal.sum(0), (creators, relevance, appeal, steps))
        return Outcome(moved, memory, earned.sum(0), earned @ weights)

    return epoch, None


def _soft_maximum(earned: Array, gap: Array) -> tuple[Array, Array]:
    spread = jnp.maximum(gap / np.log(earned.shape[1]), 1e-30)
    best = earned.max(1, keepdims=True)
    odds = jnp.exp((earned - best) / spread)
    mean = odds.mean(1, keepdims=True)
    return odds / (mean * odds.shape[1]), best + spread * jnp.log(mean)


def _hedge(memory: tuple, payoffs: Array, chance: Array) -> tuple[Array, tuple]:
    """AdaHedge: return each creator's choice from the menu, and its new memory."""
    earned, gap = memory
    strategy, before = _soft_maximum(earned, gap)
    earned += payoffs
    expected = (strategy * payoffs).sum(1, keepdims=True)
    gap += jnp.maximum(_soft_maximum(earned, gap)[1] - before - expected, 0)
    cumulative = _soft_maximum(earned, gap)[0].cumsum(1)
    return (cumulative[:, :-1] < chance).sum(1), (earned, gap)


def _no_regrets(simulator: Simulator) -> tuple[Array, tuple]:
    """Return the menu, and a blank memory of it."""
    menu, count = jnp.float32(simulator.space.members()), simulator.config.n_creators
    return menu, (jnp.zeros((count, len(menu))), jnp.zeros((count, 1)))


def supply_side(simulator: Simulator) -> tuple[Game, Any]:
    users, (menu, blank) = jnp.float32(simulator.users), _no_regrets(simulator)
    offered, costs = (menu[:, None] * users).sum(-1), jnp.square(menu).sum(1)

    def epoch(creators: Array, memory: tuple, weights: Array, chance: Array) -> Outcome:
        relevance = (creators[:, None] * users).sum(-1)
        rival = relevance[::-1]
        pay = ((jnp.sign(relevance - rival) + 1) / 2) @ weights
        payoffs = ((jnp.sign(offered - rival[:, None]) + 1) / 2) @ weights - costs
        chosen, memory = _hedge(memory, payoffs, chance)
        return Outcome(menu[chosen], memory, relevance.max(0), pay)

    return epoch, blank


def top_k_choice(simulator: Simulator) -> tuple[Game, Any]:
    config, users = simulator.config, jnp.float32(simulator.users)
    (menu, blank), places = _no_regrets(simulator), config.top_k
    offered = menu @ users.T
    earlier = np.tri(config.n_creators, k=-1, dtype=bool)[:, :, None]

    def epoch(creators: Array, memory: tuple, weights: Array, chance: Array) -> Outcome:
        scores = creators @ users.T
        # Ranks by comparison, which for ten creators is quicker than XLA's sort.
        rank = ((scores > scores[:, None]) | (scores == scores[:, None]) & earlier).sum(1)
        odds = jnp.exp(scores / config.temperature)
        listed = [(odds * (rank == k)).sum(0) for k in range(places + 1)]
        rivals = [jnp.where(rank <= k, listed[k + 1], listed[k]) for k in range(places)]
        others, last = sum(rivals[:-1])[:, None], rivals[-1][:, None]
        above = (scores > offered[:, None]).sum(1) - (scores[:, None] > offered)
        tied = (scores == offered[:, None]).sum(1) - (scores[:, None] == offered)
        own = jnp.exp(offered / config.temperature)
        pool = others + jnp.maximum(own, last)
        share = jnp.clip((places - above) / (tied + 1), 0, 1) * own / pool
        payoffs = (share * config.temperature * jnp.log(pool)) @ weights
        chosen, memory = _hedge(memory, payoffs, chance)
        pay = (payoffs * (creators @ menu.T)).sum(1)  # The menu is the axes.
        return Outcome(menu[chosen], memory, config.temperature * jnp.log(sum(listed[:-1])), pay)

    return epoch, blank


def viability(simulator: Simulator) -> tuple[Game, Any]:
    config, users = simulator.config, jnp.float32(simulator.users)
    rule, norms = config.creator_exit, jnp.square(users).sum(1)

    def epoch(creators: Array, streak: Array, weights: Array, _draws: None) -> Outcome:
        present = streak < rule.patience
        squared = jnp.square(creators).sum(1)[:, None] + norms - 2 * creators @ users.T
        relevance = jnp.maximum(1 - jnp.sqrt(jnp.maximum(squared, 0)) / config.radius, 0)
        listed = jnp.where(present[:, None], relevance, -1)
        utility = listed.max(0)
        share = (listed == utility) / (listed == utility).sum(0)
        short = (share.sum(1) < rule.audience_below) | ~present
        return Outcome(creators, (streak + 1) * short, utility, share @ (utility * weights))

    return epoch, jnp.zeros(config.n_creators, int)


GAMES = {
    game.__name__: game for game in (exposure, engagement, supply_side, top_k_choice, viability)
}

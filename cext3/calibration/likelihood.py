"""The likelihood of a log's user-creator pairs, and its gradient.

Only whether a pair occurs counts. Repeats come in bursts, and some logs allow none. A pair with
the rate r occurs with probability 1 - exp(-r), whether users choose with replacement or without.

The gradient sets each pair that occurs against a few that do not, drawn afresh, as a case-control
study does; where creators are few, against all. So its cost follows the number of pairs in the
log, and not users times creators.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from cext3.calibration.posterior import Posterior, Singles
from cext3.game.kernels.workers import MOST_THREADS, available_threads, in_parts
from cext3.jit import jit

_CONTROLS_PER_PAIR, _FEWEST_CONTROLS = 4, 16
_LOTS_PER_CREATOR = 8
_LOWEST_LOG_RATE, _HIGHEST_RATE = np.float32(-30), np.float32(20)
_NEWTON_STEPS, _SETTLED = 6, 0.001
_SOFTENING = np.float32(0.01)
"""Added to a squared distance, whose root has no slope at zero."""
_CELLS_AT_ONCE, _PAIRS_PER_TWO_PARTS = 1_000_000, 30_000


class Slopes(NamedTuple):
    """The gradient of the negative log-likelihood."""

    users: Singles
    creators: Singles
    appeal: Singles


class Pairs:
    """The pairs (m, n) that a model learns from, which are a random `share` of the log's."""

    def __init__(self, matrix: csr_array, share: float = 1.0) -> None:
        self.matrix, self.share = matrix, share
        self.of_user = np.diff(matrix.indptr)
        self.of_creator = np.bincount(matrix.indices, minlength=matrix.shape[1])
        # Controls are drawn as lots, of which a popular creator holds more.
        weights = (self.of_creator + 1.0) ** 0.75
        lots = np.ceil(_LOTS_PER_CREATOR * weights / weights.mean()).astype(np.intp)
        self._lots = np.repeat(np.arange(len(lots), dtype=np.int32), lots)
        self._chance = (lots / lots.sum()).astype(np.float32)
        self._starts = matrix.indptr.astype(np.int64)
        self._partners = matrix.indices.astype(np.int32, copy=False)
        # Each part has sums of its own, so results do not depend on the number of threads.
        parts = min(2 * (matrix.nnz // _PAIRS_PER_TWO_PARTS), MOST_THREADS) or 1
        ends = np.searchsorted(self._starts, np.linspace(0, matrix.nnz, parts + 1))
        self._parts = [slice(first, last) for first, last in pairwise(ends)]

    def slopes(
        self, model: Posterior, users: Singles, creators: Singles, rng: np.random.Generator
    ) -> Slopes:
        """Return an unbiased gradient at these positions, as the affinity compares them.

        The model's activities are set to what fits best there, so that only users' choices count,
        and not how many they make.
        """
        count, by_user = len(self._parts), np.zeros_like(users)
        by_creator, by_appeal = (
            np.zeros((count, *x.shape), x.dtype) for x in (creators, model.appeal)
        )
        states = rng.integers(2**62, size=count, dtype=np.uint64)

        def work(first: int, last: int) -> None:
            for k, part in enumerate(self._parts[first:last], first):
                _add_slopes(
                    *(self._starts[part.start : part.stop + 1], self._partners),
                    *(self._lots, self._chance, states[k]),
                    *(np.float32(self.share), model.kind == "distance"),
                    *(users[part], creators, model.activity[part], model.appeal),
                    *(by_user[part], by_creator[k], by_appeal[k]),
                )

        in_parts(work, count, available_threads())
        return Slopes(by_user, by_creator.sum(axis=0), by_appeal.sum(axis=0))

    def log_chances(self, model: Posterior, held_out: csr_array) -> np.ndarray:
        """Return each held-out pair's log probability among the creators new to its user."""
        rows, chances = max(_CELLS_AT_ONCE // self.matrix.shape[1], 1), []
        counts = (self.of_user[: held_out.shape[0], None] + 0.5) / self.share
        for start in range(0, held_out.shape[0], rows):
            users = slice(start, min(start + rows, held_out.shape[0]))
            occurs = _chances_to_occur(model.expected_log_rates(users), counts[users])
            weights = occurs / (1 - self.share * occurs)
            weights[self.matrix[users].nonzero()] = 0
            user, creator = held_out[users].nonzero()
            chances.append(np.log(weights[user, creator] / weights.sum(axis=1)[user]))
        return np.concatenate(chances)


def _chances_to_occur(log_rates: Singles, counts: np.ndarray) -> Singles:
    """Return (users, n) chances, at the activities under which they add up to about `counts`."""
    rates = np.exp(np.maximum(log_rates - log_rates.max(axis=1, keepdims=True), _LOWEST_LOG_RATE))
    rates *= counts / rates.sum(axis=1, keepdims=True)
    for _ in range(2):
        rates *= counts / -np.expm1(-rates).sum(axis=1, keepdims=True)
    return -np.expm1(-rates)


@jit
def _add_slopes(
    starts: np.ndarray,
    partners: np.ndarray,
    lots: np.ndarray,
    chance: Singles,
    state: np.uint64,
    share: np.float32,
    by_distance: bool,
    users: Singles,
    creators: Singles,
    activity: Singles,
    appeal: Singles,
    by_user: Singles,
    by_creator: Singles,
    by_appeal: Singles,
) -> None:
    room = 2 * len(creators)
    chosen, last_met_by = np.empty(room, np.int32), np.full(len(creators), -1, np.int32)
    affinity, rate, expected, slope = np.empty((4, room), np.float32)
    for user in range(len(users)):
        count = cases = starts[user + 1] - starts[user]
        if not cases:
            continue
        chosen[:cases] = partners[starts[user] : starts[user + 1]]
        for k in range(cases):
            last_met_by[chosen[k]] = user
        controls = _FEWEST_CONTROLS + _CONTROLS_PER_PAIR * cases
        takes_all = 2 * controls >= len(creators)
        for creator in range(len(creators) if takes_all else controls):
            # Knuth's linear congruential generator; a call to NumPy's costs as much as a pair.
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            lot = (state >> np.uint64(32)) * np.uint64(len(lots)) >> np.uint64(32)
            chosen[count] = creator if takes_all else lots[lot]
            count += last_met_by[chosen[count]] != user

        here, pulled = users[user], by_user[user]
        for k in range(count):
            there, total = creators[chosen[k]], np.float32(0)
            if by_distance:
                for axis in range(len(here)):
                    total += (here[axis] - there[axis]) ** 2
                total = -np.sqrt(total + _SOFTENING)
            else:
                for axis in range(len(here)):
                    total += here[axis] * there[axis]
            affinity[k], expected[k] = total, 1 if takes_all else controls * chance[chosen[k]]
            log_rate = activity[user] + appeal[chosen[k]] + total
            rate[k] = np.exp(min(max(log_rate, _LOWEST_LOG_RATE), -_LOWEST_LOG_RATE))
        activity[user] += _settle(rate[:count], expected, cases, share, slope)

        for k in range(count):
            there, pushed = creators[chosen[k]], by_creator[chosen[k]]
            by_appeal[chosen[k]] += slope[k]
            if by_distance:
                force = slope[k] / affinity[k]
                for axis in range(len(here)):
                    pull = force * (here[axis] - there[axis])
                    pulled[axis] += pull
                    pushed[axis] -= pull
            else:
                force = slope[k]
                for axis in range(len(here)):
                    pulled[axis] += force * there[axis]
                    pushed[axis] += force * here[axis]


@jit
def _settle(
    rates: Singles, expected: Singles, cases: int, share: np.float32, slopes: Singles
) -> float:
    """Return the change in one user's activity that fits best, and set `slopes` by each log rate.

    The first `cases` occurred. `expected` is how often each creator is drawn as a control.
    """
    one, half, sixth, change = np.float32(1), np.float32(1 / 2), np.float32(1 / 6), 0.0
    for attempt in range(_NEWTON_STEPS + 1):
        factor, total, information = np.float32(np.exp(change)), np.float32(0), np.float32(0)
        for k in range(len(rates)):
            rate = min(factor * rates[k], _HIGHEST_RATE)
            # exp(rate) - 1 and its slope by a series, which takes vector instructions.
            odds = rate * (one + rate * (half + rate * (sixth + rate * sixth * half * half)))
            growth = one + rate * (one + rate * (half + rate * sixth))
            held_back = one + (one - share) * odds
            steepness = rate * growth / (odds * held_back)
            belief = share * odds / (share * odds + expected[k] * held_back)
            slopes[k] = (belief - np.float32(k < cases)) * steepness
            total += slopes[k]
            information += belief * (one - belief) * steepness * steepness
        step = total / (information + 1e-3)
        if attempt == _NEWTON_STEPS or abs(total * step) < _SETTLED:
            break
        change -= min(max(float(step), -1.5), 1.5)
    return change

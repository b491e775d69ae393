"""A first-order model of where group weights would send creators."""

import numpy as np

from cext3.game.epoch import Epoch
from cext3.game.geometry import lengths
from cext3.game.market import Market
from cext3.game.pay import CONTRIBUTION, PAYOFFS, PayRule
from cext3.game.simulator import Simulator


class ResponseModel:
    """Pay is linear in the weights, so one gradient for each group covers all weight vectors."""

    pulls: np.ndarray
    """(L, d, n): a creator's gain in pay from a step, for each unit of a group's weight."""
    mean_pay: np.ndarray
    """(L,): likewise what creators are paid."""
    uphill: np.ndarray
    """(d, n): the gradient of welfare, with lengths that sum to 1."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self._members = [
            np.flatnonzero(simulator.labels == g) for g in range(simulator.config.n_groups)
        ]
        self._users: np.ndarray | None = None

    def look_at(self, epoch: Epoch, importance: np.ndarray | None = None) -> None:
        """Take the users of a past epoch, and creators as they now stand.

        `importance` (m,) says how much each user counts in welfare, if not its mass.
        """
        simulator, config = self._simulator, self._simulator.config
        if epoch.users is not self._users:
            self._users = epoch.users
            self._packed = [simulator.pack_users(epoch.users[group]) for group in self._members]
        creators, rule = simulator.creators, PAYOFFS(config.payoff).rule()

        def slope(market: Market, rule: PayRule, mass: np.ndarray) -> np.ndarray:
            gradient = market.gradient(rule, mass, config.temperature)
            return simulator.space.along(creators, gradient) * simulator.present[:, None]

        pulls, pay = [], []
        for users, members in zip(self._packed, self._members, strict=True):
            market, mass = simulator.market(users), epoch.user_mass[members]
            pulls.append(slope(market, rule, mass).T)
            pay.append(mass.sum() if config.payoff == "exposure" else abs(market.utility @ mass))
        self.pulls = np.array(pulls, np.float32) * config.step_size
        self.mean_pay = np.array(pay, np.float32) / len(creators)
        counted = epoch.user_mass if importance is None else importance
        uphill = slope(simulator.market(epoch.market.users), CONTRIBUTION, counted)
        self.uphill = (uphill.T / max(lengths(uphill).sum(), 1e-300)).astype(np.float32)
        self._progress = (self.pulls * self.uphill).sum(axis=1)  # (L, n)

    def predict(self, weights: np.ndarray, inertia: float) -> tuple[np.ndarray, np.ndarray]:
        """For (k, L) weights, return how far creators move up the welfare gradient, and in all.

        Both are 1 if every creator moves at full speed straight uphill.
        """
        weights = weights.astype(np.float32)
        pull = np.tensordot(weights, self.pulls, 1)  # (k, d, n)
        squared = np.einsum("kdn,kdn->kn", pull, pull)
        resistance = np.square(inertia * weights @ self.mean_pay)[:, None] + 1e-30
        slowing = 1 / np.sqrt(squared + resistance)
        uphill = (weights @ self._progress * slowing).sum(axis=1)
        return uphill, (np.sqrt(squared) * slowing).mean(axis=1)

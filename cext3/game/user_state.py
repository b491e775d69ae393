"""The users of one episode as they change between epochs, and the creators they attract."""

import numpy as np

from cext3.game.config import GameConfig
from cext3.game.content_space import CONTENT_SPACES
from cext3.game.epoch import Epoch
from cext3.game.kernels.arrays import visit
from cext3.game.kernels.compilation import compiled
from cext3.game.participation import USER_EXITS, Attendance
from cext3.game.population import Array, Indices, Population, draw_centres, draw_memberships


class UserState:
    """Users (m, d) in `groups` (m,) around `centres` (L, d), each standing for `mass` people."""

    def __init__(
        self, config: GameConfig, population: Population | None, rng: np.random.Generator
    ) -> None:
        self._config, self._rng = config, rng
        self._given = population is not None
        if population is None:
            self.centres = draw_centres(config, rng)
            self.groups: Indices = np.repeat(np.arange(config.n_groups), config.group_sizes)
            self._offsets = rng.normal(0, config.cluster_std, (config.n_users, config.dim))
        else:
            population.check(config)
            self.centres = population.centres()
            self.groups = np.asarray(population.groups, np.intp)
            self._offsets = np.ascontiguousarray(population.users - self.centres[self.groups])
        mass = None if population is None else population.mass
        self.mass: Array = (
            np.ones(len(self.groups)) if mass is None else mass / mass.mean(dtype=float)
        )
        partners = min(config.partner_groups, config.n_groups - 1) if config.partner_mix else 0
        self._memberships = draw_memberships(self.groups, partners, rng) if partners else None
        self._space = CONTENT_SPACES(config.user_space)
        self._place()
        rule = USER_EXITS(config.user_exit) if config.user_exit else None
        self.attendance = Attendance(len(self.groups), rule)
        self.present_mass = self.mass
        """(m,): `mass`, and zero for users who have left."""

    def advance(self, ended: Epoch) -> bool:
        """Move on one epoch, and say whether any user moved."""
        if self._config.user_exit:
            self.attendance.review(ended)
            self.present_mass = self.mass * self.attendance.present
        if self._config.drift:
            self.centres = self._rng.normal(self.centres, self._config.drift)
        elif self._memberships is None:
            return False
        self._place()
        return True

    def _place(self) -> None:
        self.users = self._space.project(self._queries())
        self.users.flags.writeable = False  # Epochs, behaviours and controllers all share it.

    def _queries(self) -> Array:
        if self._memberships is None:
            return self.centres[self.groups] + self._offsets
        if self._given:
            users = self._offsets.copy()
        else:
            users = self._rng.standard_normal(self._offsets.shape)
            users *= self._config.cluster_std
        chance = self._rng.random(len(users))
        compiled(visit)(self.centres, self._memberships, self._config.partner_mix, chance, users)
        return users

    def newcomers(self, count: int, rng: np.random.Generator) -> Array:
        """Return starting positions for creators, (count, d)."""
        config = self._config
        if config.creator_init == "near_largest_cluster":
            largest = np.bincount(self.groups, self.mass).argmax()
            return rng.normal(self.centres[largest], config.creator_init_std, (count, config.dim))
        # Each takes the group of one user and the offset of another, so none starts on a user.
        models = rng.choice(len(self.groups), (2, count), p=self.mass / self.mass.sum())
        return self.centres[self.groups[models[0]]] + self._offsets[models[1]]

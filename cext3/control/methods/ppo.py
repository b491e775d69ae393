"""PPO as a platform's controller (6.4)."""

from cext3.control.learned import NetworkMethod
from cext3.control.learners.ppo_settings import PPOSettings
from cext3.control.method import Fit, Training


class PPO(PPOSettings, NetworkMethod):
    """Group weights on pay, from a policy trained by proximal policy optimisation (PPO)."""

    def fit(self, training: Training) -> Fit:
        from cext3.control.learners.ppo import train

        return self._fit_with(train, training)

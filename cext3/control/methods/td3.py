"""TD3 as a platform's controller (6.6)."""

from cext3.control.learned import NetworkMethod
from cext3.control.learners.td3_settings import TD3Settings
from cext3.control.method import Fit, Training


class TD3(TD3Settings, NetworkMethod):
    """Group weights on pay, from a policy trained by twin delayed policy gradient (TD3)."""

    def fit(self, training: Training) -> Fit:
        from cext3.control.learners.td3 import train

        return self._fit_with(train, training)

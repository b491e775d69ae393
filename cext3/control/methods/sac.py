"""SAC as a platform's controller (6.5)."""

from cext3.control.learned import NetworkMethod
from cext3.control.learners.sac_settings import SACSettings
from cext3.control.method import Fit, Training


class SAC(SACSettings, NetworkMethod):
    """Group weights on pay, from a policy trained by soft actor-critic (SAC)."""

    def fit(self, training: Training) -> Fit:
        from cext3.control.learners.sac import train

        return self._fit_with(train, training)

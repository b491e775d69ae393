"""Group weights from one small network that all groups share."""

from typing import ClassVar

from cext3.control.actions import Action
from cext3.control.interface import Observation
from cext3.control.learned import Network, NetworkMethod
from cext3.control.learners.paired_ppo_settings import PairedPPOSettings
from cext3.control.method import Fit, Training


class ObservationByGroup(Observation):
    by_group: bool = True
    """Give the policy a row of features for each group, made from the vector and groups' sizes."""


class Groupwise(PairedPPOSettings, NetworkMethod):
    """Group weights on pay, from one small trained policy that all groups share.

    It sets the log-weights directly. A model of creators starts it, and paired PPO trains it.
    """

    observes: ClassVar[str] = "group utilities, centres and sizes"

    observation: ObservationByGroup = ObservationByGroup()
    """The parts of the observation."""
    action: Action = "absolute"
    """The log-weights themselves, or any of the paper's actions."""
    network: Network = "shared"
    """One network `shared` by all groups, or a `perceptron` on the whole observation."""

    def uses_module(self) -> bool:
        return True

    def fit(self, training: Training) -> Fit:
        from cext3.control.groupwise_training import train

        return self._as_fit(train(self, training, self._validator(training)))

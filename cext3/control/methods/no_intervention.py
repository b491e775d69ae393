"""The passive platform."""

from typing import ClassVar

from cext3.control.method import Lever, Method


class NoIntervention(Method):
    """Every weight stays at 1."""

    observes: ClassVar[str] = "nothing"
    changes: ClassVar[str] = "nothing"
    lever: ClassVar[Lever] = "none"

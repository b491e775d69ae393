"""The passive platform."""

from typing import ClassVar

from cext3.control.method import Lever, Method


class NoIntervention(Method):
    """The platform does nothing: every user counts alike in creators' pay."""

    observes: ClassVar[str] = "nothing"
    changes: ClassVar[str] = "nothing"
    lever: ClassVar[Lever] = "none"

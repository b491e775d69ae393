"""The settings of `cext3 compare`, and the methods that they call for."""

from typing import Annotated, Literal, NamedTuple

from pydantic import BeforeValidator, Field, field_validator

from cext3.control.levers import PLATFORM_LEVERS
from cext3.control.method import Method
from cext3.control.methods import METHODS
from cext3.control.methods.no_intervention import NoIntervention
from cext3.errors import InputError
from cext3.loading import load_class, unknown
from cext3.readers import limits
from cext3.readers.options import comma_separated
from cext3.readers.user_options import PlatformOptions

BASELINE = "no_intervention"
TRUNCATION_ALONE = "top_k_only"

Names = Annotated[tuple[str, ...], BeforeValidator(comma_separated)]


class CompareOptions(PlatformOptions):
    levers: Names = Field(PLATFORM_LEVERS[:3], min_length=1)
    """What the platform may change. The default is what changes creators' incentives alone."""
    methods: Names = ()
    """The methods to run; left out, all that need no training and use one of `levers`."""
    seeds: int = Field(5, ge=2, le=1_000)
    sample: int = Field(2_000, ge=0)
    """Most users in one episode; 0 plays with all."""
    n_creators: int | None = Field(None, ge=1, le=limits.CREATORS.most)
    epochs: int | None = Field(None, ge=1, le=100_000)
    creator_init: Literal["near_largest_cluster", "user_mixture"] | None = None
    """Where creators start, if not where they are today."""
    leave_below: float = Field(0.5, gt=0, lt=1)
    """The share of its income at the start below which a creator would leave."""
    reruns: bool = True

    @field_validator("levers")
    @classmethod
    def _known_levers(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        levers = [name.replace("-", "_") for name in names]
        for lever in levers:
            if lever not in (*PLATFORM_LEVERS, "all"):
                raise unknown("lever", lever, (*PLATFORM_LEVERS, "all"))
        return tuple(lever for lever in PLATFORM_LEVERS if lever in levers or "all" in levers)


class Entrant(NamedTuple):
    name: str
    method: Method
    lever: str
    changes: str
    allowed: bool
    """Whether it may be recommended."""


def entrants_of(comparison: CompareOptions) -> list[Entrant]:
    """Return the methods to run, the baseline first."""
    entrants = []

    def enter(name: str, method: Method, lever: str, changes: str) -> None:
        entrants.append(Entrant(name, method, lever, changes, lever in comparison.levers))

    for name in dict.fromkeys((BASELINE, *(comparison.methods or METHODS))):
        kind = load_class("method", name, METHODS, Method)
        if kind.is_trained():
            if comparison.methods:
                raise InputError(f"{name} needs training; name your file in a study to run it.")
        elif comparison.methods or name == BASELINE or kind.lever in comparison.levers:
            enter(name, kind(), kind.lever, kind.changes)
    # Truncating the match helps by itself, and would otherwise be credited to reweighting.
    if top_k := next((e.method.top_k for e in entrants if e.lever == "matching"), None):
        enter(TRUNCATION_ALONE, NoIntervention(top_k=top_k), "matching", f"top-{top_k} matching")
    if not any(entrant.allowed for entrant in entrants):
        raise InputError(
            f"None of --methods uses one of --levers ({', '.join(comparison.levers)}), so nothing "
            "could be recommended."
        )
    return entrants

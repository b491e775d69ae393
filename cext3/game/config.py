"""Settings of the creator game."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from cext3.game.content_space import CONTENT_SPACES, ContentSpace
from cext3.game.costs import COSTS, Costs
from cext3.game.creators.behaviour import Behaviour
from cext3.game.creators.catalogue import BEHAVIOURS
from cext3.game.matching.choice import CHOICES, Choice
from cext3.game.measures import MEASURES, Measure
from cext3.game.participation import CREATOR_EXITS, ENTRIES, USER_EXITS, Entry, Exit
from cext3.game.parts import Part
from cext3.game.pay import PAYOFFS, Payoff
from cext3.game.payout import PAYOUTS, Payout
from cext3.game.relevance import RELEVANCES, Relevance
from cext3.settings import Settings

MAX_USERS = 5_000_000
MAX_COORDINATES = 200_000_000

Spread = Annotated[float, Field(ge=0, le=1e6)]
Share = Annotated[float, Field(ge=0, le=1)]
# Told apart by type, so that a mistake gets one message and not one for each form.
Centres = Annotated[
    Annotated[Literal["sphere", "ring", "circle", "orthogonal"], Tag("name")]
    | Annotated[tuple[tuple[float, ...], ...], Tag("points")],
    Discriminator(lambda value: "name" if isinstance(value, str) else "points"),
]


def _one_or_many(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def measures_by_name(measures: Any) -> Any:
    """Let a list of measures, or a name without a `base`, stand for measures of that name."""
    if isinstance(measures, list | tuple) and all(isinstance(name, str) for name in measures):
        return {name.rpartition(":")[2]: name for name in measures}
    if not isinstance(measures, Mapping):
        return measures
    given: dict[str, Any] = {
        name: {} if value is None else value for name, value in measures.items()
    }
    return {
        name: {"base": name, **value} if isinstance(value, Mapping) else value
        for name, value in given.items()
    }


Stage = Annotated[Payout | str, PAYOUTS]
Payouts = Annotated[tuple[Stage, ...], BeforeValidator(_one_or_many, list[Stage] | Stage | None)]
MeasureName = Annotated[str, Field(pattern=r"^[A-Za-z]\w{0,63}$")]
NamedMeasure = Annotated[Measure | str, MEASURES]
MEASURES_BY_NAME = BeforeValidator(
    measures_by_name, dict[str, NamedMeasure | None] | list[NamedMeasure]
)
Measures = Annotated[dict[MeasureName, NamedMeasure], MEASURES_BY_NAME]


class GameConfig(Settings):
    """A creator game. Defaults are the paper's Table 2, and every setting combines with the rest.

    A setting that is a part takes a built-in name, `module:Class`, or a mapping of such a `base`
    and the part's own settings.
    """

    group_sizes: tuple[Annotated[int, Field(ge=1)], ...] = Field(
        default=(1000, 500, 200, 100, 100, 50, 20, 10, 10, 10), min_length=1, max_length=1000
    )
    """Users in each group (c)."""
    n_creators: int = Field(default=200, ge=1, le=100_000)
    """Creators (n)."""
    dim: int = Field(default=5, ge=1, le=4096)
    """Dimensions of the content space (d)."""
    centres: Centres = "sphere"
    """Group centres: listed, or evenly spaced on the unit circle (`ring`), or drawn for each
    episode on the unit `sphere`, on the unit `circle` or as an `orthogonal` set."""
    cluster_std: Spread = 0.5
    """Spread of users around their centre."""
    partner_groups: int = Field(default=0, ge=0)
    """Other groups that each user also visits (Eq. 7), up to all of them."""
    partner_mix: Share = 0.6
    """Chance that a user's query comes from a partner group (xi)."""
    drift: Spread = 0.0
    """Spread of each centre's random step per epoch (rho). Users move with their centre."""
    user_space: Annotated[ContentSpace | str, CONTENT_SPACES] = "free"
    """A space into which users are projected, such as `non_negative`."""
    user_exit: Annotated[Exit | str, USER_EXITS] | None = None
    """When badly served users leave. Left out, they never do."""

    relevance: Annotated[Relevance | str, RELEVANCES] = "distance"
    """How relevant content is to a user."""
    content_space: Annotated[ContentSpace | str, CONTENT_SPACES] = "free"
    """Where content may lie."""
    quality_std: Spread = 0.0
    """Spread of creators' quality, which adds to a creator's relevance for every user."""
    radius: float = Field(default=3.0, ge=1e-6, le=1e9)
    """Distance at which the relevance `distance` reaches zero (r, Eq. 2)."""
    temperature: float = Field(default=0.1, ge=1e-3, le=1e3)
    """Softmax temperature of matching (beta, Eq. 3)."""
    top_k: int = Field(default=0, ge=0)
    """Match each user among only this many most relevant creators; 0 means all."""
    choice: Annotated[Choice | str, CHOICES] = "softmax"
    """How a user chooses among those creators."""
    matches: Literal["expected", "sampled"] = "expected"
    """A user's utility: expected relevance, or that of one sampled match."""

    creator_init: Literal["near_largest_cluster", "user_mixture"] = "near_largest_cluster"
    """Where creators start: near the largest group's centre, or spread as users are."""
    creator_init_std: Spread = 0.3
    """Spread of creators around the largest group's centre."""
    payoff: Annotated[Payoff | str, PAYOFFS] = "engagement"
    """What one user earns a creator, unless the method has a pay rule."""
    payout: Payouts = ()
    """Stages, in order, that turn creators' totals into pay: a fixed budget, for example."""
    costs: Annotated[Costs | str, COSTS] | None = None
    """Creators' costs of production and of moving."""
    behaviour: Annotated[Behaviour | str, BEHAVIOURS] = "better_response"
    """How creators respond to pay."""
    step_size: Spread = 0.2
    """Length of a creator's trial step."""
    lbr_rounds: int = Field(default=5, ge=0, le=1000)
    """Rounds of local better response in an epoch."""
    lbr_candidates: int = Field(default=1, ge=1, le=1000)
    """Steps tried in a round, of which the best is kept if it pays more."""
    updates: Literal["parallel", "sequential"] = "parallel"
    """Whether a creator faces rivals as the epoch began, or after their moves."""
    move_noise: Spread = 0.0
    """Spread of the noise added to each creator's position after it moves (Eq. 6)."""
    payoff_noise: Spread = 0.0
    """Spread of the error in each payoff that a creator sees, as a share of its current pay."""
    turnover: Share = 0.0
    """Expected share of creators replaced each epoch. The lowest paid leave."""
    creator_exit: Annotated[Exit | str, CREATOR_EXITS] | None = None
    """When creators leave. Left out, they never do."""
    creator_entry: Annotated[Entry | str, ENTRIES] | None = None
    """When absent creators enter. Left out, they never do."""

    utility_noise: Spread = 0.0
    """Spread of the platform's error in measuring one user's utility."""
    score_noise: float = Field(default=0.0, ge=0, le=10)
    """Spread of the lasting error in the platform's scores, on which a method's pay rule rests."""
    misclassification: Share = 0.0
    """Share of users whose group labels, as the platform holds them, are shuffled."""

    epochs: int = Field(default=200, ge=1, le=100_000)
    """Length of an episode (T)."""
    alpha_start: float = Field(default=0.5, ge=0, le=100)
    """UIR's step size in the first half of an episode."""
    alpha_end: float = Field(default=0.1, ge=0, le=100)
    """UIR's step size in the second half."""
    weight_min: float = Field(default=0.2, gt=0, le=1)
    """Lowest group weight (Eq. 9)."""
    weight_max: float = Field(default=5.0, ge=1, le=1e6)
    """Highest group weight (Eq. 9)."""

    measures: Measures = Field(default_factory=dict)
    """Name -> what is measured in test episodes, besides welfare."""

    def __hash__(self) -> int:
        return hash(self.model_dump_json())

    @property
    def n_groups(self) -> int:
        """Groups of users (L)."""
        return len(self.group_sizes)

    @property
    def n_users(self) -> int:
        """Users in all groups (m)."""
        return sum(self.group_sizes)

    @property
    def relevance_is_unlimited(self) -> bool:
        """Whether content can gain relevance without end, by growing."""
        return not (
            RELEVANCES(self.relevance).bounded or CONTENT_SPACES(self.content_space).bounded
        )

    @property
    def why_no_placement_is_best(self) -> str | None:
        if not self.relevance_is_unlimited:
            return None
        return (
            "longer content is always more relevant here, so no placement is best; "
            "bound the content_space"
        )

    def parts(self) -> Iterator[tuple[str, Part]]:
        """Yield each part of the game with the setting that names it."""
        for setting, catalogue in CATALOGUES.items():
            if (value := getattr(self, setting)) is not None:
                yield setting, catalogue(value)
        yield from (("payout", PAYOUTS(stage)) for stage in self.payout)
        yield from ((f"measures.{name}", MEASURES(kind)) for name, kind in self.measures.items())

    def replace(self, **changes: Any) -> Self:
        """Return a checked copy with some settings changed."""
        return self.model_validate(dict(self) | changes)

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if self.n_users > MAX_USERS or self.n_users * self.dim > MAX_COORDINATES:
            raise ValueError(
                f"group_sizes gives {self.n_users:,} users in {self.dim} dimensions; the limits "
                f"are {MAX_USERS:,} users and {MAX_COORDINATES:,} coordinates"
            )
        if self.n_creators * self.lbr_rounds * self.lbr_candidates * self.dim > MAX_COORDINATES:
            raise ValueError(
                f"n_creators x lbr_rounds x lbr_candidates x dim is limited to {MAX_COORDINATES:,}"
            )
        if isinstance(self.centres, str):
            needed = {"ring": 2, "circle": 2, "orthogonal": self.n_groups}.get(self.centres, 1)
            if self.dim < needed:
                raise ValueError(f"centres {self.centres!r} needs dim {needed} or more")
        elif [len(centre) for centre in self.centres] != [self.dim] * self.n_groups:
            raise ValueError(f"centres must list {self.n_groups} points of {self.dim} coordinates")
        return self

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        for setting, part in self.parts():
            if reason := part.objection(self):
                raise ValueError(f"{setting}: {reason}")
        return self


CATALOGUES: dict[str, Any] = {
    "relevance": RELEVANCES,
    "content_space": CONTENT_SPACES,
    "user_space": CONTENT_SPACES,
    "choice": CHOICES,
    "payoff": PAYOFFS,
    "costs": COSTS,
    "behaviour": BEHAVIOURS,
    "creator_exit": CREATOR_EXITS,
    "creator_entry": ENTRIES,
    "user_exit": USER_EXITS,
}

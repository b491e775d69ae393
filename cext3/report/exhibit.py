"""The parts of a report, named so that planning need not import what draws them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from cext3.study.manifest import Manifest

Kind = Literal["table", "figure", "animation"]
ENDINGS = {"table": ("csv", "md", "tex"), "figure": ("png", "pdf"), "animation": ("gif", "pdf")}
LAST_STEP = "claims_and_report"


@dataclass(frozen=True, eq=False)
class Section:
    """A part of the page, on one `grid`, on one `experiment`, or on the study as a whole."""

    name: str
    heading: str
    introduction: str = ""
    grid: str | None = None
    experiment: str | None = None
    findings: str | None = None
    """The function that gives them, from the experiment's cell, or the results and any grid."""
    terms: Mapping[str, str] = field(default_factory=dict)
    sources: Mapping[str, str] = field(default_factory=dict)
    """The publications that it tests or redraws, by what it calls them."""
    place: int = 0
    """Sections come in order of this, and then in the study's order."""


@dataclass(frozen=True, eq=False)
class Exhibit:
    """`builder(results, *arguments)` makes it, or `builder(cell)` if it shows an experiment."""

    section: Section
    step: str
    kind: Kind
    name: str
    builder: str
    title: str = ""
    caption: str = ""
    arguments: tuple[Any, ...] = ()
    obstacle: str | None = None
    """Why this study cannot have it."""

    @property
    def experiment(self) -> str | None:
        return self.section.experiment

    def stem(self, manifest: Manifest) -> str:
        return f"{manifest.results if self.kind == 'table' else manifest.figures}/{self.name}"

    def files(self, manifest: Manifest) -> list[str]:
        endings = () if self.obstacle else ENDINGS[self.kind]
        return [f"{self.stem(manifest)}.{ending}" for ending in endings]

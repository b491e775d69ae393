"""Every table and figure that a manifest gives rise to, in the order of the page.

The workflow imports this as it is parsed, so builders are named here and not imported.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from cext3.errors import InputError
from cext3.loading import load_object
from cext3.report import promotion
from cext3.report.exhibit import Exhibit, Section
from cext3.report.game_catalogue import grid_exhibits
from cext3.report.promotion.wording import section_of
from cext3.study.manifest import Manifest

CATALOGUES = ("cext3.papers.catalogue:exhibits",)
"""Functions that give further exhibits for a manifest."""
_PLAIN = "cext3.report.experiment"
_KINDS: tuple[Literal["table", "figure"], ...] = ("table", "figure")


def _promotion_exhibits(label: str, base: str) -> Iterator[Exhibit]:
    for kind, listing in zip(_KINDS, (promotion.TABLES, promotion.FIGURES), strict=True):
        for short, builder, text in listing.get(base, ()):
            name = f"promotion/{label}" if short in (base, "") else f"promotion/{label}_{short}"
            title, _, caption = text.partition(". ")
            section = section_of(label, base)
            yield Exhibit(section, f"promotion_{label}", kind, name, builder, title, caption)


def _own_exhibits(manifest: Manifest) -> Iterator[Exhibit]:
    """Those that a user's code makes, and plain ones for a user's experiment that makes none."""
    made = {(own.kind, own.experiment): own for own in manifest.own_exhibits}
    for label, experiment in manifest.experiments.items():
        section = Section(f"experiment-{label}", f"Experiment: {label}", experiment=label)
        step, name = f"experiment_{label}", f"{experiment.folder}/{label}"
        for kind in _KINDS if ":" in experiment.base else ():
            if mine := made.get((kind, label)):
                yield Exhibit(section, step, kind, name, mine.builder, obstacle=mine.obstacle)
            else:
                title, caption = "Each variable's mean", "Bars are 95% intervals over trials."
                yield Exhibit(section, step, kind, name, f"{_PLAIN}:{kind}", title, caption)
    section = Section("own", "The study's own tables and figures", place=1)
    for own in manifest.own_exhibits:
        if own.experiment is None:
            step = f"own_{own.name}"
            yield Exhibit(section, step, own.kind, own.name, own.builder, obstacle=own.obstacle)


def exhibits(manifest: Manifest) -> list[Exhibit]:
    found = [exhibit for grid in manifest.grids for exhibit in grid_exhibits(manifest, grid)]
    for catalogue in CATALOGUES:
        found += load_object("catalogue", catalogue, {})(manifest)
    for label, experiment in manifest.experiments.items():
        found += _promotion_exhibits(label, experiment.base)
    found += _own_exhibits(manifest)
    names = Counter([("table", "claims"), *((e.kind, e.name.lower()) for e in found)])
    for (kind, name), count in names.items():
        if count > 1:
            raise InputError(f"two {kind}s would be named {name!r}; rename yours")
    return found

"""The jobs that build a study's report, and the hash of the code that they run."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path

from cext3.report import docstrings
from cext3.report.catalogue import exhibits
from cext3.report.exhibit import LAST_STEP, Exhibit
from cext3.report.game_catalogue import step_of
from cext3.study.fingerprint import Roots, find_code
from cext3.study.manifest import MAIN, Manifest


@dataclass(frozen=True)
class Step:
    """One job. It first writes the summary of `grid`, if it has one, and then its exhibits."""

    name: str
    inputs: list[str]
    outputs: list[str]
    grid: str | None = None

    @property
    def rule(self) -> str:
        return re.sub(r"\W", lambda symbol: f"_{ord(symbol[0]):x}_", self.name)


def _inputs(manifest: Manifest, exhibit: Exhibit) -> list[str]:
    if exhibit.experiment:
        return [manifest.experiments[exhibit.experiment].cell]
    if exhibit.builder.startswith("cext3.report."):
        return [f"{manifest.results}/{MAIN}.nc"]
    summaries = [f"{manifest.results}/{name}.nc" for name in manifest.grids]
    return summaries + [entry.cell for entry in manifest.experiments.values()]


def steps(manifest: Manifest) -> list[Step]:
    """Return the steps in an order in which they can run."""
    found = {}
    for name, grid in manifest.grids.items():
        step = step_of(name, grid)
        cells = list(dict.fromkeys(grid.cells()))
        found[step] = Step(step, cells, [f"{manifest.results}/{name}.nc"], name)
    for exhibit in exhibits(manifest):
        if files := exhibit.files(manifest):
            step = exhibit.step
            found.setdefault(step, Step(step, _inputs(manifest, exhibit), [])).outputs.extend(files)
    late = found.pop(LAST_STEP).outputs if LAST_STEP in found else []
    built = manifest.cells() + [path for step in found.values() for path in step.outputs]
    pages = [f"{manifest.results}/{name}" for name in ("claims.md", "claims.csv", "report.html")]
    outputs = [*pages, docstrings.stored_file(manifest), *late]
    return [*found.values(), Step(LAST_STEP, built, outputs)]


def report_code(manifest: Manifest) -> str:
    """Return a hash of all the code and wording that turn cells into the report."""
    folder = Path(__file__).parent
    parts = (path.relative_to(folder).with_suffix("").parts for path in folder.rglob("*.py"))
    modules = frozenset(".".join(["cext3.report", *names]) for names in parts)
    builders = frozenset(e.builder for e in exhibits(manifest) if not e.obstacle)
    digests = find_code(Roots(modules, builders)).digests
    templates = sorted([*folder.rglob("*.jinja"), *folder.rglob("*.css")])
    texts = [path.read_text(encoding="utf-8") for path in templates]
    hashed = [digests, texts, docstrings.of_plug_ins(manifest)]
    return hashlib.sha256(json.dumps(hashed).encode()).hexdigest()[:20]

"""Build a whole study in this process, without Snakemake."""

import contextlib
from pathlib import Path

import matplotlib as mpl

import cext3.report.style  # noqa: F401 - its settings must outlast the context below
from cext3.loading import modules_beside
from cext3.report.build import build_step
from cext3.report.results import Results
from cext3.report.steps import steps
from cext3.study.cells import compute_cell
from cext3.study.layout import cell_path
from cext3.study.plan import Plan
from cext3.study.schema import read_study


def compute(folder, text):
    """Return the results of a study, with its cells computed and nothing else built."""
    (folder / "study.yaml").write_text(text)
    plan = Plan(read_study(folder / "study.yaml"), folder)

    def ensure(key, seed):
        if source := getattr(plan.recipes[key], "source", None):
            ensure(source, seed)
        if not (path := Path(cell_path(key, seed))).exists():
            compute_cell(plan.recipes[key], seed, path)

    with contextlib.chdir(folder):
        for path in map(Path, plan.manifest.cells()):
            ensure("/".join(path.parts[2:4]), int(path.stem.removeprefix("seed")))
    return Results(plan.manifest, folder)


def build(folder, text):
    results = compute(folder, text)
    # Embedding TrueType takes a fifth of the time, and test_html.py covers it.
    with modules_beside(folder), mpl.rc_context({"pdf.fonttype": 3, "ps.fonttype": 3}):
        for step in steps(results.manifest):
            build_step(step, results)
            assert all((folder / path).stat().st_size for path in step.outputs)
    return results

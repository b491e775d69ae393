"""Build a whole study in this process, without Snakemake."""

import contextlib
from pathlib import Path

from cext3.report.build import build_step
from cext3.report.results import Results
from cext3.report.steps import steps
from cext3.study.cells import compute_cell
from cext3.study.plan import Plan
from cext3.study.schema import read_study


def compute(folder, text):
    """Return the results of a study, with its cells computed and nothing else built."""
    (folder / "study.yaml").write_text(text)
    plan = Plan(read_study(folder / "study.yaml"), folder)
    with contextlib.chdir(folder):
        for path in map(Path, plan.manifest.cells()):
            key, seed = "/".join(path.parts[2:4]), int(path.stem.removeprefix("seed"))
            compute_cell(plan.recipes[key], seed, path)
    return Results(plan.manifest, folder)


def build(folder, text):
    results = compute(folder, text)
    for step in steps(results.manifest):
        build_step(step, results)
        assert all((folder / path).stat().st_size for path in step.outputs)
    return results

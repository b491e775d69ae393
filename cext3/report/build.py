"""Run the steps of a report."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from cext3.atomic import write_text
from cext3.errors import InputError
from cext3.loading import load_object, modules_beside
from cext3.report import docstrings
from cext3.report.catalogue import exhibits
from cext3.report.claim_tables import claims_table
from cext3.report.exhibit import Exhibit
from cext3.report.results import DEMO_NOTE, Results
from cext3.report.steps import Step, report_code, steps
from cext3.report.table import Table
from cext3.study.builds import Builds, read_manifest
from cext3.study.manifest import Manifest
from cext3.study.netcdf import write_netcdf
from cext3.study.summary import summarise

_CLAIMS = "cext3.papers.verdicts:claims"


def _checked(exhibit: Exhibit, made: Any) -> Any:
    """Take what a user's function returns: a DataFrame for a table, or a Matplotlib figure."""
    if exhibit.kind == "table" and isinstance(made, pd.DataFrame):
        tidy = made.reset_index(drop=not any(made.index.names) and made.index.dtype.kind == "i")
        return Table(exhibit.name.rpartition("/")[2], tidy)
    needed = {"table": "csv", "figure": "savefig", "animation": "save"}[exhibit.kind]
    if not hasattr(made, needed):
        wanted = "a pandas DataFrame" if exhibit.kind == "table" else "a Matplotlib Figure"
        raise InputError(f"{exhibit.builder} must return {wanted}, not {type(made).__name__}")
    return made


def make(exhibit: Exhibit, results: Results) -> Any:
    """Return the table, figure or animation, marked as a demo's if it is one."""
    source = results.experiment(exhibit.experiment) if exhibit.experiment else results
    made = load_object(exhibit.kind, exhibit.builder, {})(source, *exhibit.arguments)
    made = _checked(exhibit, made)
    if not results.manifest.demo:
        return made
    if exhibit.kind == "table":
        table = made.unjudged() if exhibit.experiment else made
        data, notes = table.data.assign(study="demo"), [DEMO_NOTE, *table.notes]
        return replace(table, data=data, shown=table.readable, notes=notes)
    from cext3.report.style import mark_as_demo

    mark_as_demo(made if exhibit.kind == "figure" else made.figure)
    return made


def _save(exhibit: Exhibit, results: Results) -> None:
    made, stem = make(exhibit, results), results.root / exhibit.stem(results.manifest)
    if exhibit.kind == "figure":
        from cext3.report.style import save_figure

        save_figure(made, stem)
    else:
        made.save(stem)


def _write_claims_and_page(results: Results, everything: list[Exhibit]) -> None:
    from cext3.report.page import page

    manifest, folder = results.manifest, results.root / results.manifest.results
    tables = {e: make(e, results) for e in everything if e.kind == "table" and not e.obstacle}
    claims = load_object("claims", _CLAIMS, {})(results) if manifest.claims else []
    verdicts = claims_table(claims, manifest)
    peaks = [table.markdown() for exhibit, table in tables.items() if exhibit.name == "checkpoints"]
    write_text(folder / "claims.md", "\n".join([verdicts.markdown(), *peaks]))
    write_text(folder / "claims.csv", verdicts.csv())
    plug_ins = docstrings.with_stored(manifest, results.root)
    write_text(results.root / docstrings.stored_file(manifest), json.dumps(plug_ins, indent=1))
    write_text(folder / "report.html", page(results, everything, tables, claims, plug_ins))


def _remove_outdated(results: Results, records: Path) -> None:
    """Remove what earlier forms of the study built and this one does not, and nothing else."""
    manifest = results.manifest
    current = {path for step in steps(manifest) for path in step.outputs}
    for record in records.iterdir():
        built = set(record.read_text(encoding="utf-8").splitlines())
        for path in built - current:
            if (
                path.startswith((f"{manifest.results}/", f"{manifest.figures}/"))
                and ".." not in Path(path).parts
            ):
                (results.root / path).unlink(missing_ok=True)
        write_text(record, "".join(f"{path}\n" for path in sorted(built & current)))


def build_step(step: Step, results: Results) -> None:
    manifest, folder = results.manifest, results.root / results.manifest.results
    record = folder / ".built" / step.name
    earlier = record.read_text(encoding="utf-8").splitlines() if record.exists() else []
    write_text(record, "".join(f"{path}\n" for path in sorted({*earlier, *step.outputs})))
    if step.grid:
        write_netcdf(summarise(manifest, step.grid, results.root), folder / f"{step.grid}.nc")
    everything = exhibits(manifest)
    for exhibit in everything:
        if exhibit.step == step.name and not exhibit.obstacle:
            _save(exhibit, results)
    if step == steps(manifest)[-1]:
        _write_claims_and_page(results, everything)
        _remove_outdated(results, record.parent)


def read_plan(path: Path) -> Manifest:
    if not path.exists():  # a cluster's node names the plan after the study as it finds it
        raise InputError("the study changed after this job was planned; run the same command again")
    return read_manifest(path)


def build_planned(name: str, plan_file: Path) -> None:
    """Build a step of the workflow. The last one records the build as finished."""
    plan = read_plan(plan_file)
    *earlier, last = everything = steps(plan)
    step = next(step for step in everything if step.name == name)
    builds, digest = Builds(Path(plan.results)), plan.digest()

    def refuse_changes() -> None:
        stamps = {builds.built_from(other.name) for other in earlier if step == last}
        if report_code(plan) != plan.report_code or stamps - {digest}:
            raise InputError(
                f"the study or the reporting code changed after {name} was planned; "
                "run the same command again"
            )

    with modules_beside(plan.study_folder):
        refuse_changes()
        builds.begin(plan)
        builds.stamp(name, "")
        build_step(step, Results(plan, Path()))
        refuse_changes()
    if step == last:
        builds.finish(plan)
    else:
        builds.stamp(name, digest)

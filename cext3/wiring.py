"""All that the Snakemake rules know about a study, worked out as the workflow is parsed.

Snakemake deletes a job's outputs before it starts and after it fails. So no cell, manifest or
archive is an output: a cell's job leaves an empty marker, and parsing writes nothing in results/.
"""

import sys
from pathlib import Path

# Snakemake puts the user's folder first, where a `statistics.py` would replace Python's.
sys.path.sort(key=lambda entry: Path(entry, "Snakefile").exists())

import atexit
import contextlib
import json
import os
import subprocess
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from cext3.atomic import write_text
from cext3.errors import InputError
from cext3.jobs import launch, server
from cext3.loading import modules_beside
from cext3.report.steps import Step, report_code, steps
from cext3.study.builds import Builds
from cext3.study.layout import STORE, cell_path
from cext3.study.manifest import MAIN, StudySource
from cext3.study.plan import Plan
from cext3.study.recipes import GameRecipe, TransferRecipe
from cext3.study.schema import read_study, standalone_text

# A wheel carries the checkout's workflow/, profiles/, configs/ and examples/ inside the package.
_PACKAGE = Path(__file__).absolute().parent
TEMPLATE = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parent
RULE_FILES = sorted(map(str, TEMPLATE.glob("workflow/rules/*.smk")))


@contextlib.contextmanager
def _as_one_message(file: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        from snakemake.exceptions import WorkflowError

        raise WorkflowError(f"{file.name}: {error}") from None


class Wiring:
    """Reads the study that --configfile names, or `default`, with any --config on top of it."""

    command = launch.CEXT3
    launcher = (sys.executable, "-I", "-S", launch.__file__)
    """Takes the file for a job's times, and then the arguments of `command`."""

    def __init__(self, workflow: Any, default: str | Path) -> None:
        self._workflow = workflow
        files = workflow.config_settings.configfiles or [Path(default)]
        self.file = Path(files[0])
        self.folder = str(self.file.parent.absolute())
        with _as_one_message(self.file), modules_beside(self.file.parent):
            if len(files) > 1:
                raise InputError("a study file stands alone; pass one --configfile")
            self._read(dict(workflow.config_settings.config))
            self.steps = steps(self.manifest)
            self.scratch = f".snakemake/cext3/{self.manifest.name}"
            self.plan_file = f"{self.scratch}/{self.manifest.digest()}.json"
            self._missing: set[str] = set()
            self._outdated: set[str] = set()
            if workflow.is_main_process:  # a cluster's node runs the one job that it is given
                self._find_work()
        if self._is_quiet:
            from cext3.jobs.progress import show_progress_and_errors

            show_progress_and_errors(when_up_to_date=self.finish)

    @property
    def _is_quiet(self) -> bool:
        workflow = self._workflow
        silenced = {kind.item_to_choice() for kind in workflow.output_settings.quiet or ()}
        is_a_run = workflow.is_main_process and not workflow.output_settings.dryrun
        return is_a_run and "rules" in silenced and "progress" not in silenced

    @property
    def _targets(self) -> set[str]:
        return set(self._workflow.dag_settings.targets or ["all"])

    def _read(self, overrides: dict[str, Any]) -> None:
        study = read_study(self.file, overrides)
        self._plan = Plan(study, Path(self.folder))
        source = StudySource(
            file=os.path.relpath(self.file),
            overrides=overrides,
            text=standalone_text(self.file, study),
        )
        code = report_code(self._plan.manifest)
        self.manifest = self._plan.manifest.model_copy(
            update={"report_code": code, "source": source}
        )

    def _find_work(self) -> None:
        builds, digest = Builds(Path(self.manifest.results)), self.manifest.digest()
        builds.refuse_name_clash(self.manifest)
        write_text(Path(self.plan_file), self.manifest.text())
        for cell in self.manifest.cells():
            # Looked at first, since another run may finish the cell and then leave its marker.
            was_marked = (marker := Path(self._marker(cell))).exists()
            if not Path(cell).exists():
                self._missing.add(cell)
                if was_marked:
                    marker.unlink(missing_ok=True)
        planned_at = Path(self.plan_file).stat().st_mtime
        for step in self.steps:
            if builds.built_from(step.name) != digest or self._missing.intersection(step.inputs):
                self._outdated.add(step.name)
                # Snakemake must find it older than the plan, whichever clock dated it.
                if (
                    output := Path(step.outputs[0])
                ).exists() and output.stat().st_mtime >= planned_at:
                    os.utime(output, (planned_at - 1, planned_at - 1))

    def start(self) -> None:
        """Wait for any other run of this study, and record that this one has begun."""
        import fcntl

        if not self._workflow.is_main_process or self._targets <= {"unused", "remove_unused"}:
            return
        self._lock = Path(self.scratch, "lock").open("w")  # noqa: SIM115 - held until we exit
        with contextlib.suppress(OSError):  # some file systems have no locks
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                print(f"Waiting for another run of {self.manifest.name} to end.", file=sys.stderr)
                fcntl.flock(self._lock, fcntl.LOCK_EX)
        with _as_one_message(self.file):
            builds = Builds(Path(self.manifest.results))
            builds.refuse_name_clash(self.manifest)
            builds.begin(self.manifest)
        # A cluster's nodes start with `python -m snakemake`, which looks in this folder first.
        if any(path.stem in sys.stdlib_module_names for path in Path().glob("*.py")):
            os.environ["PYTHONSAFEPATH"] = "1"
        self._lift_default_rate_limit()
        # A job that is meant for another machine, or for a container, must start there.
        if self._workflow.local_exec and not self._workflow.deployment_settings.deployment_method:
            until_exit = contextlib.ExitStack()
            until_exit.enter_context(server.running())
            atexit.register(until_exit.close)

    def _lift_default_rate_limit(self) -> None:
        """Under a limit, every job that ends starts one more timer that reschedules all waiting
        jobs each second, for good. A few hundred jobs into a study, that takes a whole core.
        """
        limit = self._workflow.scheduling_settings.max_jobs_per_timespan
        if limit and (limit.max_jobs, limit.timespan) == (100, 1):
            self._workflow.scheduler.job_rate_limiter = None

    def finish(self) -> None:
        """End a demo, or a quiet run, with its main results."""
        is_whole = self._workflow.is_main_process and "all" in self._targets
        is_built = Builds(Path(self.manifest.results)).is_finished(self.manifest)
        if is_whole and is_built and (self.manifest.demo or self._is_quiet):
            overview = [os.devnull, "job", "overview", self.manifest.path]
            subprocess.run([*self.launcher, *overview], check=False)

    @property
    def products(self) -> list[str]:
        return [path for step in self.steps for path in step.outputs]

    def _marker(self, cell: str) -> str:
        return f"{self.scratch}/cells{cell.removeprefix(STORE).removesuffix('.nc')}.done"

    @cached_property
    def _to_compute(self) -> set[str]:
        """The missing cells, or all of them if Snakemake was told to force their rule."""
        settings = self._workflow.dag_settings
        is_forced = settings.forceall or "cell" in settings.forcerun
        is_forced = is_forced and self._workflow.is_main_process
        return set(self.manifest.cells()) if is_forced else self._missing

    def inputs(self, step: Step) -> list[str]:
        """A cell yet to be computed appears as its marker. The plan is newer than any output."""
        files = [self._marker(path) if path in self._to_compute else path for path in step.inputs]
        return [*files, self.plan_file] if step.name in self._outdated else files

    @cached_property
    def _priorities(self) -> dict[str, int]:
        """Table 5 first, then the rest of its grid, and then the longer kinds of cell."""
        manifest = self.manifest
        main = manifest.grids[MAIN].entries if MAIN in manifest.grids else []
        trained = [e for grid in manifest.grids.values() for e in grid.entries if e.trained]
        table5 = [entry for entry in main if entry.method in manifest.table5_methods]
        found = {experiment.key: 2 for experiment in manifest.experiments.values()}
        for priority, entries in ((1, trained), (3, main), (4, table5)):
            found |= {key: priority for e in entries for key in (e.key, e.trained_in) if key}
        return found

    @cached_property
    def _recipe_texts(self) -> dict[str, str]:
        return {
            key: json.dumps(r.config(by_content=False)) for key, r in self._plan.recipes.items()
        }

    @staticmethod
    def key(wildcards: Any) -> str:
        return f"{wildcards.base}/{wildcards.fingerprint}"

    def recipe(self, wildcards: Any) -> str:
        if (text := self._recipe_texts.get(self.key(wildcards))) is None:
            raise InputError(f"the study as it now stands has no cell {self.key(wildcards)}")
        return text

    def trained_cell(self, wildcards: Any) -> list[str]:
        """Return the marker of the cell that a transfer takes its policy from, if it must wait."""
        recipe = self._plan.recipes.get(self.key(wildcards))
        if not isinstance(recipe, TransferRecipe):
            return []
        source = cell_path(recipe.source, wildcards.seed)
        return [self._marker(source)] if source in self._to_compute else []

    def priority(self, wildcards: Any) -> int:
        return self._priorities.get(self.key(wildcards), 0)

    def minutes(self, wildcards: Any) -> int:
        """Allow several times what the paper's budgets need."""
        recipe = self._plan.recipes.get(self.key(wildcards))
        return 120 if not isinstance(recipe, GameRecipe) or recipe.method.is_trained() else 30

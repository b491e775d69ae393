"""All that the Snakemake rules know about a study, worked out as the workflow is parsed."""

import hashlib
import json
import sys
from functools import cached_property
from pathlib import Path
from typing import Any

from cext3.atomic import write_text
from cext3.errors import InputError
from cext3.report.steps import report_code, steps
from cext3.study.manifest import MAIN, cell_path
from cext3.study.plan import Plan
from cext3.study.recipes import GameRecipe, TransferRecipe
from cext3.study.schema import read_study

# A wheel carries the checkout's workflow/ and profiles/ inside the package.
_PACKAGE = Path(__file__).parent
TEMPLATE = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parent
RULE_FILES = sorted(map(str, TEMPLATE.glob("workflow/rules/*.smk")))


class Wiring:
    """Reads the study that --configfile names, or `default`, with any --config on top of it."""

    python = sys.executable

    def __init__(self, workflow: Any, default: str | Path) -> None:
        files = workflow.config_settings.configfiles or [Path(default)]
        self.file = Path(files[0])
        try:
            if len(files) > 1:
                raise InputError("a study file stands alone; pass one --configfile")
            study = read_study(self.file, workflow.config_settings.config)
            self._plan = Plan(study, self.file.parent.absolute())
        except (InputError, OSError) as error:
            from snakemake.exceptions import WorkflowError

            raise WorkflowError(f"{self.file.name}: {error}") from None
        self.folder = str(self._plan.folder)
        self.manifest = self._plan.manifest.model_copy(update={"report_code": report_code()})
        self.steps = steps(self.manifest)
        text = self.manifest.model_dump_json(indent=1) + "\n"
        self.digest = hashlib.sha256(text.encode()).hexdigest()
        # Its time is what makes tables and figures follow the study, so only a change may set it.
        path = Path(self.manifest.path)
        if workflow.is_main_process and not (path.exists() and path.read_bytes() == text.encode()):
            write_text(path, text)

    @property
    def products(self) -> list[str]:
        """Cells are listed too, or a deleted one would not come back while the table is current."""
        return self.manifest.cells() + [path for step in self.steps for path in step.outputs]

    @cached_property
    def _table5_keys(self) -> set[str]:
        entries = self.manifest.grids[MAIN].entries if MAIN in self.manifest.grids else []
        return {entry.key for entry in entries}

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
        """Return the cell that a transfer has yet to take its policy from. Others have no input."""
        key = self.key(wildcards)
        recipe = self._plan.recipes.get(key)
        if isinstance(recipe, TransferRecipe) and not Path(cell_path(key, wildcards.seed)).exists():
            return [cell_path(recipe.source, wildcards.seed)]
        return []

    def priority(self, wildcards: Any) -> int:
        return int(self.key(wildcards) in self._table5_keys)

    def minutes(self, wildcards: Any) -> int:
        """Allow several times what the paper's budgets need."""
        recipe = self._plan.recipes.get(self.key(wildcards))
        return 120 if not isinstance(recipe, GameRecipe) or recipe.method.is_trained() else 30

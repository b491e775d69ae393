"""What the server imports ahead of a job: cext3's own code for it, and so its libraries."""

import json
import sys
from functools import cache
from importlib import import_module

from pydantic import BaseModel

from cext3.control.methods import METHODS
from cext3.study import EXPERIMENT_BASES, PROMOTION_BASES
from cext3.study.fingerprint import code_digests
from cext3.study.libraries import library_versions


def preload(arguments: list[str]) -> None:
    match arguments:
        case ["job", "cell", recipe, *_]:
            config = json.loads(recipe)
            _prepare_for_cells()
            if "method" in config:
                _prepare_for_games()
                _load_built_in(METHODS.get(config["method"]["base"]))
            else:
                known = PROMOTION_BASES | EXPERIMENT_BASES
                _load_built_in(known.get(config["experiment"]["base"]))
        case ["job", "step", *_]:
            _load("cext3.report.build")


@cache
def _load(root: str) -> None:
    for module in code_digests([root]):
        if module.startswith("cext3."):
            import_module(module)


@cache
def _load_built_in(target: str | None) -> None:
    if target:
        module, _, name = target.partition(":")
        _load(module)
        settings: type[BaseModel] = getattr(sys.modules[module], name)
        settings.model_rebuild()


@cache
def _prepare_for_cells() -> None:
    import_module("cext3.study.cells")
    library_versions()


@cache
def _prepare_for_games() -> None:
    from numba.core.registry import cpu_target

    _load("cext3.study.game_cell")
    import_module("cext3.game.environments")  # builds the validator of a game's settings
    cpu_target.target_context.refresh()  # as Numba does before it loads its first kernel

"""Trained controllers, loaded from their cells."""

import json
from pathlib import Path

from pydantic import ValidationError

from cext3.control.method import Method
from cext3.control.methods import METHODS
from cext3.control.trained import TrainedController
from cext3.errors import InputError
from cext3.game.config import GameConfig
from cext3.loading import load_class
from cext3.study.stored import open_cell, parameters_of
from cext3.study.validation import describe

_BUILT_IN_ONLY = {"built_in_only": True}


def load_controller(
    path: str | Path, method: type[Method] | None = None, config: GameConfig | None = None
) -> TrainedController:
    """Return the trained controller that a cell's file holds.

    For a method of your own, pass its class, and for a game with parts of your own, its settings.
    """
    cell = open_cell(path)
    if not (parameters := parameters_of(cell)):
        raise InputError(f"{path} holds no trained controller")
    settings = json.loads(cell.attrs["config"])["method"]
    base = settings.pop("base")
    if method is None:
        # A file must not choose what is imported.
        if base not in METHODS:
            raise InputError(f"{path} was made by {base!r}; pass that class as `method`")
        method = load_class("method", base, METHODS, Method)
    if config is None:
        try:
            config = GameConfig.model_validate_json(cell.attrs["game"], context=_BUILT_IN_ONLY)
        except ValidationError as error:
            raise InputError(f"{path}: {describe(error)}; pass the game as `config`") from None
    return TrainedController(method(**settings), config, parameters)

"""Trained controllers, loaded from their cells."""

import json
from pathlib import Path

from cext3.control.method import Method
from cext3.control.methods import METHODS
from cext3.control.trained import TrainedController
from cext3.errors import InputError
from cext3.game.config import GameConfig
from cext3.loading import load_class
from cext3.study.stored import open_cell, parameters_of


def load_controller(path: str | Path, method: type[Method] | None = None) -> TrainedController:
    """Return the controller in a cell. For a method of your own, pass its class."""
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
    config = GameConfig.model_validate_json(cell.attrs["game"])
    return TrainedController(method(**settings), config, parameters)

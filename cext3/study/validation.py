"""Check settings, and turn what is wrong with them into one message."""

from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from cext3.errors import InputError
from cext3.loading import unknown

Model = TypeVar("Model", bound=BaseModel)


def _models_in(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for part in get_args(annotation) for model in _models_in(part)]


def _keys_at(model: type[BaseModel], location: tuple[int | str, ...]) -> list[str]:
    """Return the valid keys of the mapping at `location`."""
    for step in location:
        if field := model.model_fields.get(str(step)):
            model = next(iter(_models_in(field.annotation)), model)
    return list(model.model_fields)


def describe(error: ValidationError, model: type[BaseModel] | None = None, where: str = "") -> str:
    """Return the first fault as `place: problem`."""
    fault = error.errors()[0]
    location, problem = fault["loc"], fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden" and model:
        problem = str(unknown("key", location[-1], _keys_at(model, location[:-1])))
        location = location[:-1]
    elif fault["type"] not in ("value_error", "missing"):
        problem += f", not {fault['input']!r:.80}"
    place = ".".join(str(step) for step in (where, *location) if step not in ("", "[key]"))
    return f"{place}: {problem}" if place else problem


def validated(model: type[Model], values: Any, where: str = "", folder: Path = Path()) -> Model:
    """Return `values` as a `model`. Data files are looked for in `folder`."""
    try:
        return model.model_validate(values, context={"folder": folder})
    except ValidationError as error:
        raise InputError(describe(error, model, where)) from None

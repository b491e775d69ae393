"""Built-in parts that act on one point, in the form that the search kernel calls."""

from typing import Any

import numpy as np

from cext3.game.kernels.arithmetic import Array
from cext3.game.kernels.compilation import Function, compiled
from cext3.game.kernels.search import COST, NO_PARAMETERS, POINT_MAP, map_points


def onto_shell(point: Array, lengths: Array) -> None:
    """Bring its length between a least and a greatest. The origin leaves by the first axis."""
    squared = 0.0
    for part in point:
        squared += part * part
    length = np.sqrt(squared)
    allowed = lengths[0] if length < lengths[0] else lengths[1] if length > lengths[1] else length
    if length == 0:
        point[0] = allowed
    elif allowed != length:
        for axis in range(len(point)):
            point[axis] *= allowed / length


def to_unit_length(point: Array, _parameters: Array) -> None:
    """The origin stays where it is."""
    squared = 0.0
    for part in point:
        squared += part * part
    factor = 1 / np.sqrt(squared) if squared else 0.0
    for axis in range(len(point)):
        point[axis] *= factor


def onto_orthant(point: Array, _parameters: Array) -> None:
    for axis in range(len(point)):
        if point[axis] < 0:
            point[axis] = 0


def onto_simplex(point: Array, least_lowering: Array) -> None:
    """Lower every coordinate by one amount, and cut it off at zero, so that the sum is 1."""
    # Michelot's method: the amount that suits those above the last amount can only rise.
    lowered = -np.inf
    while True:
        excess, above = -1.0, 0
        for part in point:
            if part > lowered:
                excess, above = excess + part, above + 1
        if not (above and excess / above > lowered):
            break
        lowered = excess / above
    if lowered < least_lowering[0]:
        lowered = least_lowering[0]
    for axis in range(len(point)):
        point[axis] = 0 if point[axis] < lowered else point[axis] - lowered


def power_law_cost(start: Array, point: Array, parameters: Array) -> float:
    """`Costs.of_content` plus `Costs.of_move`."""
    fixed, production, power, moving = parameters[0], parameters[1], parameters[2], parameters[3]
    squared = moved = 0.0
    for axis in range(len(point)):
        squared += point[axis] * point[axis]
        moved += (point[axis] - start[axis]) * (point[axis] - start[axis])
    return fixed + production * squared ** (power / 2) + moving * np.sqrt(moved)


def apply(points: Array, function: Function, parameters: Array = NO_PARAMETERS) -> Array:
    """Return (..., d) points, each as one of the maps above leaves it."""
    mapped = np.array(points, np.float64, order="C")
    compiled(map_points)(
        POINT_MAP.address(function), parameters, mapped.reshape(-1, mapped.shape[-1])
    )
    return mapped


def projection_terms(function: Function, parameters: Array) -> dict[str, Any]:
    return {"project": POINT_MAP.address(function), "of_project": parameters}


def cost_terms(parameters: Array) -> dict[str, Any]:
    return {"cost": COST.address(power_law_cost), "of_cost": parameters}

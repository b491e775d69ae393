"""Covariates as the terms of an additive model: lines, curves, steps, products and categories."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cext3.errors import InputError
from cext3.promotion.arrays import Array, Flags, Indices

_BENDS = 8
_STEPS = (16, 48)  # the fewest and the most; more posts can place a threshold more finely
_MOST_DETAILED = 10  # covariates that get products and fine steps
_MOST_LEVELS = 200
_RAREST_LEVEL = 3
_MOST_TERMS = 2_000
_MOST_CELLS = 1_000_000_000


class Covariate(NamedTuple):
    """Something known of each post before the campaign."""

    name: str
    amounts: Array | None
    """(posts,) with mean 0 and variance 1; None for a category."""
    levels: dict[str, Flags]
    """The (posts,) members of each common category, or the posts whose amount is missing."""


class Basis(NamedTuple):
    terms: NDArray[np.float32]
    """(posts, terms); the first is the intercept."""
    groups: Indices
    """(terms,). A group's coefficients are shrunk together; those of group 0 hardly at all."""


def covariate(name: str, values: NDArray[np.generic]) -> Covariate:
    """Take (posts,) numbers, with NaN for gaps, as amounts, and anything else as categories."""
    if values.dtype.kind not in "biuf":
        names, codes, counts = np.unique(
            values.astype(str), return_inverse=True, return_counts=True
        )
        commonest = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
        common = [code for code in commonest if _RAREST_LEVEL <= counts[code] < len(values)]
        return Covariate(name, None, {names[c] or "missing": codes == c for c in common})
    numbers = values.astype(float)
    missing = np.isnan(numbers)
    levels = {"missing": missing} if missing.any() and not missing.all() else {}
    if missing.all() or np.ptp(numbers[~missing]) == 0:
        return Covariate(name, None, levels)
    amounts = np.zeros(len(numbers))
    amounts[~missing] = _standardised(numbers[~missing])
    return Covariate(name, amounts, levels)


def _standardised(values: Array) -> Array:
    """Sizes act in proportion, so they go on a log scale; other long tails are drawn in."""
    if values.min() > 0:
        scaled = np.log(values)
    elif values.min() == 0:
        scaled = np.log(values + np.quantile(values[values > 0], 0.01))
    else:
        offsets = values - np.median(values)
        scaled = np.arcsinh(offsets / (4 * np.median(np.abs(offsets[offsets != 0]))))
    return (scaled - scaled.mean()) / (scaled.std() or 1.0)


def build_basis(covariates: Sequence[Covariate], posts: int) -> Basis:
    lines = [each.amounts for each in covariates if each.amounts is not None]
    blocks = [np.array([np.ones(posts), *lines], dtype=np.float32)]
    for terms in _shrunk_terms(covariates):
        if terms:
            block = np.array(terms, dtype=np.float32)  # (terms, posts), which is quick to fill
            block -= block.mean(axis=1, dtype=float, keepdims=True).astype(np.float32)
            blocks.append(block)
        width = sum(map(len, blocks))
        if width > _MOST_TERMS or width * posts > _MOST_CELLS:
            raise InputError(
                f"{posts:,} posts with these covariates need over {width:,} terms; the limits are "
                f"{_MOST_TERMS:,} terms and {_MOST_CELLS:,} posts times terms. Give fewer "
                "covariates, or a random sample of the posts."
            )
    groups = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
    return Basis(np.vstack(blocks).T, groups)


def _shrunk_terms(covariates: Sequence[Covariate]) -> Iterator[list[Array] | list[Flags]]:
    for rank, (_, amounts, levels) in enumerate(covariates):
        yield list(levels.values())
        if amounts is not None:
            yield [amounts**2 / 2]
            yield [np.abs(amounts - knot) / _BENDS**0.5 for knot in _knots(amounts, _BENDS)]
            steps = (
                int(np.clip(np.sqrt(len(amounts)), *_STEPS)) if rank < _MOST_DETAILED else _STEPS[0]
            )
            yield [(amounts > knot) * np.float32(steps**-0.5) for knot in _knots(amounts, steps)]
    factors = [each.amounts for each in covariates if each.amounts is not None][:_MOST_DETAILED]
    yield [a * b for a, b in combinations(factors, 2)]
    yield [np.tanh(2 * a) * np.tanh(2 * b) for a, b in combinations(factors, 2)]
    common = [members for each in covariates for members in each.levels.values()]
    yield [a * members for a in factors[:2] for members in common[:_MOST_DETAILED]]


def _knots(amounts: Array, count: int) -> Array:
    knots = np.unique(np.quantile(amounts, (np.arange(count) + 0.5) / count, method="lower"))
    return knots[(knots > amounts.min()) & (knots < amounts.max())]

"""Parts of a population in which every segment keeps a user and its share of welfare."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cext3.game.population import Indices, Population

_FEWEST_SAMPLED = 20
"""Users of a segment that a sample keeps, where it has room, so that a niche can be judged."""


def sample_users(population: Population, size: int, rng: np.random.Generator) -> Population:
    """Draw about `size` users without replacement, or return them all if there are no more."""
    if len(population.users) <= size:
        return population
    quotas = zip(_members(population), segment_quotas(population, size), strict=True)
    drawn = [rng.choice(members, quota, replace=False) for members, quota in quotas]
    return _subset(population, np.concatenate(drawn))


def resample_users(sample: Population, drawn_from: int, rng: np.random.Generator) -> Population:
    """Reweight a sample by as much as another `drawn_from` users would differ from those it is of.

    This is the Bayesian bootstrap. Drawing with replacement would leave fewer distinct users, whom
    creators serve more easily, and could empty a segment.
    """
    count = len(sample.users)
    weights = rng.gamma(drawn_from / count, count / drawn_from, count)
    return replace(sample, mass=weights if sample.mass is None else weights * sample.mass)


def segment_quotas(population: Population, size: int) -> Indices:
    """Return (L,) how many users of each segment a sample of `size` holds; one at the least."""
    counts = np.bincount(population.groups)
    size = min(size, len(population.users))
    floor = np.minimum(counts, np.clip(size // (2 * len(counts)), 1, _FEWEST_SAMPLED))
    spare = counts - floor
    # Rounding the running total makes the parts add up exactly.
    running = np.rint(np.cumsum(spare) * max(size - floor.sum(), 0) / max(spare.sum(), 1))
    return floor + np.diff(running, prepend=0).astype(int)


def split_users(
    population: Population, shares: Sequence[float], rng: np.random.Generator
) -> list[Population]:
    """Deal every user to exactly one part. Each segment needs a user for each part."""
    parts: list[list[Indices]] = [[] for _ in shares]
    for segment in _members(population):
        spare = len(segment) - len(shares)
        ends = np.rint(np.cumsum(shares[:-1]) * spare).astype(int) + np.arange(1, len(shares))
        for part, users in zip(parts, np.split(rng.permutation(segment), ends), strict=True):
            part.append(users)
    return [_subset(population, np.concatenate(part)) for part in parts]


def with_creator_count(population: Population, count: int, rng: np.random.Generator) -> Population:
    """Thin the given creators, or repeat them, to `count`."""
    if population.creators is None or len(population.creators) == count:
        return population
    chosen = np.resize(rng.permutation(len(population.creators)), count)
    return replace(population, creators=population.creators[chosen])


def _members(population: Population) -> list[Indices]:
    ends = np.cumsum(np.bincount(population.groups))[:-1]
    return np.split(np.argsort(population.groups, kind="stable"), ends)


def _subset(population: Population, chosen: Indices) -> Population:
    groups = population.groups[chosen]
    mass = np.ones(len(chosen)) if population.mass is None else population.mass[chosen]
    mass *= (np.bincount(population.groups, population.mass) / np.bincount(groups, mass))[groups]
    return replace(population, users=population.users[chosen], groups=groups, mass=mass)

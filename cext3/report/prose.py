"""Sentences for the page. Whatever is put into one is escaped, unless it is a sentence too."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from markupsafe import Markup

from cext3.report.estimate import Estimate


class Finding(NamedTuple):
    topic: str
    text: str
    is_headline: bool = False
    """Whether it is part of the answer with which the page opens."""


def sentence(template: str, *values: object) -> Markup:
    return Markup(template).format(*values)


def paragraph(sentences: Iterable[str]) -> Markup:
    return Markup(" ").join(filter(None, sentences))


def name(label: object) -> Markup:
    """Set a method's or an environment's label apart from the words around it."""
    return sentence("<code>{}</code>", label)


def listed(items: Iterable[str], conjunction: str = "and") -> Markup:
    *others, last = items
    return Markup(f" {conjunction} ").join(filter(None, [Markup(", ").join(others), last]))


def names(labels: Iterable[str]) -> Markup:
    return listed(map(name, labels))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def every(count: int, noun: str) -> str:
    return {1: f"the one {noun}", 2: f"both {noun}s"}.get(count, f"all {counted(count, noun)}")


def span(estimates: Sequence[Estimate]) -> str:
    """Return one estimate with its interval, or the range of several."""
    if len(estimates) == 1:
        return str(estimates[0])
    least, *_, most = sorted(estimates, key=lambda estimate: estimate.interval.mean)
    return " to ".join(dict.fromkeys([least.point(), most.point()]))


def outcomes(estimates: Sequence[Estimate], other: str, noun: str) -> Markup:
    """Count clear gains, clear losses and the rest, so that the counts add up."""
    found = [estimate.outcome for estimate in estimates]
    parts = {
        1: sentence("clearly above {}", other),
        -1: sentence("clearly below {}", "it" if 1 in found else other),
        0: sentence("within noise of {}", "it" if any(found) else other),
    }
    if len(set(found)) == 1:
        return sentence("{} in {}", parts[found[0]], every(len(found), noun))
    first, *others = (
        sentence("{} in {}", words, found.count(outcome))
        for outcome, words in parts.items()
        if outcome in found
    )
    return listed([sentence("{} of {}", first, counted(len(found), noun)), *others])

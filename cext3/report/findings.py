"""What a comparison of methods shows, in sentences that claim no more than its intervals do."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from markupsafe import Markup

from cext3.report import contrasts
from cext3.report.contrasts import LEVER_WORDS, Confound, Ranking, lever_of
from cext3.report.estimate import Estimate
from cext3.report.prose import (
    Finding,
    counted,
    every,
    listed,
    name,
    names,
    outcomes,
    paragraph,
    sentence,
    span,
)
from cext3.report.results import GridResults, Results
from cext3.study.manifest import Entry

_MOST_NAMED = 4


def _where(found: GridResults, places: Sequence[str]) -> str:
    total = len(found.grid.environments)
    if len(places) == total > 1:
        return every(total, "environment")
    if len(places) > _MOST_NAMED:
        return f"{len(places)} of the {total} environments"
    return names(places)


def _change(estimates: Sequence[Estimate]) -> str:
    """Return a range of gains, and say if some are not clear of zero."""
    unclear = sum(estimate.outcome == 0 for estimate in estimates)
    if unclear in (0, len(estimates)):
        return f"{span(estimates)} (within noise)" if unclear else span(estimates)
    return f"{span(estimates)} (within noise in {unclear} of {len(estimates)} cases)"


def _gains(found: GridResults, entries: Iterable[Entry], over: str | None = None) -> list[Estimate]:
    return [found.estimate(entry.method, entry.environment, over) for entry in entries]


def by_method(entries: Iterable[Entry], *, families: bool = False) -> dict[str, list[Entry]]:
    grouped: dict[str, list[Entry]] = {}
    for entry in entries:
        grouped.setdefault(entry.method_family if families else entry.method, []).append(entry)
    return grouped


def _winners(found: GridResults, ranking: Ranking) -> tuple[str, ...]:
    """Return the leaders, unless no method at all is clearly above the reference."""
    gains = (found.estimate(method, ranking.environment) for method in ranking.methods)
    has_gain = not found.grid.reference or any(gain.outcome > 0 for gain in gains)
    return tuple(ranking.leaders) if has_gain else ()


def _level(found: GridResults, pairs: Iterable[tuple[str, str]]) -> Markup:
    """Say what some methods reach in some environments."""
    if reference := found.grid.reference:
        gains = _change([found.estimate(*pair) for pair in pairs])
        return sentence("{} over {}", gains, name(reference))
    levels = [Estimate(found.values(*pair).mean(), ".4f") for pair in pairs]
    return sentence("a welfare of {}", span(levels))


def _leaders(found: GridResults, winners: Sequence[str], rankings: Sequence[Ranking]) -> Markup:
    """Describe environments in which the same methods lead."""
    where = _where(found, [ranking.environment for ranking in rankings])
    if not winners:
        methods = {method for ranking in rankings for method in ranking.methods}
        who = sentence("{} has no", names(methods)) if len(methods) == 1 else "none has a"
        return sentence("In {}, {} clear gain over {}.", where, who, name(found.grid.reference))
    first, *close = winners
    level = _level(found, ((first, ranking.environment) for ranking in rankings))
    contested = [ranking for ranking in rankings if len(ranking.methods) > 1]
    if not contested:
        return sentence("In {}, {} gives {}.", where, name(first), level)
    if close:
        template = "In {}, {} comes first, at {}, but its lead over {} is within noise."
        return sentence(template, where, name(first), level, names(close))
    seconds = {ranking.methods[1] for ranking in contested}
    return sentence(
        "In {}, {} comes first, at {}, and leads {} by {}.",
        where,
        name(first),
        level,
        names(seconds) if len(seconds) == 1 else "the next",
        span([ranking.lead for ranking in contested]),
    )


def _varied_leaders(found: GridResults, rankings: Sequence[Ranking]) -> Markup:
    """Sum up environments in which different methods lead."""
    firsts = Counter(ranking.methods[0] for ranking in rankings)
    leads = [ranking.lead for ranking in rankings if len(ranking.methods) > 1]
    text = sentence(
        "In {}, {} comes first, at {}.",
        _where(found, [ranking.environment for ranking in rankings]),
        listed((name(method) for method, _ in firsts.most_common()), "or"),
        _level(found, ((ranking.methods[0], ranking.environment) for ranking in rankings)),
    )
    if not leads:
        return text
    margin = f"Within an environment, the first leads the second by {_change(leads)}."
    return paragraph([text, "No one method is clearly ahead in all of them.", margin])


def _gainless(found: GridResults, rankings: Sequence[Ranking], winners: Iterable[str]) -> Markup:
    """Describe environments without a gain, lest a winner elsewhere seem to have failed there."""
    parts = [_leaders(found, (), rankings)]
    for method in dict.fromkeys(winners):
        if places := [ranking.environment for ranking in rankings if method not in ranking.methods]:
            parts.append(sentence("{} is not ranked in {}.", name(method), _where(found, places)))
    return paragraph(parts)


def _ranked(found: GridResults, entries: Sequence[Entry], most_groups: int) -> Markup:
    groups: dict[tuple[str, ...], list[Ranking]] = {}
    for ranking in contrasts.rankings(found, entries):
        groups.setdefault(_winners(found, ranking), []).append(ranking)
    gainless = _gainless(found, groups.pop(()), chain(*groups)) if () in groups else ""
    if len(groups) <= most_groups:
        return paragraph([*(_leaders(found, *group) for group in groups.items()), gainless])
    return paragraph([_varied_leaders(found, list(chain(*groups.values()))), gainless])


def _featured(found: GridResults) -> set[str]:
    rankings = contrasts.rankings(found, contrasts.like_for_like(found))
    return {method for ranking in rankings for method in _winners(found, ranking)}


def _best(found: GridResults) -> Iterator[Finding]:
    entries, judged = contrasts.like_for_like(found), contrasts.rivals(found)
    featured = _featured(found)
    levers = {lever_of(entry) for entry in entries if entry.method in featured}
    if not levers and all(entry.lever == "none" for entry in entries):
        return
    lever = LEVER_WORDS[levers.pop()] if len(levers) == 1 and "unstated" not in levers else ""
    reasons = {
        "is trained": not all(map(found.judges, found.grid.methods)),
        "places creators by decree": any(entry.lever == "placement" for entry in judged),
        "changes how many creators a user is matched among": any(
            contrasts.changes_matching(found, entry) for entry in judged
        ),
    }
    left_out = [reason for reason, applies in reasons.items() if applies]
    count = len(by_method(entries))
    rule = f"This ranks {counted(count, 'method')} by mean welfare in each environment"
    rule += f", and leaves out any that {listed(left_out, 'or')}." if left_out else "."
    parts = [
        f"Changing {lever} does." if lever and len(contrasts.by_lever(found)) > 1 else "",
        _ranked(found, entries, most_groups=1),
        rule if count > 1 else "",
    ]
    yield Finding("What serves users best?", paragraph(parts), is_headline=True)


def _second_cause(found: GridResults, entries: Sequence[Entry], confound: Confound) -> Markup:
    method, places = entries[0].method, [entry.environment for entry in entries]
    gain = sentence(
        "In {}, {} gives {} over {}",
        _where(found, places),
        name(method),
        _change(_gains(found, entries)),
        name(found.grid.reference),
    )
    if confound.control == method:
        return sentence("{}, which includes the effect of {}.", gain, confound.what)
    shared = sentence("{}, but it also differs by {}", gain, confound.what)
    if confound.control is None:
        return sentence("{}, and no method here shows how much is due to that.", shared)
    return sentence(
        "{}. The baseline {}, which has that too, gives {}, and {} gives {} over that.",
        shared,
        name(confound.control),
        _change([found.estimate(confound.control, place) for place in places]),
        name(method),
        _change(_gains(found, entries, confound.control)),
    )


def _second_causes(found: GridResults) -> Iterator[Finding]:
    """The answer has those of what it credits, and of the greatest gain that it leaves out."""
    groups: dict[tuple[str, Confound], list[Entry]] = {}
    for entry in contrasts.rivals(found):
        if confound := contrasts.confound(found, entry):
            groups.setdefault((entry.method, confound), []).append(entry)
    trained = (entry for entry in contrasts.like_for_like(found) if entry.trained)
    featured = _featured(found)
    featured |= {e.method for e in trained if found.estimate(e.method, e.environment).outcome > 0}
    unranked = [e for e in contrasts.rivals(found) if contrasts.changes_matching(found, e)]
    if unranked:
        featured.add(max(unranked, key=lambda e: found.gain(e.method, e.environment).mean).method)
    controls = {confound.control for method, confound in groups if confound.control != method}
    for (method, confound), entries in groups.items():
        if method in featured or method not in controls:
            topic = "Changing the recommender" if confound.changes_matching else "A second cause"
            yield Finding(topic, _second_cause(found, entries, confound), method in featured)


def _trained(found: GridResults) -> Iterator[Finding]:
    trained = by_method(entry for entry in found.grid.entries if entry.trained)
    if trained and found.results.manifest.demo:
        text = f"A demo trains too briefly to judge its {counted(len(trained), 'trained method')}."
        yield Finding("Trained methods", text, is_headline=True)
        return
    entries = [entry for entry in contrasts.like_for_like(found) if entry.trained]
    if not entries or not found.grid.reference:
        return
    gains, reference = _gains(found, entries), name(found.grid.reference)
    gaining = by_method(e for e, gain in zip(entries, gains, strict=True) if gain.outcome > 0)
    tally = outcomes(gains, reference, "case")
    parts = [
        sentence("Counting each in each environment, a trained method is {}.", tally),
        *(
            sentence(
                "{} gains {} in {}.",
                name(method),
                span(_gains(found, own)),
                _where(found, [entry.environment for entry in own]),
            )
            for method, own in gaining.items()
        ),
    ]
    if len(found.grid.seeds) == 1:
        parts.append(sentence("Each was trained once, and another run of training may differ."))
    yield Finding("Trained methods", paragraph(parts), is_headline=True)


def _losses(found: GridResults) -> Iterator[Finding]:
    entries = contrasts.rivals(found)
    losing = by_method(e for e in entries if found.estimate(e.method, e.environment).outcome < 0)
    parts = [
        sentence(
            "{} in {} ({})",
            name(method),
            _where(found, [entry.environment for entry in own]),
            span(_gains(found, own)),
        )
        for method, own in losing.items()
    ]
    if parts:
        text = sentence(
            "These are clearly below {}: {}.", name(found.grid.reference), Markup("; ").join(parts)
        )
        yield Finding("Clear losses", text)


def _levers(found: GridResults) -> Iterator[Finding]:
    pools = contrasts.by_lever(found)
    for lever, entries in pools.items() if len(pools) > 1 else ():
        methods = by_method(entries)
        entrants = sentence("The methods are {}.", names(methods)) if len(methods) > 1 else ""
        text = paragraph([entrants, _ranked(found, entries, _MOST_NAMED)])
        topic = "Lever not stated" if lever == "unstated" else f"Changing {LEVER_WORDS[lever]}"
        yield Finding(topic, text)
    placed = by_method(entry for entry in contrasts.rivals(found) if entry.lever == "placement")
    for method, entries in placed.items() if found.grid.reference else ():
        template = "{} places creators by decree, which no platform can. It gives {}."
        gains = _change(_gains(found, entries))
        yield Finding("For scale", sentence(template, name(method), gains))


def lacks_intervals(found: GridResults) -> list[Finding]:
    if len(found.grid.seeds) * found.grid.test_episodes > 1:
        return []
    text = "One test population gives no interval, so no difference can be called clear."
    return [Finding("No answer", text, is_headline=True)]


def comparison(results: Results, grid: str) -> list[Finding]:
    found = results.of(grid)
    parts = (_best, _levers, _second_causes, _trained, _losses)
    return lacks_intervals(found) or [finding for part in parts for finding in part(found)]


def sweep(results: Results, grid: str) -> list[Finding]:
    """Count each method's gains and losses over a sweep's points, or a transfer's."""
    found = results.of(grid)
    parts = [
        sentence(
            "{} gives {}. It is {}.",
            name(family),
            span(_gains(found, entries)),
            outcomes(_gains(found, entries), name(found.grid.reference), "case"),
        )
        for family, entries in by_method(contrasts.rivals(found), families=True).items()
    ]
    findings = [Finding("", part, is_headline=True) for part in parts]
    causes = contrasts.confound_notes(found, contrasts.rivals(found))
    notes = [Finding("A second cause", cause, is_headline=True) for cause in causes]
    withheld = list(_trained(found)) if results.manifest.demo else []
    return lacks_intervals(found) or findings + notes + withheld

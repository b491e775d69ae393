"""The report, as one HTML page that needs no other file."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from markupsafe import Markup

from cext3.loading import load_object
from cext3.report.claim import Claim
from cext3.report.claim_tables import claims_table
from cext3.report.docstrings import Docstrings
from cext3.report.exhibit import Exhibit, Section
from cext3.report.glossary import Glossary, Term
from cext3.report.html import image_html, render, table_html
from cext3.report.opening import what_was_simulated
from cext3.report.prose import Finding, name, paragraph, sentence
from cext3.report.results import DEMO_NOTE, Results
from cext3.report.table import Table
from cext3.study.fingerprint import roots_in
from cext3.study.manifest import MAIN, Manifest

_KINDS_OF_TERM = ("Environments", "Methods", "Measures", "Terms", "Settings")
_FEW = 5


@dataclass
class Chapter:
    """A section with all that it shows."""

    section: Section
    number: int
    introduction: str
    terms: list[Term]
    findings: list[Finding]
    new_terms: list[Term] = field(default_factory=list)
    """Those that no earlier section has defined."""
    exhibits: list[Markup] = field(default_factory=list)


def _findings(section: Section, results: Results) -> list[Finding]:
    if section.experiment and results.manifest.demo and section.findings:
        return [Finding("", "A demo runs too few trials to judge this.")]
    if not section.findings:
        return []
    arguments: list[Any] = [results, section.grid] if section.grid else [results]
    if section.experiment:
        arguments = [results.experiment(section.experiment)]
    return list(load_object("findings", section.findings, {})(*arguments))


def _chapter(section: Section, number: int, results: Results, glossary: Glossary) -> Chapter:
    manifest, introduction = results.manifest, [section.introduction]
    terms = [Term("Terms", *term) for term in section.terms.items()]
    if section.grid:
        found = results.of(section.grid)
        introduction.insert(0, manifest.descriptions.get(section.grid, ""))
        terms += glossary.of_grid(found)
        if reference := found.grid.reference:
            introduction.append(sentence("Gains are over {}.", name(reference)))
        introduction.append(found.sampling_note())
    if section.experiment:
        entry = manifest.experiments[section.experiment]
        if ":" in entry.base:
            introduction.append(glossary.plug_in(entry.base))
        named = roots_in(manifest.configs[entry.key]).names - {entry.base}
        terms += [Term("Terms", n, glossary.plug_in(n)) for n in sorted(named) if glossary.knows(n)]
    return Chapter(section, number, paragraph(introduction), terms, _findings(section, results))


def _chapters(results: Results, exhibits: Iterable[Exhibit], glossary: Glossary) -> list[Chapter]:
    sections = {exhibit.section.name: exhibit.section for exhibit in exhibits}
    in_order = enumerate(sorted(sections.values(), key=lambda section: section.place), start=1)
    chapters = [_chapter(section, number, results, glossary) for number, section in in_order]
    meanings: dict[tuple[str, str], Term] = {}
    for chapter in chapters:
        for term in chapter.terms:
            if meanings.get(term[:2]) != term:
                meanings[term[:2]] = term
                chapter.new_terms.append(term)
    return chapters


def _answers(chapters: Sequence[Chapter], manifest: Manifest) -> list[tuple[Chapter, Finding]]:
    """Return the headlines: if they are many, only those that speak of the study as a whole."""

    def is_central(section: Section) -> bool:
        if section.grid:
            return section.grid == MAIN or manifest.grids[section.grid].across_worlds
        return not section.experiment

    headlines = [(c, finding) for c in chapters for finding in c.findings if finding.is_headline]
    central = [(chapter, finding) for chapter, finding in headlines if is_central(chapter.section)]
    has_core = any(chapter.section.grid for chapter, _ in central)
    return central if has_core and len(headlines) > _FEW else headlines


def _terms_in(answers: Sequence[tuple[Chapter, Finding]]) -> list[Term]:
    def is_used(term: Term, text: str) -> bool:
        if term.kind == "Terms":
            return any(word in text.lower() for word in term.label.lower().split(", "))
        return term.kind != "Settings" and name(term.label) in text

    # Few environments are defined even if the answer only counts them.
    places = [t for t in answers[0][0].terms if t.kind == "Environments"] if answers else []

    used = (t for chapter, finding in answers for t in chapter.terms if is_used(t, finding.text))
    return list(dict.fromkeys([*used, *(places if len(places) <= _FEW else ())]))


def _by_kind(terms: Sequence[Term]) -> dict[str, list[Term]]:
    grouped = {kind: [term for term in terms if term.kind == kind] for kind in _KINDS_OF_TERM}
    return {kind: found for kind, found in grouped.items() if found}


def _title(exhibit: Exhibit, glossary: Glossary) -> str:
    """A user's table or figure is headed by the docstring of the function that makes it."""
    words = exhibit.name.rpartition("/")[2].replace("_", " ")
    return exhibit.title or glossary.docstring(exhibit.builder) or words[:1].upper() + words[1:]


def _shown(
    exhibit: Exhibit, label: str, title: str, table: Table | None, results: Results
) -> Markup:
    if table:
        is_ours = exhibit.builder.startswith("cext3.")
        notes = [note for note in table.notes if note != DEMO_NOTE]
        table = replace(table, title=table.title if is_ours else title, notes=notes)
        return table_html(table, exhibit.name, label)
    paths = [results.root / path for path in exhibit.files(results.manifest)]
    files = {path.suffix[1:]: path.read_bytes() for path in paths}
    return image_html(files, exhibit.name, title, exhibit.caption, label)


def _settings(manifest: Manifest) -> dict[str, str]:
    described: dict[str, Any] = {}
    for label, grid in manifest.grids.items():
        configs = [(entry, manifest.configs[entry.key]) for entry in grid.entries]
        described["main comparison" if label == MAIN else label] = {
            "seeds": grid.seeds,
            "test_episodes": grid.test_episodes,
            **{f"method {e.method}": c["method"] for e, c in configs},
            **{f"environment {e.environment}": c["environment"] for e, c in configs},
        }
    for label, experiment in manifest.experiments.items():
        described[label] = manifest.configs[experiment.key]["experiment"]
    return {
        label: "\n".join(
            f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in values.items()
        )
        for label, values in described.items()
    }


def page(
    results: Results,
    exhibits: Sequence[Exhibit],
    tables: Mapping[Exhibit, Table],
    claims: Sequence[Claim],
    plug_ins: Mapping[str, Docstrings],
) -> str:
    manifest, glossary = results.manifest, Glossary(plug_ins)
    present = [exhibit for exhibit in exhibits if not exhibit.obstacle]
    chapters = _chapters(results, present, glossary)
    links: dict[str, tuple[str, str]] = {}
    for chapter in chapters:
        counts = Counter({"table": int(chapter.section.name == "claims")})
        for exhibit in (e for e in present if e.section.name == chapter.section.name):
            kind = "table" if exhibit.kind == "table" else "figure"
            counts[kind] += 1
            label = f"{kind.capitalize()} {chapter.number}.{counts[kind]}"
            if kind == "table" or exhibit.name not in links:
                links[exhibit.name] = f"{kind}-{exhibit.name}", label
            title, table = _title(exhibit, glossary), tables.get(exhibit)
            chapter.exhibits.append(_shown(exhibit, label, title, table, results))
    answers = _answers(chapters, manifest)
    return render(
        "report/page.html.jinja",
        manifest=manifest,
        demo_note=DEMO_NOTE,
        opening=what_was_simulated(manifest),
        sources={k: text for chapter in chapters for k, text in chapter.section.sources.items()},
        answers=answers,
        answer_terms=_terms_in(answers),
        chapters=chapters,
        by_kind=_by_kind,
        claims=claims,
        claims_table=claims_table(claims, manifest),
        links=links,
        left_out=[(_title(e, glossary), e.obstacle) for e in exhibits if e.obstacle],
        settings=_settings(manifest),
        versions=results.library_versions(),
    )

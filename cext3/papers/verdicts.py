"""Both papers' claims, with a study's verdicts on them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from cext3.loading import load_object
from cext3.papers.claims import CENTRAL_CLAIMS, paper_claims
from cext3.report import promotion
from cext3.report.claim import Claim
from cext3.report.claim_tables import measurements_table
from cext3.report.prose import Finding, counted, listed
from cext3.report.results import Results
from cext3.report.table import Table

_ORIGINS = {
    "Paper": "of the paper's claims",
    "Slides": "of the slides' claims",
    "Beyond": "of our own about the slides' experiments",
}
_VERBS = {
    "holds": ("holds", "hold"),
    "does not hold": ("does not hold", "do not hold"),
    "inconclusive": ("is inconclusive", "are inconclusive"),
    "withheld": ("is left unjudged in a demo", "are left unjudged in a demo"),
    "not run": ("needs runs that the study lacks", "need runs that the study lacks"),
}


@lru_cache(1)
def claims(results: Results) -> list[Claim]:
    manifest, found = results.manifest, paper_claims(results)
    for label, experiment in manifest.experiments.items():
        if judge := promotion.CLAIMS.get(experiment.base):
            found += (
                claim._replace(
                    source=f"{claim.source} ({label})",
                    verdict="no verdict" if manifest.demo else claim.verdict,
                    exhibits=[f"promotion/{label}_{short}" for short in claim.exhibits],
                )
                for claim in load_object("claims", judge, {})(results.experiment(label))
            )
    return found


def measured(results: Results) -> Table:
    return measurements_table(claims(results))


def _tally(tested: Sequence[Claim], which: str) -> str:
    counts = Counter(
        claim.verdict
        if claim.verdict != "no verdict"
        else ("withheld" if claim.measurements else "not run")
        for claim in tested
    )
    parts = (f"{counts[k]} {verbs[counts[k] > 1]}" for k, verbs in _VERBS.items() if counts[k])
    return f"Of {counted(len(tested), 'test')} {which}, {listed(parts)}."


def findings(results: Results) -> Iterator[Finding]:
    everything = claims(results)
    central = [claim for claim in everything if claim.statement in CENTRAL_CLAIMS]
    if any(claim.verdict != "no verdict" for claim in central):
        text = "It is that each of its three trained policies beats UIR in two harder environments."
        yield Finding("The paper's central claim", f"{text} {_tally(central, 'of it')}", True)
    tallies = [
        _tally(tested, which)
        for origin, which in _ORIGINS.items()
        if (tested := [claim for claim in everything if claim.source.startswith(origin)])
    ]
    yield Finding("Published claims", " ".join(tallies), is_headline=True)
    if len(tallies) > 1:
        repeats = "A claim that several experiments test counts once for each."
        yield Finding("", f"{_tally(everything, 'in all')} {repeats}")

"""Claims with their verdicts, and the measurements behind them, as tables."""

from collections.abc import Sequence

import pandas as pd

from cext3.report.claim import Claim
from cext3.report.results import DEMO_NOTE
from cext3.report.table import Table
from cext3.study.manifest import Manifest
from cext3.study.statistics import NO_INTERVAL

_TEXTS = ["source", "statement", "published", "measured", "verdict"]
_RULE = (
    "A claim holds if the 95% interval supports it, does not hold if the interval rules it out, "
    "and is otherwise inconclusive. A published gain in welfare also fails if its size is out of "
    "reach. Verdicts are for this study's settings, which are the authors' only where it leaves "
    "them alone."
)


def claims_table(claims: Sequence[Claim], manifest: Manifest) -> Table:
    """The CSV also has each claim's first measurement as numbers."""
    rows = [
        (
            *claim[: len(_TEXTS)],
            number,
            *(claim.measurements[0].estimate.interval if claim.measurements else NO_INTERVAL),
            " ".join(claim.exhibits),
        )
        for number, claim in enumerate(claims, start=1)
    ]
    data = pd.DataFrame(rows, columns=[*_TEXTS, "claim", "mean", "low", "high", "evidence"])
    if not manifest.claims:
        return Table("Claims", data, data[_TEXTS], notes=["This study tests no published claim."])
    notes = [DEMO_NOTE, _RULE] if manifest.demo else [_RULE]
    return Table("The papers' claims", data, data[["claim", *_TEXTS, "evidence"]], notes=notes)


def measurements_table(claims: Sequence[Claim]) -> Table:
    rows = [
        (number, quantity, estimate, "" if part else f"measured-{number}")
        for number, claim in enumerate(claims, start=1)
        for part, (quantity, estimate) in enumerate(claim.measurements)
    ]
    return Table(
        "What was measured for each claim",
        pd.DataFrame(
            [(*row[:2], *row[2].interval, row[2].unit.strip()) for row in rows],
            columns=["claim", "quantity", "mean", "low", "high", "unit"],
        ),
        pd.DataFrame([row[:3] for row in rows], columns=["claim", "quantity", "measured"]),
        notes=["Brackets hold 95% intervals, and differences are paired."],
        anchors=[row[3] for row in rows],
    )

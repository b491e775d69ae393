"""The tables of `cext3 creators`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cext3.advice.contributions import Contributions, in_cents
from cext3.advice.gaps import Gap
from cext3.advice.labels import short_segment, shortened
from cext3.advice.platform import FittedPlatform, Platform
from cext3.game.population import Indices
from cext3.readers.creator_columns import Named
from cext3.report.table import Table

_SHOWN = 15


def creator_table(
    creators: Named,
    users: Indices | None,
    found: Contributions,
    substitutes: Indices | None,
    budget: float | None,
) -> Table:
    """Without `substitutes` nothing was fitted, and engagement is all that is known."""
    shares = found.pay_shares()
    data = pd.DataFrame({"creator": creators.ids, "name": creators.names}, dtype=object)
    data["users"] = np.nan if users is None else users
    data["engagement_pct"] = 100 * found.engagement / found.engagement.sum()
    known = np.nan if substitutes is None else 100 / found.welfare
    data["users_would_lose_pct"] = known * found.loss
    data["net_contribution_pct"] = known * found.net
    data["pay_pct"] = 100 * shares
    if budget is not None:
        data["pay"] = in_cents(shares, budget)
    nearest = np.full((len(data), 3), -1) if substitutes is None else substitutes
    ids = np.array([*creators.ids, None], object)
    for rank, others in enumerate(nearest.T, start=1):
        data[f"substitute_{rank}"] = pd.Series(ids[others], dtype=object)
    order = np.argsort(-shares, kind="stable")

    top = data.iloc[order[:_SHOWN]]
    shown = pd.DataFrame({"creator": top["name"].map(lambda name: shortened(name, 32))})
    shown["engagement"] = top["engagement_pct"].map("{:.2f}%".format)
    if substitutes is not None:
        shown["users would lose"] = top["users_would_lose_pct"].map("{:.3f}%".format)
    shown["share of pay"] = top["pay_pct"].map("{:.2f}%".format)
    if budget is not None:
        shown["pay"] = top["pay"].map("{:,.2f}".format)
    if substitutes is not None:
        shown["nearest substitutes"] = [
            _joined(creators.only(row[row >= 0]).names) for row in nearest[top.index]
        ]
    title = (
        "Creators" if len(data) <= _SHOWN else f"The {_SHOWN} best paid of {len(data):,} creators"
    )
    return Table(title, data.iloc[order].reset_index(drop=True), shown)


def to_the_cent(table: Table) -> Table:
    """CSV keeps eight digits of a number, which would drop the cents of a million."""
    if "pay" not in table.data:
        return table
    return Table(
        table.title, table.data.assign(pay=table.data["pay"].map("{:.2f}".format)), table.shown
    )


def gap_table(platform: Platform, gaps: Sequence[Gap], found: Contributions) -> Table | None:
    if not gaps:
        return None
    base = platform.base
    items = [platform.typical_items(gap.users, gap.weights) for gap in gaps]
    data = pd.DataFrame(
        {
            "gap": number,
            "segment": base.segments[gap.segment],
            "audience": max(round(gap.audience), 1),
            "audience_pct": 100 * gap.audience / len(base.population.users),
            "matches_pct": 100 * gap.matches / len(base.population.users),
            "gain_pct": 100 * gap.gain / found.welfare,
            "activity": gap.activity,
            "rank_among_creators": 1 + int(np.count_nonzero(found.loss > gap.gain)),
            "nearest_items": "; ".join(names),
        }
        for number, (gap, names) in enumerate(zip(gaps, items, strict=True), start=1)
    )
    shown = pd.DataFrame(
        {
            "gap": data["gap"],
            "nearest items": [_joined(names) for names in items],
            "segment": data["segment"].map(short_segment),
            "audience": data["audience"].map("{:,} users".format),
            "gain": data["gain_pct"].map("{:.3f}%".format),
            "would rank": data["rank_among_creators"].map("no. {:,}".format),
        }
    )
    notes = [
        "The gain is in all users' welfare, from one new creator as good as today's average match. "
        "The audience is the users who get most of it, and the rank is among today's creators, by "
        "what users would lose without them."
    ]
    if isinstance(platform, FittedPlatform):
        shown["activity"] = data["activity"].map("{:.2f}x".format)
        notes.append(
            "Activity is how many creators that audience engages with, beside what is usual. "
            "Little activity is a sign of unmet demand, so it moves a gap up the list."
        )
    return Table("Content gaps", data, shown, notes=notes)


def _joined(names: Sequence[str]) -> str:
    return "; ".join(shortened(name, 28) for name in names)

"""What does each creator add, how should a budget be shared, and where is content missing?"""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field
from threadpoolctl import threadpool_limits

from cext3.advice import platform_wording
from cext3.advice.answer import Answer, Section, records, section, table_section
from cext3.advice.contributions import (
    Contributions,
    contributions,
    observed_engagement,
    substitutes,
)
from cext3.advice.creators_figure import creators_figure
from cext3.advice.creators_tables import creator_table, gap_table, to_the_cent
from cext3.advice.folder import ResultFolder, figure_files
from cext3.advice.gaps import find_gaps
from cext3.advice.page import Page, Picture
from cext3.advice.platform import FittedPlatform, NoSignal, Platform, load_platform
from cext3.atomic import write_text
from cext3.errors import InputError
from cext3.readers.user_options import PlatformOptions
from cext3.study.validation import validated

_FILES = ["creators.csv", "gaps.csv", "creators.html", *figure_files("creators")]
_BASIS = (
    "These figures describe today's creators and users, through a model of how users choose. They "
    "do not say how creators would respond to their pay; cext3 compare does."
)
_TERMS = {
    "Engagement": "A creator's share of all plays, views or the like, or of all ratings.",
    "Welfare": "How well the content that users are matched with suits them, on average.",
    "Users would lose": "The welfare that would be lost without a creator, by those users whom it "
    "serves better than the creators that would take its place. It is a share of all welfare.",
    "Substitutes": "The creators with the most similar audience, among those of some size.",
    "Gap": "A place among tastes where one more creator would add most.",
    "Segment": "A group of users. One that was found is named by its most typical items.",
}


class CreatorsOptions(PlatformOptions):
    budget: float | None = Field(None, ge=0.01, le=1e12)
    gaps: int = Field(5, ge=0, le=50)


def creators(data: Any, *, out: str | Path | None = None, **options: Any) -> Answer:
    """Say what each creator adds, how to share a budget, and where content is missing.

    `data` holds users' interactions with items, or their embeddings beside `creators`' own. It is
    a path, a DataFrame, an Arrow table or a NumPy matrix, and so are `items` and `creators`. The
    `options` are the flags of `cext3 creators`, such as `budget=10_000`. Files are saved only in
    `out`.
    """
    settings = validated(CreatorsOptions, {"path": data, **options})
    folder = ResultFolder(out, settings.path, "creators", _FILES)
    platform, file = load_platform(settings), settings.path.name
    grounds = [platform_wording.reading_section(platform, file)]
    log = platform.log if isinstance(platform, FittedPlatform | NoSignal) else None
    users = None if log is None else np.bincount(log.engagement.indices)
    gaps = picture = None
    if isinstance(platform, NoSignal):
        engagement = observed_engagement(platform.log.engagement, platform.log.mass)
        found = Contributions(0.0, 0.0, engagement, 0 * engagement, 0 * engagement)
        table = creator_table(platform.log.creators, users, found, None, settings.budget)
        title, findings = (
            "Engagement is all that this log can tell",
            [
                *platform_wording.why_no_signal(platform.selection),
                "So pay follows engagement alone, and no loss, substitute or gap is given.",
            ],
        )
    elif platform.creators is None:
        raise InputError(
            f"{file} holds users' embeddings, and no creators. Give their positions with "
            "--creators, or give a log of interactions instead."
        )
    else:
        rng = np.random.default_rng([settings.seed, 3])
        with threadpool_limits(1):  # Sums must not depend on the number of threads.
            found, places = contributions(platform, rng), find_gaps(platform, settings.gaps, rng)
            nearest = substitutes(platform)
        table = creator_table(platform.creators, users, found, nearest, settings.budget)
        gaps = gap_table(platform, places, found)
        title, findings = "What creators add", _findings(table.data, gaps and gaps.data, found)
        caption = "Things that are close here may be apart in the directions that are not shown."
        draw = partial(creators_figure, platform, found.engagement, places)
        picture = Picture(draw, "Users, creators and gaps", caption)
        grounds.append(_model(platform, settings))

    tables = {"creators": table, **({"gaps": gaps} if gaps else {})}
    for_files = {stem: to_the_cent(table) for stem, table in tables.items()}
    shown = [table_section(table, stem) for stem, table in for_files.items()]
    conclusion = section(title, findings)
    heading = f"What do the creators in {file} add?"
    page = Page("creators", heading, conclusion, _BASIS, [*shown, *grounds], _TERMS, picture)

    def write(into: Path) -> None:
        page.save(into)
        for stem, table in for_files.items():
            write_text(into / f"{stem}.csv", table.csv())

    return Answer(
        sections=[*grounds, *shown, conclusion],
        facts={
            "reading": platform_wording.reading_of(platform),
            "calibration": platform_wording.calibration_facts(platform),
            "pay_rule": {"budget": settings.budget, "by_engagement": found.engagement_weight},
            "creators": records(table),
            "gaps": records(gaps) if gaps else [],
            "text": findings,
        },
        files=folder.fill(write),
        tables={stem: table.data for stem, table in tables.items()},
        figure=picture.draw if picture else None,
        page=page.html,
    )


def _model(platform: Platform, settings: CreatorsOptions) -> Section:
    if isinstance(platform, FittedPlatform):
        return platform_wording.fit_section(platform, settings)
    return section(
        "Assumptions that no file supplies",
        [
            f"Users are matched by a softmax of relevance at temperature "
            f"{platform.config.temperature:g} (--temperature), and engagement is the model's."
        ],
    )


def _findings(creators: pd.DataFrame, gaps: pd.DataFrame | None, found: Contributions) -> list[str]:
    def half_of(column: str) -> int:
        values = np.sort(creators[column].to_numpy())[::-1]
        return 1 + int(np.searchsorted(values.cumsum(), values.sum() / 2))

    weight, most = found.engagement_weight, creators.loc[creators["users_would_lose_pct"].idxmax()]
    change = creators["pay_pct"] - creators["engagement_pct"]
    winner, loser = creators.loc[change.idxmax()], creators.loc[change.idxmin()]
    sentences = [
        f"Of {len(creators):,} creators, {half_of('engagement_pct'):,} have half of all "
        f"engagement, and {half_of('users_would_lose_pct'):,} half of all that users would lose. "
        f"The hardest to replace is {most['name']}, at {most['users_would_lose_pct']:.2f}% of "
        "welfare.",
        f"Pay follows robust_pay, the rule that holds in most simulated worlds, as it begins: "
        f"{weight:.0%} of it by engagement, and {1 - weight:.0%} by what users would lose. Beside "
        f"pay for engagement alone, that moves {change.abs().sum() / 2:.0f}% of the budget. "
        f"{winner['name']} gains most, from {winner['engagement_pct']:.2f}% to "
        f"{winner['pay_pct']:.2f}%, and {loser['name']} loses most, from "
        f"{loser['engagement_pct']:.2f}% to {loser['pay_pct']:.2f}%.",
    ]
    if gaps is not None:
        best = gaps.iloc[0]
        sentences.append(
            f"The first gap is among about {best['audience']:,} users near "
            f"{best['nearest_items']}. A newcomer there, as good as today's average match, would "
            f"add {best['gain_pct']:.3f}% to welfare, and rank no. {best['rank_among_creators']:,} "
            "among today's creators."
        )
    return sentences

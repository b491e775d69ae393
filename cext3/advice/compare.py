"""Which incentive should a platform give its creators, judged on its own users?"""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import xarray as xr

from cext3.advice import compare_incomes as incomes
from cext3.advice import compare_tables, compare_wording, platform_wording
from cext3.advice.answer import Answer, records, section, table_section
from cext3.advice.compare_figure import compare_figure
from cext3.advice.comparison import BASELINE, CompareOptions, entrants_of
from cext3.advice.folder import ResultFolder, figure_files, table_files
from cext3.advice.page import Page, Picture
from cext3.advice.platform import FittedPlatform, NoSignal, Platform, load_platform
from cext3.advice.provenance import provenance
from cext3.advice.tournament import Tournament
from cext3.advice.verdict import contenders, judge
from cext3.advice.worlds import ASSUMED, worlds_of
from cext3.atomic import write_text
from cext3.game.config import GameConfig
from cext3.readers.sampling import segment_quotas
from cext3.study.netcdf import to_dataset, write_netcdf
from cext3.study.validation import validated

_TABLES = ("audiences", "methods", "segments", "reruns", "incomes")
_FILES = [
    "compare.nc",
    "compare.html",
    "weights.csv",
    *figure_files("compare"),
    *table_files(*_TABLES),
]
_TITLE = "Which incentive serves the users in {}?"
_BASIS = (
    "These figures come from a simulation of creators who adjust their content to their pay. They "
    "say what is worth an experiment, and do not replace one."
)
_FITTED_EPOCHS = 100
"""Creators who start where they are today settle sooner than those who start in one place."""


def compare(data: Any, *, out: str | Path | None = None, **options: Any) -> Answer:
    """Compare creator incentives on your own users, and recommend one.

    `data` holds users' interactions with items, to which the game is fitted, or their embeddings.
    It is a path, a DataFrame, an Arrow table or a NumPy matrix, and so are `items` and `creators`.
    The `options` are the flags of `cext3 compare`, such as `n_creators=60` or `levers=["pay"]`.
    Files are saved only in `out`.
    """
    comparison = validated(CompareOptions, {"path": data, **options})
    entrants = entrants_of(comparison)
    folder = ResultFolder(out, comparison.path, "compare", _FILES)
    platform = load_platform(comparison)
    if isinstance(platform, NoSignal):
        return _no_answer(platform, comparison, folder)
    config = _assumed_game(platform, comparison)
    others = worlds_of(platform, config) if comparison.reruns else {}
    tournament = Tournament(platform, entrants, {ASSUMED: config, **others}, comparison)
    return _answer(_results(tournament), tournament, folder)


def _assumed_game(platform: Platform, comparison: CompareOptions) -> GameConfig:
    config, population = platform.config, platform.base.population
    count, epochs = config.n_creators, config.epochs
    if isinstance(platform, FittedPlatform):
        count, epochs = min(count, GameConfig().n_creators), _FITTED_EPOCHS
    sizes = segment_quotas(population, comparison.sample or len(population.users))
    return config.replace(
        group_sizes=tuple(sizes.tolist()),
        n_creators=comparison.n_creators or count,
        epochs=comparison.epochs or epochs,
        creator_init=comparison.creator_init or config.creator_init,
    )


def _results(tournament: Tournament) -> xr.Dataset:
    """Play all methods as assumed, and in the other worlds only those that can still win."""
    platform, comparison = tournament.platform, tournament.options
    if isinstance(platform, FittedPlatform):
        platform.check_scale(tournament.start(0).welfare)
    users = tournament.worlds[ASSUMED].n_users, len(platform.base.population.users)
    print(compare_wording.plan(*users, tournament.estimate_seconds()), file=sys.stderr)
    attributes = provenance(comparison, comparison.seed, platform.base.reading)
    tournament.play([ASSUMED], [entrant.name for entrant in tournament.entrants], "All methods")
    results = to_dataset(tournament.record(), attributes)
    for methods in contenders(results):
        tournament.play(tournament.worlds, [BASELINE, *methods], "The best, in other worlds")
        results = to_dataset(tournament.record(), attributes)
        if judge(results).recommended != BASELINE:
            break
    return results


def _answer(results: xr.Dataset, tournament: Tournament, folder: ResultFolder) -> Answer:
    platform, comparison, config = (
        tournament.platform,
        tournament.options,
        tournament.worlds[ASSUMED],
    )
    fitted = platform if isinstance(platform, FittedPlatform) else None
    verdict = judge(results)
    ranking = compare_tables.ranking_table(results)
    segments = compare_tables.segment_table(results, verdict.featured)
    side = incomes.creators_side(results, verdict.featured, comparison.leave_below)
    weights = compare_tables.weights_table(results, verdict.recommended)
    made = (
        incomes.audience_table(results, fitted) if fitted else None,
        ranking,
        segments,
        compare_tables.world_table(verdict),
        incomes.income_table(results, verdict.featured, comparison.leave_below),
    )
    tables = {stem: table for stem, table in zip(_TABLES, made, strict=True) if table}

    start: str = comparison.creator_init or config.creator_init
    if platform.creators and not comparison.creator_init:
        start = "fitted" if fitted else "file"
    terms = compare_wording.terms(tournament.entrants)
    description = terms[verdict.featured]
    advice = compare_wording.recommendation(verdict, description, ranking, segments, weights, side)
    if start == "fitted" and verdict.recommended != BASELINE:
        advice += compare_wording.drift(results)
    sampling = compare_wording.sampling(config.n_users, platform.base.reading["users"])
    shown = [table_section(table, stem) for stem, table in tables.items()]
    grounds = [
        platform_wording.reading_section(platform, comparison.path.name, sampling),
        *([platform_wording.fit_section(fitted, comparison)] if fitted else []),
        *(part for part in shown if part.name == "audiences"),
        section(
            "Assumptions that no file supplies",
            compare_wording.assumptions(platform, config, start),
        ),
    ]
    findings = [
        *(part for part in shown if part.name in ("methods", "segments", "reruns")),
        section("The creators' side", incomes.side_sentences(side)),
        *(part for part in shown if part.name == "incomes"),
    ]
    conclusion = section(f"Recommendation: {verdict.recommended}", advice)
    draw = partial(compare_figure, results, verdict, ranking, segments)
    page = Page(
        "compare",
        _TITLE.format(comparison.path.name),
        conclusion,
        _BASIS,
        [*findings, *grounds],
        terms,
        Picture(draw, "What each method gains, for whom, and in which worlds", "Right is better."),
    )

    def write(into: Path) -> None:
        write_netcdf(results, into / "compare.nc")
        page.save(into)
        for stem, table in tables.items():
            table.save(into / stem)
        if weights:
            write_text(into / "weights.csv", weights.csv())

    gains, cuts = verdict.ranges()
    levers = ",".join(comparison.levers)
    return Answer(
        sections=[*grounds, *findings, section(f"{conclusion.title} (--levers {levers})", advice)],
        facts={
            "reading": platform.base.reading | {"sampled_users": config.n_users},
            "calibration": platform_wording.calibration_facts(platform),
            "assumptions": config.model_dump(include={"n_creators", "epochs"})
            | {"temperature": config.temperature / platform.scale, "creator_init": start}
            | {"seeds": comparison.seeds, "levers": comparison.levers},
            **{stem: records(tables[stem]) if stem in tables else [] for stem in _TABLES},
            "creators_side": side,
            "recommendation": {
                "method": verdict.recommended,
                "best_allowed": verdict.featured,
                **dict(zip(("gain_pct", "gain_low", "gain_high"), verdict.gain, strict=True)),
                "gain_range_pct": gains,
                "mismatch_cut_pct": verdict.assumed.mismatch_cut,
                "mismatch_cut_range_pct": cuts,
                "tied_with": verdict.tied_with,
                "holds": verdict.holds,
                "weights": records(weights) if weights else None,
                "text": advice,
            },
        },
        files=folder.fill(write),
        tables={
            stem: table.data for stem, table in (tables | {"weights": weights}).items() if table
        },
        figure=draw,
        page=page.html,
    )


def _no_answer(platform: NoSignal, comparison: CompareOptions, folder: ResultFolder) -> Answer:
    """A game fitted to noise would still name a winner, so none is played."""
    reading = platform_wording.reading_section(platform, comparison.path.name)
    conclusion = section("No recommendation", platform_wording.why_no_signal(platform.selection))
    basis = "Nothing was simulated."
    page = Page("compare", _TITLE.format(comparison.path.name), conclusion, basis, [reading], {})
    unknown = ["best_allowed", "gain_pct", "gain_low", "gain_high", "gain_range_pct", "holds"]
    unknown += ["mismatch_cut_pct", "mismatch_cut_range_pct", "weights"]
    return Answer(
        sections=[reading, conclusion],
        facts={
            "reading": platform_wording.reading_of(platform) | {"sampled_users": 0},
            "calibration": platform_wording.calibration_facts(platform),
            "assumptions": {"seeds": comparison.seeds, "levers": comparison.levers},
            **{stem: [] for stem in _TABLES},
            "creators_side": None,
            "recommendation": dict.fromkeys(unknown)
            | {"method": BASELINE, "tied_with": [], "text": conclusion.sentences},
        },
        files=folder.fill(page.save),
        page=page.html,
    )

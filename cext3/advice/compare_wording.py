"""The sentences of `cext3 compare`."""

import inspect
from typing import Any

import xarray as xr

from cext3.advice.comparison import BASELINE, TRUNCATION_ALONE, Entrant
from cext3.advice.platform import FittedPlatform, Platform
from cext3.advice.verdict import Recommendation
from cext3.control.episode import SCORED_EPOCHS
from cext3.game.config import GameConfig
from cext3.readers.sheet import listing
from cext3.report.estimate import Estimate
from cext3.report.table import Table

_MANY_DIMENSIONS = 64
_LARGE_DRIFT = 0.05
_STARTS = {
    "near_largest_cluster": "near the largest segment (--creator-init)",
    "user_mixture": "spread as users are (--creator-init)",
    "file": "where --creators puts them",
    "fitted": "where they are today",
}
TERMS = {
    "Welfare": "How well the content that users are matched with suits them, on average. A perfect "
    "match with a creator of average quality is 1.",
    "Gain": "The rise in welfare, in percent, beside a platform that goes on paying for "
    "engagement. Brackets hold a 95% interval.",
    "Mismatch": "What welfare lacks of 1: how far the content that users get is from what they "
    "want. Its cut, unlike a gain, does not depend on where welfare counts as zero.",
    "World": "One guess at what no file can tell, such as how creators respond to their pay.",
    "Epoch": "One period, in which users are matched and paid for, and creators then adjust.",
    "Seed": "One run of the simulation. Every method meets the same runs.",
}


def terms(entrants: list[Entrant]) -> dict[str, str]:
    """Define the words of the page, and each method by its own description."""

    def describe(entrant: Entrant) -> str:
        first = (inspect.getdoc(type(entrant.method)) or "").split("\n\n")[0].replace("`", "")
        return entrant.changes if entrant.name == TRUNCATION_ALONE else " ".join(first.split())

    return TERMS | {entrant.name: describe(entrant) for entrant in entrants}


def plan(users: int, of: int, seconds: float) -> str:
    if seconds < 100:
        wait = f"{max(seconds, 2):.0f} seconds"
    elif seconds < 6_000:
        wait = f"{seconds / 60:.0f} minutes"
    else:
        wait = f"{seconds / 3_600:,.1f} hours"
    return f"{sampling(users, of)} Estimated time: {wait}."


def sampling(users: int, of: int) -> str:
    if users == of:
        return f"All {of:,} users take part."
    return f"Each seed samples {users:,} of the {of:,} users; --sample 0 uses them all."


def assumptions(platform: Platform, config: GameConfig, start: str) -> list[str]:
    sentences = [
        f"{config.n_creators:,} creators (--n-creators) start {_STARTS[start]}, and take small "
        "steps that raise their own pay. Without intervention they are paid for engagement.",
    ]
    if not isinstance(platform, FittedPlatform):
        sentences.append(
            f"Users are matched by a softmax of relevance at temperature {config.temperature:g} "
            "(--temperature); lower is sharper."
        )
    elif config.n_creators < len(platform.creators.ids):
        totals = platform.log.engagement.sum(axis=0)
        covered = totals[: config.n_creators].sum() / totals.sum()
        sentences.append(
            f"They are the most used, and have {covered:.0%} of all engagement. The game is about "
            "that part of the platform, and a user counts by the share of its creators in it."
        )
    sentences.append(
        f"Tastes stay fixed. Welfare is mean relevance over the last "
        f"{min(SCORED_EPOCHS, config.epochs)} of {config.epochs:,} epochs (--epochs)."
    )
    if config.dim > _MANY_DIMENSIONS:
        sentences.append(
            f"Creators step in random directions, which is slow in {config.dim:,} dimensions, so "
            "gains may not have emerged. Raise --epochs, or lower --dimensions."
        )
    return sentences


def drift(results: xr.Dataset) -> list[str]:
    """Real creators have had time to respond to today's pay, so theirs should be small."""
    start, end = float(results["start_welfare"].mean()), float(results["score"][0, 0].mean())
    if abs(end - start) <= _LARGE_DRIFT * (1 - start):
        return []
    return [
        "Caution: even without intervention, the simulated creators move enough to take welfare "
        f"from {start:.3f} today to {end:.3f}. Yours have not, so they may be less free to change, "
        "and the low end the likelier."
    ]


def recommendation(
    verdict: Recommendation,
    description: str,
    ranking: Table,
    segments: Table,
    weights: Table | None,
    side: dict[str, Any],
) -> list[str]:
    name, gain = verdict.featured, Estimate(verdict.gain, unit="%")
    if verdict.recommended == BASELINE and verdict.losses and verdict.gain.low > 0:
        return [
            f"No allowed method holds in every world. The nearest, {name}, raises welfare by "
            f"{gain} as assumed.",
            *(
                f'It loses in the world "{check.condition}": {check.gain.text(unit="%")}.'
                for check in verdict.losses
            ),
        ]
    if verdict.recommended == BASELINE:
        return [
            f"No allowed method clearly beats no intervention. The best, {name}, changes welfare "
            f"by {gain}.",
            "More --seeds narrow the intervals, as far as the number of users allows.",
            _elsewhere(verdict),
        ]
    winner = ranking.data.set_index("method").loc[name]
    what = f"{name}: {description} It must observe: {winner['observes']}."
    if winner["lever"] == "pay" and name.startswith("marginal"):
        what += " Its pay can be negative."
    if weights:
        what += (
            f" weights.csv has the {weights.data.columns[1].replace('_', ' ')} that it settles on "
            "for each segment; the gain is that of the rule, which adjusts it every epoch."
        )
    rivals = _elsewhere(verdict)
    if verdict.tied_with:
        rivals += f" As assumed, it is not clearly ahead of {' or '.join(verdict.tied_with)}."
    losers = list(segments.data.loc[segments.data["outcome"] == "loses", "segment"])
    users = f"Segments that lose: {listing(losers)}." if losers else "No segment clearly loses."
    return [what, _gains(verdict), rivals, f"{users} {_cost_to_creators(side)}"]


def _gains(verdict: Recommendation) -> str:
    gains, cuts = verdict.ranges()
    welfare, gain = (
        "Welfare, or how well users' matches suit them,",
        Estimate(verdict.gain, unit="%"),
    )
    mismatch = "That cuts the mismatch between what users want and what they get by"
    if not verdict.checks:
        return f"{welfare} rises by {gain}. {mismatch} {cuts[0]:z.1f}%."
    return (
        f"{welfare} changes by {gains[0]:+z.1f}% to {gains[1]:+z.1f}%, depending on what no file "
        f"can tell, such as how creators respond. {mismatch} {cuts[0]:z.1f}% to {cuts[1]:z.1f}%. "
        f"In the world that we assume, the gain is {gain}."
    )


def _cost_to_creators(side: dict[str, Any]) -> str:
    text = (
        f"At the same budget, {side['lose']:,} of {side['creators']:,} creators lose income, and "
        f"{side['would_leave']:,} would leave, against {side['would_leave_without']:,} without it."
    )
    remaining = side["remaining_with_exit"]
    if remaining and remaining[side["method"]] < remaining[BASELINE] / 2:
        text += (
            f" Caution: if they do, others follow, and only {remaining[side['method']]:,} remain. "
            "Consider a guaranteed income."
        )
    return text


def _elsewhere(verdict: Recommendation) -> str:
    if not verdict.checks:
        return "It was not tried in other worlds."
    count, flips = len(verdict.checks), [c for c in verdict.checks if c.status == "flips"]
    better = "".join(f' {c.leader} does better in "{c.condition}".' for c in flips)
    if verdict.recommended == BASELINE:
        return better.strip() or f"Nor does one in any of the {count} other worlds."
    clear = sum(check.gain.low > 0 for check in verdict.checks)
    if clear == count:
        return f"It clearly gains in all {count} other worlds.{better}"
    return (
        f"It clearly gains in {clear} of {count} other worlds, and clearly loses in none.{better}"
    )

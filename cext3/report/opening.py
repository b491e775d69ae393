"""What a reader must know before any result: what was simulated, and what welfare is."""

from collections.abc import Iterable, Iterator

from markupsafe import Markup

from cext3.control.episode import SCORED_EPOCHS
from cext3.report.prose import counted, sentence
from cext3.study.manifest import Manifest


def _between(counts: Iterable[int], noun: str) -> str:
    least, most = min(counts := list(counts)), max(counts)
    return counted(most, noun) if least == most else f"{least:,} to {counted(most, noun)}"


def _game(manifest: Manifest) -> Iterator[Markup]:
    entries = [entry for grid in manifest.grids.values() for entry in grid.entries]
    games = [manifest.configs[entry.key]["environment"] for entry in entries]
    drawn = [game for game in games if "data" not in game]
    sizes = ["users from a data file"] if len(drawn) < len(games) else []
    if drawn:
        users = _between((sum(game["group_sizes"]) for game in drawn), "synthetic user")
        sizes.insert(
            0, f"{users} and {_between((game['n_creators'] for game in drawn), 'creator')}"
        )
    yield sentence(
        "This study simulates a content platform, with {}. In each round, or <em>epoch</em>, users "
        "are matched with content, creators are paid, and they may change their content to earn "
        "more. An episode lasts {}. The study compares {}, which are the platform's ways to steer "
        "creators, in {}, which are versions of that market.",
        ", or ".join(sizes),
        _between((game["epochs"] for game in games), "epoch"),
        counted(len({entry.method_family for entry in entries}), "method"),
        counted(len({entry.environment_family for entry in entries}), "environment"),
    )
    is_bounded = all(
        (
            game.get("relevance", "distance"),
            game.get("choice", "softmax"),
            game.get("quality_std", 0),
        )
        == ("distance", "softmax", 0)
        for game in games
    )
    yield sentence(
        "<strong>Welfare</strong> is how well users are served: their mean <em>utility</em>, or "
        "the relevance of what they are matched with{}, over an episode's last {} epochs. A "
        "<em>gain</em> is a change in welfare, in percent, beside a reference method on the same "
        "test populations, which no method has trained on.",
        " (from 0 to 1)" if is_bounded else "",
        SCORED_EPOCHS,
    )


def what_was_simulated(manifest: Manifest) -> list[Markup]:
    """Return the page's first paragraphs."""
    paragraphs = list(_game(manifest)) if manifest.grids else []
    bidding = sum(
        e.folder == "promotion" and ":" not in e.base for e in manifest.experiments.values()
    )
    others = sum(e.base != "illustrations" for e in manifest.experiments.values()) - bidding
    runs = [
        f"{counted(bidding, 'experiment')} on bidding for promoted impressions" if bidding else "",
        counted(others, "other experiment" if bidding or paragraphs else "experiment")
        if others
        else "",
    ]
    subject = "It also" if paragraphs else "This study"
    experiments = f"{subject} runs {' and '.join(filter(None, runs))}. " if any(runs) else ""
    intervals = (
        "Brackets hold 95% intervals. A difference is <em>clear</em> if its interval leaves out "
        "zero, and otherwise <em>within noise</em>. Intervals make no allowance for the number of "
        "comparisons."
    )
    if paragraphs:
        paragraphs[0] += f" {experiments}".rstrip()
        return [paragraphs[0], paragraphs[1] + Markup(" " + intervals)]
    return [sentence("{}" + intervals, experiments)]

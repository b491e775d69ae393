"""The sections, tables and figures that belong to particular papers."""

from collections.abc import Iterator

from cext3.report import promotion
from cext3.report.exhibit import LAST_STEP, Exhibit, Section
from cext3.report.game_catalogue import grid_section
from cext3.report.promotion.wording import SLIDES
from cext3.study.manifest import MAIN, Manifest

_PAPER = {
    "The paper": "Tanush Talati and Julia Isaac (2026), “Deep Reinforcement Learning for User "
    "Welfare Optimization on Recommendation Systems with Competing Content Creators”. It reports "
    "that trained policies serve users better than user importance reweighting (UIR), a fixed "
    "rule from Yao et al. (2024), arXiv 2404.18319."
}
_FIELD = {
    "The field's games": "Five models of competing creators, each with a known result, from Hron "
    "et al. (arXiv 2206.13102), Acharya et al. (2401.16641), Jagadeesan et al. (2206.13489), Yao "
    "et al. (2302.01971) and Mladenov et al. (ICML 2020)."
}
_ILLUSTRATIONS = {
    (1, "herding", "herding"): (
        "Creators herd around the largest audience",
        "Three groups of users (colours) and five creators (black), at the end of a real run "
        "without intervention, and as placed by hand.",
    ),
    (3, "matching", "matching"): (
        "How users are matched",
        "Relevance falls with distance. The temperature sets how strongly matching favours the "
        "most relevant of four creators.",
    ),
    (6, "epoch", "one_epoch"): (
        "One epoch of a small game",
        "The start; each creator's trial steps, which it keeps if they pay more; and the weights "
        "on pay with which UIR answers.",
    ),
    (7, "environments", "environments"): (
        "The paper's environments",
        "Users by group, the groups' centres (stars), and some creators' first 40 epochs (black), "
        "in the first two coordinates. "
        "In multi_cluster users have several interests, sparse and sparse_random put all centres "
        "on one circle, and in noisy_lbr creators' moves are noisy.",
    ),
    (12, "squashing", "squashing"): (
        "Why the learner SAC corrects its density",
        "It bounds its actions with tanh, which squeezes equal intervals unequally.",
    ),
}
_CLAIM_TERMS = {
    "Learners": "The paper's three trained policies: ppo, sac and td3.",
    "Stress environments": "multi_cluster and sparse, where the paper expects UIR to fall short.",
    "Centroids, residual": "A policy that observes the groups' centres, and one whose action is a "
    "correction to UIR's weights rather than the whole update (multiplicative).",
    "Warm start": "Training that begins from a policy that does next to nothing.",
    "Beyond the slides": "A claim of our own about the slides' experiments, judged alike.",
}


def _illustrations(label: str) -> Iterator[Exhibit]:
    introduction = "These small runs explain the game. They are not results."
    section = Section(
        f"experiment-{label}",
        "The game in pictures",
        introduction,
        experiment=label,
        sources=_PAPER,
        place=-1,
    )
    for (number, name, function), (title, caption) in _ILLUSTRATIONS.items():
        yield Exhibit(
            section,
            "illustrations",
            "figure",
            f"figure{number:02}_{name}",
            f"cext3.papers.illustrations.figures:{function}",
            f"{title} (the paper's Figure {number})",
            caption,
        )


def _field_games(label: str) -> Iterator[Exhibit]:
    from cext3.game.environments import DESCRIPTIONS, FIELD_GAMES

    step, name, home = f"experiment_{label}", f"experiments/{label}", "cext3.papers.field_games"
    section = Section(
        f"experiment-{label}",
        "Do the field's games give their known results?",
        "Five games from other papers run on the same simulator, without intervention. Users and "
        "creators' content are points in a space of tastes, and creators compete for users.",
        experiment=label,
        findings=f"{home}.table:findings",
        terms={game: DESCRIPTIONS[game] for game in FIELD_GAMES}
        | {
            "Welfare": "The mean utility that users get from what they are matched with.",
            "Temperature": "How evenly a user is matched. Near zero, only the best creator counts.",
            "Best-response gap": "What a creator could gain by moving alone, as a share of mean "
            "pay. It is zero in an equilibrium.",
        },
        sources=_FIELD,
    )
    title, caption = "The five games' known results", "Bars are 95% intervals over trials."
    yield Exhibit(section, step, "table", name, f"{home}.table:table")
    yield Exhibit(section, step, "figure", name, f"{home}.figure:figure", title, caption)


def _claims(manifest: Manifest) -> Iterator[Exhibit]:
    has_slides = any(entry.base in promotion.CLAIMS for entry in manifest.experiments.values())
    section = Section(
        "claims",
        "The published claims",
        "Each claim is set beside what this study measured. A number after “Paper” is its section.",
        findings="cext3.papers.verdicts:findings",
        terms=_CLAIM_TERMS,
        sources=_PAPER | SLIDES if has_slides else _PAPER,
        place=2,
    )
    yield Exhibit(section, LAST_STEP, "table", "claims_measured", "cext3.papers.verdicts:measured")
    if (grid := manifest.grids.get(MAIN)) and (uir := grid.method_for("uir")):
        builder, main = "cext3.papers.unpaired:table", grid_section(MAIN, grid)
        yield Exhibit(main, "tables", "table", "unpaired", builder, arguments=(uir,))


def exhibits(manifest: Manifest) -> Iterator[Exhibit]:
    if manifest.claims:
        yield from _claims(manifest)
    shown = {"illustrations": _illustrations, "field_games": _field_games}
    for label, experiment in manifest.experiments.items():
        if experiment.base in shown:
            yield from shown[experiment.base](label)

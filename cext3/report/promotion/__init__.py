"""What is reported for each promotion experiment. Each function takes one stored cell.

A listing gives a short name, the function, and a title, which a caption may follow.
"""

_HERE = "cext3.report.promotion"

TABLES: dict[str, list[tuple[str, str, str]]] = {
    "selection": [
        ("quality", f"{_HERE}.selection:quality_table", "Experiment 1: test quality by selection."),
        (
            "fisher",
            f"{_HERE}.selection:fisher_table",
            "Expected Fisher against each other selection.",
        ),
    ],
    "budget": [
        ("eta", f"{_HERE}.budget:eta_table", "Experiment 2: spending error by learning rate."),
        ("spend", f"{_HERE}.budget:spend_table", "Experiment 2: spend by budget."),
    ],
    "gradients": [
        ("accuracy", f"{_HERE}.gradients:table", "Experiment 3: accuracy of label-free gradients."),
    ],
    "campaign": [
        ("shared", f"{_HERE}.end_to_end:shared_table", "Experiment 4: five competing bidders."),
        ("alone", f"{_HERE}.end_to_end:alone_table", "Experiment 4: bidders at equal spend."),
        (
            "fisher",
            f"{_HERE}.end_to_end:fisher_table",
            "Expected Fisher against each other bidder.",
        ),
    ],
    "frontier": [("beta", f"{_HERE}.frontier:table", "Clicks and model quality by beta.")],
    "pacing": [
        ("markets", f"{_HERE}.pacing:market_table", "The adaptive pacer in steady markets."),
        ("regret", f"{_HERE}.pacing:regret_table", "Regret by campaign length."),
    ],
    "bidders": [
        ("markets", f"{_HERE}.bidders:market_table", "Value lost to hindsight, market by market."),
        ("summary", f"{_HERE}.bidders:summary_table", "Each bidder against its best rival."),
    ],
    "creator": [("noise", f"{_HERE}.creator:table", "Theorem 5: a creator under reward noise.")],
    "cold_start": [
        ("lift", f"{_HERE}.cold_start:table", "Simulated lift from promotion, by prior CTR."),
    ],
    "click_log": [("", "cext3.report.click_log:campaign_table", "Bidders at equal budget.")],
}

_BARS = "Bars are 95% intervals over trials."
_QUALITY = (
    f"Change in the click model's quality after retraining. Higher AUC and lower log loss are "
    f"better. {_BARS}"
)
FIGURES: dict[str, list[tuple[str, str, str]]] = {
    "selection": [
        ("quality", f"{_HERE}.selection:quality_figure", _QUALITY),
        (
            "picks",
            f"{_HERE}.selection:picks_figure",
            "What each method picks, and the uncertainty that remains. Any maps show the first "
            f"trial's pool, laid out by t-SNE on its gradients, with the picks in red. {_BARS}",
        ),
    ],
    "budget": [
        (
            "sweeps",
            f"{_HERE}.budget:figure",
            f"Spending error by learning rate, and spend by budget. {_BARS}",
        ),
    ],
    "gradients": [
        ("accuracy", f"{_HERE}.gradients:figure", f"Label-free against true gradients. {_BARS}"),
    ],
    "campaign": [
        ("quality", f"{_HERE}.end_to_end:quality_figure", _QUALITY),
        (
            "pacing",
            f"{_HERE}.end_to_end:pacing_figure",
            "Spend and shadow price over the campaign. Bands are 95% intervals over trials.",
        ),
    ],
    "frontier": [
        (
            "beta",
            f"{_HERE}.frontier:figure",
            f"Clicks against model quality as beta varies. {_BARS}",
        ),
    ],
    "pacing": [
        (
            "regret",
            f"{_HERE}.pacing:figure",
            f"Value won, and regret, beside the best fixed shadow price. {_BARS}",
        ),
    ],
    "bidders": [
        (
            "markets",
            f"{_HERE}.bidders:figure",
            "Value lost to the hindsight optimum in each market. Less is better. Rules part the "
            f"calm, the shifting and the faulty markets. {_BARS}",
        ),
    ],
    "creator": [
        (
            "noise",
            f"{_HERE}.creator:figure",
            f"A creator's results by the noise in its reward. {_BARS}",
        ),
    ],
    "cold_start": [
        (
            "lift",
            f"{_HERE}.cold_start:figure",
            f"Simulated lift from promotion, by a post's prior CTR. It is not field data. {_BARS}",
        ),
    ],
    "click_log": [
        (
            "",
            "cext3.report.click_log:campaign_figure",
            f"Bidders on the click log, at equal budget. {_BARS}",
        ),
    ],
}

_MODULES = {base: f"{_HERE}.{base}" for base in TABLES} | {"campaign": f"{_HERE}.end_to_end"}
CLAIMS = {
    base: f"{_MODULES[base]}:claims"
    for base in ("selection", "budget", "gradients", "campaign", "pacing", "creator", "cold_start")
}
FINDINGS = {base: f"{module}:findings" for base, module in _MODULES.items()} | {
    "click_log": "cext3.report.click_log:campaign_findings"
}

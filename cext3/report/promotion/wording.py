"""How the page introduces each promotion experiment, and the terms that each one uses."""

from cext3.report.exhibit import Section
from cext3.report.promotion import FINDINGS

SLIDES = {
    "The slides": "A presentation of Yumou Liu, Zhenzhe Zheng, Jiang Rong, Yao Hu, Fan Wu and "
    "Guihai Chen (2026), “Guiding the Recommender: Information-Aware Auto-Bidding for Content "
    "Promotion”, arXiv 2601.20422. They bid for promoted impressions by what these teach a click "
    "model."
}

_CLICK_MODEL = {
    "CTR, pCTR": "The share of impressions that are clicked, and a model's prediction of it.",
}
_QUALITY = _CLICK_MODEL | {
    "AUC": "The chance that the model ranks a clicked impression above an unclicked one. Higher is "
    "better, and 0.5 is guessing.",
    "Log loss": "The error of the model's predicted probabilities. Lower is better.",
}
_INFORMATION = {
    "Coverage": "The slides' measure of information: how well the chosen impressions' gradients "
    "cover those of a validation set.",
    "Expected Fisher": "Our measure, which needs no labels: how much an impression would cut the "
    "variance of the model's predictions.",
    "Entropy": "A simple measure: how unsure the model is of an impression.",
}
_AUCTIONS = {
    "First price, second price": "The winner of an auction pays its own bid, or the best rival's.",
}
_PACING = {
    "Pacer, shadow price": "A pacer spreads a budget over a campaign by moving a shadow price, "
    "which is what a unit of money is worth to the bidder. A higher one lowers bids.",
    "Printed pacer, eta": "The rule as the slides print it, and its learning rate.",
    "Adaptive pacer": "Our default rule, which solves for the shadow price and has no settings.",
}
_BETA = {"Beta": "The weight of clicks in an impression's value. The rest is on information."}
_BIDDERS = _BETA | {
    "Value only": "Bids for clicks alone (beta 1).",
    "Uncertainty only": "Bids for coverage alone (beta 0).",
    "Uniform": "Bids the same for every impression.",
    "pCTR-linear": "Bids in proportion to the pCTR.",
}
_OPTIMUM = {
    "Hindsight optimum": "The most that the budget could have bought had every price been known.",
}

_SECTIONS: dict[str, tuple[str, str, dict[str, str]]] = {
    "selection": (
        "Which impressions teach a click model most?",
        "In the slides' experiment 1, each method picks rows from a pool of synthetic impressions, "
        "and a logistic model is retrained with them.",
        _QUALITY
        | _INFORMATION
        | {
            "Label-free, gated": "Coverage with each gradient estimated before the click is known. "
            "The gate gives a fixed high value to impressions that the model is unsure of.",
            "Uncertainty G": "The slides' measure of the variance left in the model's predictions.",
            "Fisher oracle": "Picks the rows that most reduce G, and sees their labels.",
            "Base model, whole pool": "For scale: no row is added, or all are.",
        },
    ),
    "budget": (
        "Does the pacer keep to its budget?",
        "In the slides' experiment 2, a bidder meets a random rival in first-price auctions, under "
        "several budgets and learning rates.",
        _AUCTIONS | _PACING,
    ),
    "gradients": (
        "Can a gradient be estimated without its label?",
        "A bidder must value an impression before it sees the click. The slides' experiment 3 sets "
        "estimates of the impression's gradient beside the true one.",
        _CLICK_MODEL
        | {
            "Cosine, L2 distance": "Agreement in direction with the true gradient (1 is best), and "
            "distance from it (0 is best).",
            "Analytic": "The smaller of the gradients for a click and for no click.",
            "Zeroth order": "The same, from the model's outputs alone. As printed in the slides it "
            "is too small by the number of parameters; ours is rescaled.",
            "pCTR-weighted, random guess": "The baselines: the two gradients' mean under the pCTR, "
            "and one of them at random.",
        },
    ),
    "campaign": (
        "Does bidding for information give a better click model?",
        "In the slides' experiment 4, bidders buy synthetic impressions, and a neural network is "
        "retrained on what each has won. Five compete in one market, as in the slides; then each "
        "bids alone, so that all spend alike.",
        _QUALITY
        | _INFORMATION
        | _PACING
        | _BIDDERS
        | {"Slides' bidder": "Bids for clicks and coverage, with the printed pacer."},
    ),
    "frontier": (
        "How many clicks does information cost?",
        "A bidder spends one budget on synthetic impressions, at several weights on clicks.",
        _QUALITY | _INFORMATION | _BETA,
    ),
    "pacing": (
        "How near is the pacer to the best in hindsight?",
        "The slides' Theorems 3 and 4 bound a pacer's regret and its spend. Here pacers bid in "
        "steady markets, against several laws of rivals' bids.",
        _AUCTIONS
        | _PACING
        | {"Regret": "The value lost beside the best fixed shadow price in hindsight."},
    ),
    "bidders": (
        "Which bidder copes with shifting and faulty markets?",
        "Each campaign lasts a day. In shifting markets prices move. In faulty ones bids are "
        "rejected for a time, reports are late or partial, or the traffic forecast is wrong.",
        _AUCTIONS
        | _OPTIMUM
        | {
            "Default": "Our bidder, which learns its chance of winning and has no settings.",
            "PID": "A tuned feedback loop on the rate of spending.",
            "Re-solved LP": "A tuned linear programme, solved afresh on recent auctions.",
        },
    ),
    "creator": (
        "Does a noisy reward mislead a creator?",
        "In the slides' Theorem 5, a creator keeps a random change to its content whenever a noisy "
        "reward says that it was better.",
        {"Mean squared gradient": "How far the creator stays from the best content (at 0)."},
    ),
    "cold_start": (
        "Does promotion help weak posts and harm strong ones?",
        "The slides report a field study on private data. This is a simulation of such a feed, in "
        "which each post is run with each kind of promotion and with none.",
        _CLICK_MODEL
        | _INFORMATION
        | _BIDDERS
        | {
            "Naive promotion": "Promotion by the uniform bidder.",
            "Weak, strong posts": "The lowest and highest third by their CTR before promotion.",
            "Earned impressions": "Those that were not paid for.",
            "Pooled, audience-aware": "A platform that rates a post by clicks per impression, and "
            "one that also allows for who saw it.",
        },
    ),
    "click_log": (
        "Which bidder does best on the click log?",
        "Each bidder replays the auctions of the study's own click log, with the same budget.",
        _QUALITY
        | _OPTIMUM
        | _BETA
        | {
            term.lower().replace(" ", "_").replace("-", "_"): meaning
            for term, meaning in (_INFORMATION | _BIDDERS).items()
            if term not in _BETA
        },
    ),
}


def section_of(label: str, base: str) -> Section:
    heading, introduction, terms = _SECTIONS[base]
    return Section(
        f"experiment-{label}",
        heading if label == base else f"{heading} ({label})",
        introduction,
        experiment=label,
        findings=FINDINGS[base],
        terms=terms,
        sources={} if base == "bidders" else SLIDES,
    )

"""The manual's tables and headline figures on bidding."""

from collections.abc import Callable

import pandas as pd

from docgen.published import Published, columns, crossed, intervals, number, numbers


def _read(published: Published, name: str, index: str | None = None) -> pd.DataFrame:
    data = published[f"promotion/{name}"]
    return data.set_index(index, drop=False) if index else data


def _source(published: Published, *names: str) -> str:
    return published.source(*(f"promotion/{name}" for name in names))


def _change(data: pd.DataFrame, column: str = "auc_change") -> pd.Series:
    return intervals(data, column, "+.4f", "")


def _ratio(data: pd.DataFrame, column: str = "ratio_of_auc_gains") -> pd.Series:
    return intervals(data, column, ".2f", "")


def selection(published: Published) -> str:
    data = _read(published, "selection_large_quality", "selection")
    printed = data.published_auc - data.published_auc["Base model"]
    data = data.drop("Base model")
    cells = {
        "Selection": data.selection,
        "AUC change": _change(data),
        "Reported": numbers(printed, "+.4f"),
        "Log loss change": _change(data, "log_loss_change"),
    }
    return columns(cells) + _source(published, "selection_large_quality")


def _fisher_lead(published: Published, name: str) -> str:
    data = _read(published, name)
    cells = {
        "Expected Fisher, against": data.against,
        "AUC lead": _change(data, "auc_difference"),
        "Log loss difference": _change(data, "log_loss_difference"),
        "Ratio of AUC gains": _ratio(data),
    }
    return columns(cells) + _source(published, name)


def fisher_lead(published: Published) -> str:
    return _fisher_lead(published, "selection_large_fisher")


def fisher_lead_unseen(published: Published) -> str:
    return _fisher_lead(published, "selection_unseen_fisher")


def fisher_headline(published: Published) -> str:
    data = _read(published, "selection_unseen_fisher", "against")

    def lead(rival: str, words: str) -> str:
        ratio = number(data.ratio_of_auc_gains[rival], ".1f") or "an uncertain number of"
        doubt = "" if data.auc_difference_low[rival] > 0 else " (within noise)"
        return f"{ratio} times {words}{doubt}"

    coverage = lead("Coverage, label-free", "as much as the slides' label-free coverage")
    gated = lead("Coverage, label-free, gated", "their gated coverage")
    return f"{coverage}, {gated} and {lead('Entropy', 'entropy')}"


def budget_eta(published: Published) -> str:
    data = _read(published, "budget_eta")
    row = pd.Series("Absolute error in spending", data.index)
    cells = numbers(data.absolute_error, ".1f", "%")
    return crossed("η", row, numbers(data.eta, ",g"), cells) + _source(published, "budget_eta")


def budget_spend(published: Published) -> str:
    data = _read(published, "budget_spend")
    cells = {
        "Budget": numbers(data.budget, ",g"),
        "Spent by the printed pacer": intervals(data, "printed_pacer", ".1f"),
        "By the adaptive pacer": intervals(data, "adaptive_pacer", ".1f"),
    }
    return columns(cells) + _source(published, "budget_spend")


def gradients(published: Published) -> str:
    data = _read(published, "gradients_accuracy")
    cells = {
        "Rows": data.rows,
        "Estimate": data.estimate,
        "Cosine": intervals(data, "cosine", ".3f", ""),
        "Reported": numbers(data.published_cosine, ".3f"),
        "L2 distance": intervals(data, "l2_distance", ".2f", ""),
    }
    return columns(cells) + _source(published, "gradients_accuracy")


def competing_bidders(published: Published) -> str:
    names = ("campaign_shared", "campaign_trained_shared")
    brief, trained = (_read(published, name, "bidder") for name in names)
    cells = {
        "Bidder": brief.bidder,
        "Wins": numbers(brief.wins, ".0f"),
        "AUC, 5 epochs": numbers(brief.auc, ".4f"),
        "Reported AUC": numbers(brief.published_auc, ".4f"),
        "Log loss, 5 epochs": numbers(brief.log_loss, ".4f"),
        "Reported log loss": numbers(brief.published_log_loss, ".4f"),
        "AUC, 60 epochs": numbers(trained.auc, ".4f"),
    }
    return columns(cells) + _source(published, *names)


def bidders_alone(published: Published) -> str:
    names = ("campaign_alone", "campaign_trained_alone")
    brief, trained = (_read(published, name, "bidder") for name in names)
    cells = {"Bidder": brief.bidder}
    for epochs, data in ((5, brief), (60, trained)):
        cells[f"AUC change, {epochs} epochs"] = _change(data)
        cells[f"Clicks, {epochs} epochs"] = numbers(data.clicks, ".0f")
    return columns(cells) + _source(published, *names)


def frontier(published: Published) -> str:
    data = _read(published, "frontier_beta")
    cells = numbers(data.clicks, ".0f") + ", " + numbers(data.auc_change, "+.4f")
    shown = crossed("β", data.information, numbers(data.beta, "g"), cells)
    return shown + _source(published, "frontier_beta")


def pacing_markets(published: Published) -> str:
    data = _read(published, "pacing_markets")
    across = data.payment + ", " + numbers(data.budget_per_auction, "g")
    shown = crossed("Rivals", data.rivals, across, numbers(data.value_won, ".1f", "%"))
    least = f"\nThe least that any campaign spent is {data.least_spend.min():.1f}% of its budget."
    return shown + least + _source(published, "pacing_markets")


def pacing_regret(published: Published) -> str:
    data = _read(published, "pacing_regret")
    cells = {
        "Auctions": numbers(data.auctions, ",g"),
        "Adaptive pacer": intervals(data, "adaptive_pacer", ".0f", ""),
        "Printed pacer, η = 1": intervals(data, "printed_pacer", ".0f", ""),
    }
    return columns(cells) + _source(published, "pacing_regret")


def rival_bidders(published: Published) -> str:
    data = _read(published, "bidders_summary")
    losses = {
        name: numbers(data[name.lower().replace(" ", "_")], ".1f", "%")
        for name in ("Default", "PID", "Re-solved LP", "Knowing the win curve")
    }
    cells = {
        "Payment": data.payment,
        "Markets": data.markets,
        **losses,
        "Default's loss over the best rival's": _ratio(data, "ratio_of_losses"),
    }
    return columns(cells) + _source(published, "bidders_summary")


def pacer_headline(published: Published) -> str:
    data = _read(published, "bidders_summary", "payment").query("markets == 'All'")
    first, second = data.ratio_of_losses[["First price", "Second price"]]
    return f"{first:.2f} times as much value at first price, and {second:.2f} at second"


def creator_noise(published: Published) -> str:
    data = _read(published, "creator_noise")
    cells = {
        "Reward noise": numbers(data.noise, "g"),
        "Mean squared gradient": intervals(data, "mean_squared_gradient", ".2f", ""),
        "Bound": numbers(data.bound, ".2f"),
    }
    return columns(cells) + _source(published, "creator_noise")


def cold_start(published: Published) -> str:
    data = _read(published, "cold_start_lift", "bidder").query("platform == 'Pooled' and day == 7")
    weak, strong = (data[data.prior_ctr == third] for third in ("Low", "High"))
    cells = {
        "Bidder": weak.bidder,
        "Weak posts' engagements": intervals(weak, "engagements", "+.0f"),
        "Strong posts' impressions": intervals(strong, "impressions", "+.1f"),
        "Strong posts' unpaid impressions": intervals(strong, "earned_impressions", "+.1f"),
    }
    return columns(cells) + _source(published, "cold_start_lift")


WRITERS: dict[str, Callable[[Published], str]] = {
    writer.__name__: writer
    for writer in (
        *(selection, fisher_lead, fisher_lead_unseen, fisher_headline, budget_eta, budget_spend),
        *(gradients, competing_bidders, bidders_alone, frontier, pacing_markets, pacing_regret),
        *(rival_bidders, pacer_headline, creator_noise, cold_start),
    )
}

"""Bidders compared on a user's click log: verdict, tables and figure of one campaign's cell.

Cells stored by 0.1.0 lack the hindsight optimum, the sweep and the flag `retrained`.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cext3.report.estimate import Estimate
from cext3.report.prose import Finding
from cext3.report.style import colours, panels, plot_intervals
from cext3.report.table import Table
from cext3.study.statistics import Interval, gain_interval, mean_interval

FEWEST_CLICKS = 50
"""With fewer, a count is uncertain by over a quarter, and Student's interval cannot be trusted."""
_CHANCE_ERRORS = 2.58  # A model that knows nothing gets this far above an AUC of 0.5 once in 200.
_OPTIMUM = "hindsight optimum"


class _Contrast(NamedTuple):
    column: str
    heading: str
    spec: str
    better: int
    """The sign of an improvement."""


_CONTRASTS = (
    _Contrast("clicks_gain_pct", "clicks, %", "+.1f", 1),
    _Contrast("auc_gain", "AUC", "+.4f", 1),
    _Contrast("log_loss_change", "log loss", "+.5f", -1),
)


class CampaignVerdict(NamedTuple):
    enough_clicks: bool
    better_than_chance: bool
    sentences: list[str]


def _bidders(cell: xr.Dataset) -> list[str]:
    return [str(name) for name in cell["bidder"].values]


def _contrasts(cell: xr.Dataset) -> tuple[_Contrast, ...]:
    return _CONTRASTS if cell.get("retrained", True) else _CONTRASTS[:1]


def _beats_chance(cell: xr.Dataset) -> bool:
    """Test the AUC of the model that was bid on, by Mann and Whitney's statistic."""
    clicks = cell["test_clicks"].values
    period = "test" if cell.get("retrained", True) else "auctions"
    rate = float((cell["period_clicks"] / cell["period_rows"]).sel(period=period))
    variances = 1 / (12 * clicks * (1 - rate))  # (1 / clicks + 1 / others) / 12
    error = np.sqrt(variances.sum()) / len(clicks)
    return bool(cell["first_auc"].mean() > 0.5 + _CHANCE_ERRORS * error)


def _intervals(cell: xr.Dataset) -> list[list[Interval]]:
    """Return (contrast, bidder) differences from the first bidder, paired by trial."""
    clicks, auc, loss = (cell[name].values for name in ("clicks", "auc", "log_loss"))
    contrasts = [
        [gain_interval(row, clicks[0]) for row in clicks],
        [mean_interval(row - auc[0]) for row in auc],
        [mean_interval(row - loss[0]) for row in loss],
    ][: len(_contrasts(cell))]
    if min(_click_counts(cell)) >= FEWEST_CLICKS and _beats_chance(cell):
        return contrasts
    return [[Interval(found.mean, math.nan, math.nan) for found in row] for row in contrasts]


def _click_counts(cell: xr.Dataset) -> tuple[int, int]:
    """Return the most clicks that any bidder bought, and the clicks that models were tested on."""
    return int(cell["clicks"].sum("trial").max()), int(cell["test_clicks"].sum())


def campaign_verdict(cell: xr.Dataset) -> CampaignVerdict:
    bought, tested = _click_counts(cell)
    if min(bought, tested) < FEWEST_CLICKS:
        logged = int(cell["period_rows"].sel(period="auctions"))
        unused = logged - int(cell["auctions"].sum()) >= cell.sizes["trial"]
        remedy = "Replay more of the log with --auctions" if unused else "A longer log is needed"
        return CampaignVerdict(
            False,
            _beats_chance(cell),
            [
                f"Too few clicks to tell the bidders apart: the best bought {bought} and models "
                f"were tested on {tested}, where each needs {FEWEST_CLICKS}, so no interval is "
                f"given. {remedy}."
            ],
        )
    if not _beats_chance(cell):
        return CampaignVerdict(
            True,
            False,
            [
                "The click model is no better than chance: its AUC on held-out rows is "
                f"{float(cell['first_auc'].mean()):.3f}. Its bids say nothing about the bidders, "
                "so no interval or verdict is given. Check how the columns were read, add "
                "features that predict clicks, or bid on your own model with --pctr-column."
            ],
        )
    reference, *others = _bidders(cell)
    sentences = []
    for contrast, (_, *intervals) in zip(_contrasts(cell), _intervals(cell), strict=True):
        findings = []
        for word, sign in (("better", contrast.better), ("worse", -contrast.better)):
            clear = [
                name
                for name, (_, low, high) in zip(others, intervals, strict=True)
                if sign * low > 0 and sign * high > 0
            ]
            if clear:
                findings.append(f"{word} than {reference}: {', '.join(clear)}")
        found = "; ".join(findings) or f"no bidder differs clearly from {reference}"
        sentences.append(f"On {contrast.heading.removesuffix(', %')}, {found}.")
    return CampaignVerdict(True, True, sentences)


def campaign_findings(cell: xr.Dataset) -> list[Finding]:
    return [Finding("", text, is_headline=True) for text in campaign_verdict(cell).sentences]


def campaign_table(cell: xr.Dataset) -> Table:
    bidders, budget = _bidders(cell), float(cell["budget"].sum())
    data = pd.DataFrame({"bidder": bidders, "budget": budget})
    data["spend"] = cell["spend"].sum("trial").values
    for name in ("won", "clicks"):
        data[name] = cell[name].sum("trial").values.astype(int)
    for name in ("auc", "log_loss"):
        data[name] = cell[name].mean("trial").values
    shown = pd.DataFrame(
        {
            "bidder": bidders,
            "spend": data["spend"].map("{:,.2f}".format),
            "clicks": data["clicks"].map("{:,}".format),
        }
    )
    first_auc = float(cell["first_auc"].mean())
    model = f"The pCTR's AUC is {first_auc:.4f}."
    if cell.get("retrained", True):
        shown["AUC"] = data["auc"].map("{:.4f}".format)
        model = (
            "AUC and log loss are those of the retrained model; before the campaign its AUC was "
            f"{first_auc:.4f}."
        )
    for contrast, intervals in zip(_contrasts(cell), _intervals(cell), strict=True):
        data[[contrast.column + end for end in ("", "_low", "_high")]] = intervals
        texts = [Estimate(found, contrast.spec, better=contrast.better) for found in intervals[1:]]
        shown[f"change in {contrast.heading}"] = ["reference", *texts]
    notes = [
        f"Totals over {cell.sizes['trial']} trials of {int(cell['auctions'].max()):,} auctions, "
        f"with a budget of {budget:,.2f} for each bidder. {model} Changes are paired by trial, "
        "with 95% intervals."
    ]
    if cell["simulated_rivals"]:
        notes.append("The log has no market prices, so rivals' bids are simulated, with median 1.")
    if "optimum_clicks" in cell:
        best = float(cell["optimum_expected_clicks"].sum())
        data["expected_clicks"] = cell["expected_clicks"].sum("trial").values
        data["share_of_optimum"] = data["expected_clicks"] / best
        notes.append(
            f"The {_OPTIMUM} buys {best:,.1f} expected clicks, and {bidders[0]} "
            f"{data['share_of_optimum'][0]:.1%} as many."
        )
    notes += campaign_verdict(cell).sentences
    return Table("Bidders at equal budget", data, shown, notes=notes)


def sweep_table(cell: xr.Dataset) -> Table:
    measures = ["spend", "won", "clicks", "expected_clicks"]
    rows = []
    for share in cell["budget_share"].values:
        at = cell.sel(budget_share=share)
        optimum = {f"optimum_{name}": at[f"sweep_optimum_{name}"].item() for name in measures[2:]}
        for bidder in at["sweep_bidder"].values:
            bought = {n: at[f"sweep_{n}"].sel(sweep_bidder=bidder).item() for n in measures}
            terms = {"budget_share": share, "budget": at["sweep_budget"].item()}
            rows.append(terms | {"bidder": str(bidder)} | bought | optimum)
    data = pd.DataFrame(rows).astype(dict.fromkeys(["won", "clicks", "optimum_clicks"], int))
    data["share_of_optimum"] = data["expected_clicks"] / data["optimum_expected_clicks"]
    shown = pd.DataFrame(
        {
            "budget": (100 * data["budget_share"]).map("{:g}%".format),
            "bidder": data["bidder"],
            "spent": (data["spend"] / data["budget"]).map("{:.1%}".format),
            "clicks": data["clicks"].map("{:,}".format),
            "optimum's clicks": data["optimum_clicks"].map("{:,}".format),
            "expected clicks": data["expected_clicks"].map("{:,.1f}".format),
            "of the optimum's": data["share_of_optimum"].map("{:.1%}".format),
        }
    )
    source = "from the log" if cell["own_pctr"] else "from a model of the training period"
    notes = [
        f"Each row is one campaign of {int(cell['sweep_auctions']):,} auctions, with pCTRs "
        f"{source}. The {_OPTIMUM} knows every price beforehand, pays just that, and buys the "
        "most expected clicks (the sum of pCTRs). At first price no bidder can come as close to "
        "it as at second price, since a winner pays its bid."
    ]
    if not _beats_chance(cell):
        notes.append(
            "The click model is not shown to beat chance, so expected clicks tell only how well "
            "the budget was paced."
        )
    return Table("Budgets against the hindsight optimum", data, shown, notes=notes)


def _plot_sweep(panel: Axes, cell: xr.Dataset, palette: dict[str, str]) -> None:
    shares = 100 * cell["budget_share"]
    panel.plot(shares, cell["sweep_optimum_expected_clicks"], "k.--", label=_OPTIMUM)
    for bought in cell["sweep_expected_clicks"]:
        bidder = str(bought["sweep_bidder"].item())
        panel.plot(shares, bought, ".-", color=palette[bidder], label=bidder)
    panel.set(xlabel="budget, % of the price of all impressions", ylabel="expected clicks")
    panel.legend()


def campaign_figure(cell: xr.Dataset) -> Figure:
    bidders, contrasts, swept = _bidders(cell), _contrasts(cell), "sweep_clicks" in cell
    count = len(contrasts) + int(swept)
    figure, axes = panels(count, columns=2 if count == 4 else 3, size=(4.2, 2.8))
    palette = colours(bidders)
    for panel, contrast, intervals in zip(axes, contrasts, _intervals(cell), strict=False):
        plot_intervals(panel, bidders, intervals, palette)
        direction = "higher" if contrast.better > 0 else "lower"
        panel.set_xlabel(f"change in {contrast.heading} ({direction} is better)")
        panel.locator_params(axis="x", nbins=4)
    if swept:
        _plot_sweep(axes[-1], cell, palette)
    rivals = " and simulated rivals" if cell["simulated_rivals"] else ""
    verdict, certainty = campaign_verdict(cell), "95% intervals"
    if not verdict.enough_clicks:
        certainty = "too few clicks to tell them apart"
    elif not verdict.better_than_chance:
        certainty = "the click model is no better than chance"
    figure.suptitle(
        f"Bidders against {bidders[0]}, at equal budget{rivals} ({certainty})", wrap=True
    )
    return figure

"""Judge each column of a click log by what it alone predicts on held-out rows.

That finds a column that gives the label away, and whole numbers that are codes, not amounts.
"""

from collections.abc import Callable

import numpy as np
from sklearn.linear_model import LogisticRegression

from cext3.errors import InputError
from cext3.promotion.arrays import Array, Flags, Indices
from cext3.promotion.click_log.features import RAREST_CATEGORY, Scale
from cext3.promotion.click_log.trials import split_by_time
from cext3.readers import roles
from cext3.readers.click_log import ClickLog, read_click_log
from cext3.readers.click_options import ClickOptions
from cext3.readers.column import Column, natural_order
from cext3.readers.sheet import listing
from cext3.readers.source import Source

_LEAK_AUC = 0.97
_LEAK_EXPLAINED = 0.6  # of the label's entropy
_PCTR_LEAK_EXPLAINED = 0.9  # A whole model may rightly know more than any one feature.
_FEWEST_CLICKS = 6
_FEWEST_SET = 20
_QUANTILES = np.linspace(0, 1, 17)
_MOST_CODE_ROWS = 200_000
_CODE_EVIDENCE = 2.0  # standard errors

Predict = Callable[[Flags], Array]
"""Fit to the rows of a (rows,) mask, and return click chances for the other rows."""


def screened_log(source: Source, options: ClickOptions) -> ClickLog:
    """Read a log, refuse it if a column leaks the label, and make codes categorical."""
    log = read_click_log(source, options)
    if min(log.clicked.sum(), (~log.clicked).sum()) >= _FEWEST_CLICKS:
        _refuse_leaks(log)
        _recast_codes(log)
    if log.pctrs is not None:
        _drop_idle_features(log)
    return log


def _drop_idle_features(log: ClickLog) -> None:
    """An impression's id or a constant must not make a log of pCTRs pass for one with features."""
    found = log.sheet.roles
    found["numeric"] = [c for c in found["numeric"] if len(np.unique(c.numbers(gaps=True))) > 1]
    found["categorical"] = [
        column
        for column in found["categorical"]
        if (np.bincount(column.labels(gaps=True).codes + 1) >= RAREST_CATEGORY).sum() > 1
    ]


def _held_out(predict: Predict, clicked: Flags) -> Array:
    """Return (rows,) chances from two folds, which share the clicks evenly."""
    first = np.zeros(len(clicked), dtype=bool)
    for label in (True, False):
        first[np.random.default_rng(0).permutation(np.flatnonzero(clicked == label))[::2]] = True
    chances = np.empty(len(clicked))
    chances[~first], chances[first] = predict(first), predict(~first)
    return chances


def _by_category(codes: Indices, clicked: Flags, rarest: int) -> Predict:
    def predict(fitted: Flags) -> Array:
        rows = np.bincount(codes[fitted], minlength=codes.max() + 1)
        # Rare values count as one, so an id that only clicks have is seen for what it is.
        pooled = np.where(rows >= rarest, np.arange(len(rows)), len(rows))[codes]
        rows, clicks = (
            np.bincount(pooled[fitted], weights, len(rows) + 1)
            for weights in (None, clicked[fitted])
        )
        return ((clicks + clicked[fitted].mean()) / (rows + 1))[pooled[~fitted]]

    return predict


def _by_range(values: Array, clicked: Flags) -> Predict:
    def predict(fitted: Flags) -> Array:
        # Each label's own quantiles, so that rare clicks get ranges to themselves.
        seen = [values[fitted & (clicked == label) & ~np.isnan(values)] for label in (True, False)]
        edges = np.unique([np.quantile(s, _QUANTILES, method="lower") for s in seen if len(s)])
        below = np.searchsorted(edges, values)
        codes = 2 * below + (np.append(edges, np.nan)[below] == values)  # an edge is its own range
        return _by_category(np.where(np.isnan(values), 0, codes + 1), clicked, 2)(fitted)

    return predict


def _losses(chances: Array | float, clicked: Flags) -> Array:
    return -np.log(np.where(clicked, chances, 1 - chances))


def _auc(chances: Array, clicked: Flags) -> float:
    others = np.sort(chances[~clicked])
    below = sum(
        np.searchsorted(others, np.sort(chances[clicked]), side).mean()
        for side in ("left", "right")
    )
    return float(below / 2 / len(others))


def _refuse_leaks(log: ClickLog) -> None:
    for role in ("numeric", "categorical", "price", "pctr"):
        for column in log.sheet.roles.get(role, []):
            if column not in log.kept and (evidence := _leak(column, role, log.clicked)):
                raise InputError(
                    f"{column.file}: {column.name!r} {evidence}, so it gives the label away. "
                    "Leave it out with --ignore. If it really is known before the impression is "
                    "shown, --keep uses it as a feature."
                )


def _leak(column: Column, role: str, clicked: Flags) -> str | None:
    """Return the evidence that a column is known only after the click, if there is any."""
    if role == "categorical":
        codes, predictors = column.labels(gaps=True).codes + 1, []
    else:
        values = column.numbers(gaps=True)
        codes, predictors = np.unique(values, return_inverse=True)[1], [_by_range(values, clicked)]
    entropy = _losses(float(clicked.mean()), clicked).mean()
    for predict in [*predictors, _by_category(codes, clicked, 2)]:
        chances = _held_out(predict, clicked)
        auc, explained = _auc(chances, clicked), 1 - _losses(chances, clicked).mean() / entropy
        if role == "pctr":
            leaks = explained > _PCTR_LEAK_EXPLAINED
        else:
            leaks = auc > _LEAK_AUC or explained > _LEAK_EXPLAINED
        if leaks:
            return f"alone predicts clicks on held-out rows with an AUC of {auc:.3f}"
    # A purchase or a like marks few of the clicks, but follows nothing else.
    marked = clicked[codes != np.bincount(codes).argmax()]
    if len(marked) >= _FEWEST_SET and marked.mean() >= 0.98 and clicked.mean() < 0.7:
        return "is set almost only where there is a click"
    return None


def _recast_codes(log: ClickLog) -> None:
    rows = np.concatenate(split_by_time(log)[:-1])[:_MOST_CODE_ROWS]  # No test row has a say.
    clicked, sheet = log.clicked[rows], log.sheet
    if min(clicked.sum(), (~clicked).sum()) < _FEWEST_CLICKS:
        return
    candidates = [column for column in sheet.roles["numeric"] if column not in log.kept]
    found = [c for c in candidates if _are_codes(c.numbers(gaps=True)[rows], clicked)]
    if found:
        sheet.roles["numeric"] = [c for c in sheet.roles["numeric"] if c not in found]
        sheet.assign("categorical", found)
        sheet.roles["categorical"].sort(key=lambda column: natural_order(column.name))
        sheet.notes.append(
            "Taken as categories, which predict held-out clicks better than their numbers do: "
            f"{listing([column.name for column in found])} (see --keep)."
        )


def _are_codes(values: Array, clicked: Flags) -> bool:
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) < 3 or not roles.is_whole(np.nan_to_num(distinct)):
        return False
    if (scale := Scale.of(values)) is None:
        return False
    inputs = np.column_stack([scale.apply(values), np.isnan(values)])

    def by_amount(fitted: Flags) -> Array:
        model = LogisticRegression().fit(inputs[fitted], clicked[fitted])
        return model.predict_proba(inputs[~fitted])[:, 1]

    by_code = _by_category(codes, clicked, RAREST_CATEGORY // 2)
    as_amounts, as_codes = (_losses(_held_out(p, clicked), clicked) for p in (by_amount, by_code))
    gains = as_amounts - as_codes
    return bool(gains.mean() > _CODE_EVIDENCE * gains.std() / np.sqrt(len(gains)))

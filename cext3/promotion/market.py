"""A bidder's picture of its market: what to bid for a given worth, and what that will cost."""

import math
from typing import Any

import numpy as np
from scipy.special import expit

from cext3.promotion.arrays import Floats
from cext3.promotion.win_curve import WinCurve

_MEMORY = 4096  # outcomes that the curve is fitted to
_LONGEST_WAIT = 64  # outcomes between fits
_RECENT = 128  # outcomes that are tested for a shift in the market
_SHIFT_SIGMAS = 4.5
_WIN_CHANCES = expit(np.linspace(-14, 9, 185))  # bidding for more than the last only burns money


class Market:
    """Learns the win curve from wins and losses alone; rivals' bids are never seen.

    `worth` is `Delta / lambda` in money, and `quality` turns money into a score. With `shade`,
    the bid maximises `W(b) (Delta - lambda b)`; otherwise it is the worth itself.
    """

    def __init__(self, first_price: bool, shade: bool) -> None:
        self.first_price = first_price
        self.shade = shade
        self.curve: WinCurve | None = None
        self._prior_log_knee = 0.0
        self._calibration = 1.0  # real over predicted payments
        self._outcomes = np.empty((3, 0))  # log score, won, payment as a score
        self._unfitted: list[tuple[float, float, float]] = []

    def anchor(self, score: float) -> None:
        """Before any outcome, guess that rivals score about this much."""
        self._prior_log_knee = math.log(score)
        self._adopt(WinCurve(self._prior_log_knee))

    def bid(self, worth: float, quality: float) -> float:
        if not self.shade:
            return worth
        log_worth = math.log(worth) + math.log(quality)
        if log_worth <= self._log_worths[0]:
            return worth * math.exp(self._log_scores[0] - self._log_worths[0])
        return math.exp(np.interp(log_worth, self._log_worths, self._log_scores)) / quality

    def expected_payments(self, log_worths: Floats) -> Floats:
        """Expected payments for `log(worth * quality)`, as scores: divide by quality for money."""
        log_payments = np.interp(log_worths, self._log_worths, self._log_payments, left=-np.inf)
        if self.first_price and not self.shade:  # past the table it wins for sure, at its bid
            log_payments += np.clip(log_worths - self._log_worths[-1], 0, 100)
        return self._calibration * np.exp(log_payments)

    @property
    def log_worth_range(self) -> tuple[float, float]:
        """From a `log(worth * quality)` that never wins to one that always does."""
        return float(self._log_worths[0]), float(self._log_worths[-1])

    def observe(self, bid: float, quality: float, won: bool, price: float) -> None:
        self._unfitted.append((math.log(bid) + math.log(quality), won, price * quality))
        if len(self._unfitted) >= min(_LONGEST_WAIT, self._outcomes.shape[1] // 6):
            self._refit()

    def _refit(self) -> None:
        assert self.curve is not None
        curve = self.curve
        self._outcomes = np.hstack([self._outcomes, np.array(self._unfitted).T])[:, -_MEMORY:]
        if self._outcomes.shape[1] > _RECENT and self._has_shifted(curve):
            self._outcomes = self._outcomes[:, -len(self._unfitted) :]
            self._prior_log_knee = curve.log_knee
            curve = WinCurve(curve.log_knee)
        self._unfitted = []
        log_scores, won, payments = self._outcomes
        self._adopt(curve.refitted(log_scores, won, self._prior_log_knee))
        self._calibration = 1.0
        if payments.any():
            predicted = np.exp(np.interp(log_scores, self._log_scores, self._log_payments)).sum()
            cushion = 2 * payments.sum() / won.sum()  # two imagined wins that cost as predicted
            self._calibration = float((payments.sum() + cushion) / (predicted + cushion))

    def _has_shifted(self, curve: WinCurve) -> bool:
        log_scores, won, _ = self._outcomes[:, -_RECENT:]
        chances = curve.probability(log_scores)
        spread = math.sqrt(1 + chances @ (1 - chances))
        return bool(abs((won - chances).sum()) > _SHIFT_SIGMAS * spread)

    def _adopt(self, curve: WinCurve) -> None:
        """Tabulate, for a ladder of scores, the worth that calls for each and its mean payment."""
        self.curve = curve
        self._log_scores = self._log_worths = curve.log_quantile(_WIN_CHANCES)
        if self.shade:  # the first-order condition: worth = s + W(s) / W'(s)
            self._log_worths = self._log_scores + np.log1p(1 / curve.elasticity(self._log_scores))
        if self.first_price:
            self._log_payments = self._log_scores + np.log(_WIN_CHANCES)
        else:  # the integral of s dW
            middles = np.convolve(self._log_scores, [0.5, 0.5])[:-1]
            middles[0] = self._log_scores[0]
            slices = middles + np.log(np.diff(_WIN_CHANCES, prepend=0))
            self._log_payments = np.logaddexp.accumulate(slices)

    def state(self) -> dict[str, Any]:
        return {
            "curve": self.curve,
            "prior_log_knee": self._prior_log_knee,
            "calibration": self._calibration,
            "outcomes": self._outcomes,
            "unfitted": self._unfitted,
        }

    def restore(self, state: dict[str, Any]) -> None:
        if state["curve"] is not None:
            self._adopt(WinCurve(*state["curve"]))
        self._prior_log_knee = state["prior_log_knee"]
        self._calibration = state["calibration"]
        self._outcomes = state["outcomes"]
        self._unfitted = [tuple(outcome) for outcome in state["unfitted"]]

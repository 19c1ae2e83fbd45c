"""How much of the budget a search leaves to the gate."""

import numpy as np

import learnkit as lk
from learnkit.display import Paragraph

from .forecast import FAINT, Forecast

_GATE_SHARES = np.array([0.01, 0.03, 0.075, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6])  # The gate gets one of these.
_RETURNS = 0.25  # The gain grows about as this power of the evaluations that are spent on searching.


class Division:
    """Make it when the search begins."""

    def __init__(self, lab: lk.Lab) -> None:
        self._lab = lab
        self._usual, self._total = lab.reserve, lab.reserve + lab.remaining

    def settle(self, means: np.ndarray, spreads: np.ndarray, errors: np.ndarray, finalists: int = 1) -> None:
        """Keep for the gate what gives the highest expected gain, if the best of these rows is sent to it.

        The first half of the search changes nothing, since its leaders say little of the finalist.
        """
        lab = self._lab
        left = lab.reserve + lab.remaining
        if 2 * (left - self._usual) > self._total - self._usual:
            return
        reserves = np.minimum(self._total * _GATE_SHARES, left)
        forecasts = [Forecast.of(lab, reserve - lab.reserve) for reserve in reserves]
        chances = np.array([one.chances(means, spreads, errors, finalists).prod(axis=-1).max() for one in forecasts])
        gains = chances * (1 - _GATE_SHARES) ** _RETURNS
        # Where acceptance is unlikely, the gate's cases still prove single subdomains and inform the guess.
        lab.keep_for_gate(self._usual if chances.max() < FAINT else reserves[gains.argmax()], finalists)


def note_exhausted(lab: lk.Lab) -> None:
    """Say in the result why the search leaves more than the gate's reserve."""
    lab.note("exhausted", True, show=Paragraph("The search ended early, since it found little that it had not tried."))

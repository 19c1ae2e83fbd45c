"""Which parameters a hypothesis owes its gain to."""

from collections.abc import Sequence

import numpy as np

import learnkit as lk
from learnkit.display import Paragraph

CREDIBLE = 1.645  # An effect of so many standard errors is positive with a probability of 95%.
_NEGLIGIBLE = 0.01  # A change that earns no more than this share of the gain is not worth making.
_MOST_SHOWN = 10


def has_importance(lab: lk.Lab) -> bool:
    """Whether hypotheses are named parameters, each of which can be put back to the incumbent's value."""
    return hasattr(lab.space, "dimensions") and lab.space.contains(lab.incumbent)


def change_price(gain: float, changes: int) -> float:
    """What each of so many changes must earn: a little of the gain, and well under an even share of it."""
    return abs(gain) * min(_NEGLIGIBLE, 0.2 / max(changes, 1))


def note_importance(
    lab: lk.Lab, names: Sequence[str], effects: np.ndarray, errors: np.ndarray, least_share: float
) -> None:
    """Note each parameter's share of the gain, largest first.

    A parameter's effect is the gain that is lost by putting it alone back to the incumbent's value. The list ends
    with the last effect that is either no noise or over the `least_share`, so it never names a small effect and leaves
    out a larger one.
    """
    effects = np.maximum(effects, 0)
    shares, credible = effects / (effects.sum() or 1), effects > CREDIBLE * errors
    named = (credible | (shares > least_share)) & (shares > change_price(1.0, len(names)))
    least = effects[named].min(initial=np.inf)
    rows = [row for row in np.argsort(-effects, kind="stable") if effects[row] >= least]
    shown = [f"{names[row]} ({shares[row]:.0%}{'' if credible[row] else ', unsure'})" for row in rows[:_MOST_SHOWN]]
    rest = f", and {len(rows) - len(shown)} more" if len(rows) > len(shown) else ""
    text = f"The parameters that mattered, by their estimated share of the gain: {', '.join(shown)}{rest}."
    lab.note("importance", {names[row]: float(shares[row]) for row in rows}, show=Paragraph(text) if rows else [])

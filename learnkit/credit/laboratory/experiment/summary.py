"""From the runs of all seeds to the findings on a testbed."""

from collections.abc import Mapping, Sequence

import numpy as np

from learnkit.credit.catalog import Entry
from learnkit.credit.laboratory.experiment.results import Findings, Point, Score
from learnkit.credit.laboratory.experiment.scoring import Run


def findings_of(testbed: Entry, methods: Sequence[Entry], runs: Mapping[str, Sequence[Run]]) -> Findings:
    """The example is the first seed's."""
    first = runs[methods[0].name][0]
    return Findings(
        kind="structural" if methods[0].structural else "temporal",
        labels=tuple(first["labels"]),
        example=tuple(first["truth"]),
        scores={method.name: _score(method, runs[method.name]) for method in methods},
        settings=testbed.settings,
    )


def _score(method: Entry, runs: Sequence[Run]) -> Score:
    curve = []
    for checkpoints in zip(*(run["curve"] for run in runs), strict=True):
        spent, errors, cosines = zip(*checkpoints, strict=True)
        curve.append(Point(spent=max(spent), errors=errors, cosines=cosines))
    gradients = [(run["gradient"][0], run["gradient"][1]) for run in runs if run["gradient"]]
    return Score(
        curve=tuple(curve),
        example=tuple(runs[0]["example"]),
        settings=method.settings,
        bias_share=_bias_share(runs),
        gradients=tuple(gradients) if len(gradients) == len(runs) else (),
    )


def _bias_share(runs: Sequence[Run]) -> float | None:
    """The share of the squared error that the seeds have in common, among the kinds of decision that several met.

    The product of two misses from different seeds has the square of the bias as its mean, whatever their variance.
    """
    names, counts, sums, squares = np.concatenate([run["kinds"] for run in runs]).T
    members = np.unique(names, return_inverse=True)[1]

    def across_seeds(numbers: np.ndarray) -> np.ndarray:
        return np.bincount(members, numbers) ** 2 - np.bincount(members, numbers**2)

    if not (shared := across_seeds(counts) > 0).any():
        return None
    biases = across_seeds(sums)[shared] / across_seeds(counts)[shared]
    whole = np.bincount(members, squares)[shared].sum()
    return float(np.clip(np.bincount(members, counts)[shared] @ biases / whole, 0, 1)) if whole else 0.0

"""The best guess: the hypothesis of the highest expected safe gain, given all that was run. It has no guarantee."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from learnkit.engine.search.promising import most_tested, searched_belief, unfit
from learnkit.engine.store.record import Entry, Stage
from learnkit.engine.store.scoring import Scoring
from learnkit.evaluation import Verdict
from learnkit.evaluation.safe_gain import Belief, worthiest


def best_guess(
    entries: Sequence[Entry],
    first: Entry,
    stages: Sequence[Stage],
    scoring: Scoring,
    subdomains: Sequence[str],
    tolerance: float,
) -> tuple[Entry, dict[str, Belief]]:
    """The entry, which may be that of the incumbent (`first`), and what is believed of it in each subdomain."""
    against_first = [stage for stage in stages if stage.incumbent == first.number and not stage.untested]
    verdicts = [verdict for stage in against_first for verdict in stage.verdicts or ()]
    estimates = {int(number): found for stage in against_first for number, found in stage.estimates.items()}
    numbers = [*(verdict.hypothesis for verdict in verdicts), *estimates]
    if not numbers and not (stages and stages[-1].verdicts is not None):  # The search has not chosen yet.
        numbers = [entry.number for entry in most_tested(entry for entry in entries if entry is not first)]
    beliefs: dict[Entry, list[Belief]] = {}
    for entry in (entries[number] for number in dict.fromkeys(numbers)):
        gains = scoring.common(entry.known, first.results)
        own = [verdict for verdict in verdicts if verdict.hypothesis == entry.number]
        if entry is first or unfit(entry, first, gains, scoring) or any(one.has_hidden_loss for one in own):
            continue
        beliefs[entry] = [_belief(name, gains, own, estimates.get(entry.number, {})) for name in subdomains]
    best = worthiest(beliefs, tolerance)
    if best is None:
        return first, dict.fromkeys(subdomains, Belief(0.0, 0.0))
    return best, dict(zip(subdomains, beliefs[best], strict=True))


def _belief(
    name: str, gains: Mapping[str, np.ndarray], verdicts: Iterable[Verdict], estimate: Mapping[str, Sequence[float]]
) -> Belief:
    """The gate's cases are a fair sample. The search's are not, so its own estimate is preferred to their mean."""
    samples = {verdict.subdomains[name].improvements for verdict in verdicts if name in verdict.subdomains}
    fair = [value for sample in sorted(samples) for value in sample]
    if name in estimate:
        return Belief(*estimate[name]).combined(Belief.of(fair))
    everything = gains[name][:, 0] if name in gains else np.empty(0)
    return searched_belief(everything[~np.isin(everything, fair)]).combined(Belief.of(fair))

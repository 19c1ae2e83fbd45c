"""What was tried, and what that says about where hypotheses win."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from learnkit.engine.store.record import Entry, alike
from learnkit.engine.store.scoring import Scoring
from learnkit.evaluation import Verdict, pwin
from learnkit.evaluation.gate import FEWEST_CASES

_MOST_TESTED = 200
_SPLIT_RISK = 0.05  # A split is only a suggestion, so this is no part of the gate's risk.


@attrs.frozen(kw_only=True)
class Tried:
    """One hypothesis of a run.

    Attributes:
        number: its place in the history; the problem's incumbent is 0.
        hypothesis: the hypothesis itself.
        parents: the numbers of those that it was derived from.
        improvements: its mean by subdomain, against the incumbent of its time.
        cases: how many cases each mean rests on.
        failed: whether it failed on a case, with no penalty to stand in for the result.
        first_evaluation: how many evaluations the run had made when it appeared.
    """

    number: int
    hypothesis: Any
    parents: tuple[int, ...]
    improvements: Mapping[str, float]
    cases: Mapping[str, int]
    failed: bool
    first_evaluation: int

    @property
    def mean(self) -> float:
        """Its mean improvement, subdomains weighing the same; NaN if it has none."""
        return sum(self.improvements.values()) / len(self.improvements) if self.improvements else math.nan


def history(entries: Sequence[Entry], scoring: Scoring) -> tuple[Tried, ...]:
    """Return what became of each hypothesis of a run, in the order in which they appeared."""
    found = [one for group in alike(entries) for one in tried(group, entries[group[0].baseline], scoring)]
    return tuple(sorted(found, key=lambda one: one.number))


def tried(group: Sequence[Entry], baseline: Entry, scoring: Scoring) -> Iterator[Tried]:
    """Score a group that ran on the same cases in one step, which is far quicker than one by one."""
    counts, means = {}, {}
    for name, gains in scoring.by_subdomain([entry.known for entry in group], baseline.results).items():
        known = (~np.isnan(gains[:, :, 0])).sum(axis=1)
        counts[name] = known.tolist()
        means[name] = (np.nansum(gains[:, :, 0], axis=1) / np.maximum(known, 1)).tolist()
    for row, entry in enumerate(group):
        names = [name for name in counts if counts[name][row]]
        yield Tried(
            number=entry.number,
            hypothesis=entry.hypothesis,
            parents=entry.parents,
            improvements={name: means[name][row] for name in names},
            cases={name: counts[name][row] for name in names},
            failed=scoring.penalty is None and bool(entry.faults(baseline)),
            first_evaluation=entry.first_evaluation,
        )


def split(
    subdomains: Sequence[str], verdicts: Sequence[Verdict], entries: Sequence[Entry], scoring: Scoring
) -> tuple[tuple[str, ...], ...]:
    """Return a few groups of subdomains such that some hypothesis wins throughout each, by a greedy set cover.

    The subdomains where none wins are the last group. There are groups only if subdomains conflict: some hypothesis
    wins in one and loses in another. The search's cases show that only if no finalist gains in all of them.
    """
    outcomes = [(_with_status(verdict, "won"), _with_status(verdict, "lost")) for verdict in verdicts]
    gains_everywhere = any(all(found.mean > 0 for found in one.subdomains.values()) for one in verdicts)
    if gains_everywhere and not any(won and lost for won, lost in outcomes):
        return ()
    outcomes += _search_outcomes(entries, scoring)
    if not any(won and lost for won, lost in outcomes):
        return ()
    wins = [won for won, _ in outcomes]
    judged = any(found.n for verdict in verdicts for found in verdict.subdomains.values())
    if not judged and set(subdomains) in wins:  # The gate has said nothing against a win everywhere.
        return ()
    wins = [won for won in wins if not won >= set(subdomains)]  # A win everywhere suggests no split.
    groups, left = [], list(subdomains)
    while group := max(([name for name in left if name in won] for won in wins), key=len, default=[]):
        groups.append(tuple(group))
        left = [name for name in left if name not in group]
    if groups and left:
        groups.append(tuple(left))
    return tuple(groups)


def _with_status(verdict: Verdict, status: str) -> set[str]:
    return {name for name, found in verdict.subdomains.items() if found.status == status}


def _search_outcomes(entries: Sequence[Entry], scoring: Scoring) -> Iterator[tuple[set[str], set[str]]]:
    """Yield where each of the most tested hypotheses wins and loses, by t-tests with Bonferroni's correction."""
    sound = [entry for entry in entries if not entry.faults(entries[entry.baseline])]
    tested = sorted(sound, key=lambda entry: -len(entry.results))[:_MOST_TESTED]
    for entry in tested:
        gains = scoring.common(entry.known, entries[entry.baseline].results)
        pwins = {name: pwin(rows[:, 0]) for name, rows in gains.items() if len(rows) >= FEWEST_CASES}
        level = _SPLIT_RISK / len(tested)
        yield {name for name in pwins if pwins[name] > 1 - level}, {name for name in pwins if pwins[name] < level}

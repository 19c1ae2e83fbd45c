"""How a run ended, as a plain record. `learnkit.Result` is this with a display."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs

from learnkit.checks import check_number
from learnkit.display import Blocks, Units
from learnkit.display.notes import note_blocks, note_data
from learnkit.engine.journal import Recorded
from learnkit.engine.search.lab import Lab
from learnkit.engine.store.record import (
    Entry,
    Kind,
    Stage,
    champions,
    last_attempt,
    latest_selector,
    near_miss,
    since_handover,
    standing,
    total_cost,
)
from learnkit.engine.store.scoring import Scoring
from learnkit.engine.store.zeros import zero_warnings
from learnkit.errors import LearnkitError
from learnkit.evaluation import Gate, SubdomainVerdict, Verdict
from learnkit.evaluation.gate import sets_holdout
from learnkit.evaluation.normalization import Measure
from learnkit.evaluation.safe_gain import Belief, safe_gain
from learnkit.evaluation.wording import guarantee
from learnkit.problem.problem import Problem
from learnkit.results import advice, history
from learnkit.results.guess import best_guess
from learnkit.results.news import News, news
from learnkit.spaces.codec import belongs, describe, encode, plain_text


class BySubdomain(dict[str, Any]):
    """A hypothesis for each subdomain, as `Result.proven` is. `save` and `load` keep it whole."""


@attrs.frozen(kw_only=True, slots=False, eq=False, repr=False)
class Findings:
    """All that a run found; see `learnkit.Result`."""

    problem: Problem | None
    evaluations: int
    journal: Path | None
    repeated: bool = False
    rechecked: int = 0
    running: bool = False
    _space: Any
    _scoring: Scoring
    _entries: list[Entry]
    _stages: list[Stage]
    _call: int | None = None
    _has_zeros: bool = True
    _remarks: tuple[str, ...] = ()
    _open_lab: Callable[[int], Lab] | None = None

    @property
    def accepted(self) -> bool:
        """Whether a candidate passed the gate in every subdomain."""
        return standing(self._stages) is not None

    @property
    def best(self) -> Any:
        """That candidate, else the incumbent."""
        return self.verdict.hypothesis if self.accepted else self.incumbent

    @property
    def incumbent(self) -> Any:
        """The problem's own, which `verdict` compares with."""
        return self._incumbent_entry.hypothesis

    @property
    def proven(self) -> Mapping[str, Any]:
        """For each subdomain, the hypothesis to use there: its champion if it has one, else the incumbent.

        A champion is a finalist that was shown to win there, and that no later one has beaten.
        It shares one risk with `accepted`. With a tolerance or constraints, it promises the gate's claim: no worse
        than the tolerance, and every constraint met.
        """
        proofs = self.proofs
        return BySubdomain({name: proofs[name][0] if name in proofs else self.incumbent for name in self._subdomains})

    @property
    def guarantee(self) -> str:
        """What `accepted` and `proven` promise for any noise, in a sentence. It is empty if nothing is proven."""
        found = {name: evidence for name, (_, evidence) in self.proofs.items()}
        return guarantee(found, self._scoring.measures[0], self.deciding_gate.tolerance)

    @property
    def guess(self) -> Any:
        """The one hypothesis with the highest expected safe gain, given all that was run. It has no guarantee.

        That is `best` if a candidate was accepted, and the incumbent if every other is too likely to harm a subdomain.
        """
        return self._guess[0].hypothesis

    @cached_property
    def verdict(self) -> Verdict:
        """That of the accepted finalist, else of the nearest miss, else an empty one with its reason."""
        if found := standing(self._stages) or near_miss(self._stages):
            return self._named(found)
        if not self.finished:
            why = "it is still running" if self.running else "the same command resumes it"
            return Verdict(reason=f"The run has not reached a verdict yet; {why}.")
        last = self._stages[-1]
        if self.evaluations == self._incumbent_entry.evaluations and (last.seconds or last.total_cost):
            limit = "time" if last.seconds else "total cost"
            return Verdict(reason=f"The search tested no candidate in the {limit} that it had. Give it more.")
        return Verdict(reason="The search found no candidate that looked better than the incumbent.")

    @cached_property
    def verdicts(self) -> tuple[Verdict, ...]:
        """Every finalist's, against the incumbent of its round."""
        return tuple(self._named(verdict) for stage in self._stages for verdict in stage.verdicts or ())

    @property
    def alternatives(self) -> tuple[Verdict, ...]:
        """After a refusal, the other finalists that won where the nearest miss did not."""
        blocked = () if self.accepted else self.verdict.blockers
        return tuple(self._named(one) for one in self._latest if any(_won(one, name) for name in blocked))

    @cached_property
    def split(self) -> tuple[tuple[str, ...], ...]:
        """After a refusal, groups of subdomains that could each have a hypothesis of its own, for `learn_subspaces`."""
        if self.accepted or not self.finished:
            return ()
        return history.split(self._stages[-1].subdomains, self._latest, self._entries, self._scoring)

    @cached_property
    def history(self) -> tuple[history.Tried, ...]:
        """Every hypothesis that the run met, in order, from the incumbent on."""
        return history.history(self._entries, self._scoring)

    @cached_property
    def news(self) -> News:
        """What the latest call changed, what stands from earlier ones, and the risk of this call alone."""
        call = self._call if self._call is not None or not self._stages else self._stages[-1].call["number"]
        held = champions(self._stages, self._incumbent_entry.number, self.gate.tolerance)
        return news(self._stages, call or 0, held, self._subdomains, self._entries, self._scoring)

    @property
    def notes(self) -> dict[str, Any]:
        """What the strategy left with `lab.note`."""
        return {name: note_data(note) for stage in self._stages for name, note in stage.notes.items()}

    @property
    def finished(self) -> bool:
        """False only for the journal of a run that was interrupted, or is still going."""
        return bool(self._stages) and self._stages[-1].finished

    @property
    def gate(self) -> Gate:
        """The settings of the latest attempt."""
        return self._stages[-1].gate if self._stages else Gate()

    @property
    def attempts(self) -> int:
        """How many times finalists were put to the gate."""
        return sum(bool(stage.finalists) for stage in self._stages)

    @property
    def risk(self) -> float:
        """A bound on the chance of a wrong claim, over all attempts. A fixed Δ bounds nothing: that gives 1."""
        spent = sum(stage.risk for stage in self._stages if stage.finalists)
        return min(round(spent, 12), 1.0) or self.gate.risk

    @cached_property
    def total_cost(self) -> float:
        """The sum of all results, censored ones included: what the run cost, if the objective is a cost."""
        return total_cost(self._entries)

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """Failed evaluations, defaults that were applied, and whatever else should not pass in silence."""
        zeros = zero_warnings(self._entries, self._scoring) if self._has_zeros else ()
        return tuple(dict.fromkeys([*self._remarks, *self._events(), *self._failures(), *zeros]))

    def describe(self, hypothesis: Any) -> str:
        """A hypothesis as text, whether or not it belongs to the space."""
        known = hasattr(self._space, "describe") and belongs(self._space, hypothesis)
        return describe(self._space, hypothesis) if known else plain_text(hypothesis)

    def lab(self, budget: int) -> Lab:
        """A new lab with this budget, on the same search cases, in this process, facing the problem's own incumbent."""
        if self._open_lab is None:
            raise LearnkitError("This result was read from a journal. Call learn on that journal to get its problem.")
        check_number("budget", budget, least=0)
        return self._open_lab(budget)

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        costly = self.objective_is_cost and self.total_cost < float("inf")
        return {
            "accepted": self.accepted,
            "finished": self.finished,
            "running": self.running,
            "best": self._encoded(self.best),
            "description": self.describe(self.best),
            "proven": {name: self._encoded(hypothesis) for name, hypothesis in self.proven.items()},
            "proven_in": list(self.proofs),
            "guess": self._encoded(self.guess),
            "retest": self.retest and attrs.asdict(self.retest),
            "evaluations": self.evaluations,
            **({"total_cost": self.total_cost} if costly else {}),
            "risk": self.risk,
            "guarantee": self.guarantee,
            "news": attrs.asdict(self.news),
            "verdict": self._verdict_dict(self.verdict),
            "verdicts": [self._verdict_dict(verdict) for verdict in self.verdicts],
            "split": [list(group) for group in self.split],
            "warnings": list(self.warnings),
            "notes": self.notes,
        }

    @property
    def units(self) -> Units:
        """How to read an improvement of the objective: `units.signed(0.5)` is "+39%" for a cost."""
        return _units(self._scoring.measures[0])

    @property
    def constraint_units(self) -> dict[str, Units]:
        """The same for each constrained measure."""
        return {str(measure.name): _units(measure) for measure in self._scoring.measures[1:]}

    @property
    def note_blocks(self) -> Blocks:
        """The strategy's notes as blocks of `learnkit.display`."""
        stored = {name: note for stage in self._stages for name, note in stage.notes.items()}
        return [note_blocks(name, note) for name, note in stored.items()]

    @property
    def selector_data(self) -> dict[str, Any] | None:
        """The latest selector that was learned against this incumbent. It names hypotheses by `hypothesis_at`."""
        return latest_selector(self._stages)

    def hypothesis_at(self, number: int) -> Any:
        """The hypothesis with this place in the history."""
        return self._entries[number].hypothesis

    @property
    def latest_stage(self) -> Stage | None:
        """The record of the latest search or attempt at the gate, with the settings of its call."""
        return self._stages[-1] if self._stages else None

    @property
    def seconds(self) -> float:
        """The time that the latest call has taken, over all of its resumptions."""
        return sum(stage.elapsed for stage in self._stages if stage.call == self._stages[-1].call)

    @property
    def failures(self) -> int:
        """How many evaluations failed."""
        return sum(len(entry.failures) for entry in self._entries)

    @cached_property
    def proofs(self) -> dict[str, tuple[Any, SubdomainVerdict]]:
        """Where something is proven: what, and on what evidence."""
        found = champions(self._stages, self._incumbent_entry.number, self.gate.tolerance)
        names = [name for name in self._subdomains if name in found]
        return {name: (self._entries[found[name].hypothesis].hypothesis, found[name].evidence) for name in names}

    @property
    def _incumbent_entry(self) -> Entry:
        return self._entries[self._stages[-1].first if self._stages else 0]

    @cached_property
    def _guess(self) -> tuple[Entry, dict[str, Belief]]:
        if found := standing(self._stages):
            beliefs = {name: Belief.of(one.improvements) for name, one in found.subdomains.items()}
            return self._entries[found.hypothesis], beliefs
        return best_guess(
            self._entries, self._incumbent_entry, self._stages, self._scoring, self._subdomains, self.gate.tolerance
        )

    @property
    def guess_outlook(self) -> tuple[float, float] | None:
        """The chance that the guess harms no subdomain, and its mean improvement; None if it is the incumbent."""
        entry, beliefs = self._guess
        if entry is self._incumbent_entry:
            return None
        chance = safe_gain(list(beliefs.values()), self.gate.tolerance)[0]
        return chance, sum(one.mean for one in beliefs.values()) / len(beliefs)

    @cached_property
    def retest(self) -> advice.Retest | None:
        """After a refusal, what a retest of the nearest miss would take, if one could prove more."""
        miss = near_miss(self._stages) if self.finished else None
        share = self.gate.holdout if sets_holdout(self.gate) else 1.0
        return advice.retest(miss, self._stages[-1].fresh, self._scoring.repeats, share) if miss else None

    @property
    def deciding_gate(self) -> Gate:
        """The gate that `verdict` comes from."""
        passed = [stage for stage in self._stages if any(one.accepted for one in stage.verdicts or ())]
        return passed[-1].gate if self.accepted and passed else self.gate

    @property
    def turned_down(self) -> list[Verdict]:
        """The verdicts of candidates that were last given to `confirm`, if an earlier winner stands instead."""
        if not self.accepted or self._stages[-1].kind is not Kind.CONFIRM:
            return []
        verdicts = self._stages[-1].verdicts or []
        return [] if any(one.accepted for one in verdicts) else list(map(self._named, verdicts))

    @property
    def objective_is_cost(self) -> bool:
        """Whether the user has said that the objective is a cost which they pay."""
        capped = any(entry.censored or entry.superseded for entry in self._entries)
        return capped or any(stage.total_cost for stage in self._stages)

    @property
    def _subdomains(self) -> list[str]:
        if self.problem:
            return list(self.problem.subdomains)
        return self._stages[-1].subdomains if self._stages else []

    @property
    def _latest(self) -> list[Verdict]:
        attempt = last_attempt(self._stages)
        return attempt.verdicts or [] if attempt else []

    def _named(self, verdict: Verdict) -> Verdict:
        return attrs.evolve(verdict, hypothesis=self._entries[verdict.hypothesis].hypothesis)

    def _verdict_dict(self, verdict: Verdict) -> dict[str, Any]:
        return {"description": self.describe(verdict.hypothesis) if verdict.subdomains else None, **verdict.to_dict()}

    def _encoded(self, hypothesis: Any) -> Any:
        if isinstance(hypothesis, Recorded):
            return hypothesis.data
        try:  # `confirm` needs no space.
            return encode(self._space, hypothesis) if self._space is None or belongs(self._space, hypothesis) else None
        except LearnkitError:
            return None

    def _events(self) -> Iterator[str]:
        for stage in since_handover(self._stages):
            if stage.kind is Kind.AUDIT and stage.call == self._stages[-1].call:
                withdrawn = "A hypothesis that passed earlier is withdrawn: it does not hold in the added subdomains."
                yield from (f"{withdrawn} {one.reason}" for one in stage.verdicts or () if not one.accepted)
            if stage.abandoned:
                yield (
                    "The resumed search took another path than before, as when a strategy has randomness besides "
                    "lab.rng. It began again, with its earlier evaluations available through lab.recall."
                )
            elif stage.stop_after is not None and stage.kind in (Kind.SEARCH, Kind.SELECT):
                yield "The callback stopped the search."

    def _failures(self) -> Iterator[str]:
        incumbents, penalty = {stage.incumbent for stage in self._stages}, self._scoring.penalty
        for whose, fate, group in (
            ("incumbent's", "those cases were left out", [one for one in self._entries if one.number in incumbents]),
            ("candidates'", "those rank last", [one for one in self._entries if one.number not in incumbents]),
        ):
            if example := next(filter(None, (one.faults() for one in group)), None):
                places = Counter(slot[0] for one in group for slot in one.failures)
                where = ", ".join(f"{count} in {name}" for name, count in sorted(places.items()))
                outcome = fate if penalty is None else f"each scored the penalty of {penalty:g}"
                count, how = places.total(), example[0][1].summary
                yield f"{count} of the {whose} evaluations failed ({where}); {outcome}. For example: {how}."


def _units(measure: Measure) -> Units:
    return Units(measure.normalization, measure.maximize, measure.name)


def _won(verdict: Verdict, name: str) -> bool:
    return name in verdict.subdomains and verdict.subdomains[name].status == "won"

"""How a run ended."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs

from learnkit.checks import check_number
from learnkit.engine import history
from learnkit.engine.journal import Recorded, read_contents
from learnkit.engine.lab import Lab
from learnkit.engine.problem import Problem
from learnkit.engine.record import FIRST, Entry, Stage, standing
from learnkit.engine.scoring import Scoring
from learnkit.errors import LearnkitError, blaming
from learnkit.evaluation import Gate, Verdict
from learnkit.spaces.codec import belongs, decode, describe, encode, plain_text


@attrs.frozen(kw_only=True, slots=False, eq=False, repr=False)
class Result:
    """A new incumbent, or the old one and why. With a journal, it covers all of the journal's runs.

    Attributes:
        problem: None for a result that was read from a journal.
        evaluations: calls of `evaluate`.
    """

    problem: Problem | None
    evaluations: int
    _space: Any
    _scoring: Scoring
    _entries: list[Entry]
    _stages: list[Stage]
    _remarks: tuple[str, ...] = ()
    _open_lab: Callable[[int], Lab] | None = None

    @property
    def accepted(self) -> bool:
        """Whether a candidate passed the gate."""
        return standing(self._stages) is not None

    @property
    def best(self) -> Any:
        """That candidate, else the incumbent."""
        return self.verdict.hypothesis if self.accepted else self.incumbent

    @property
    def incumbent(self) -> Any:
        """The problem's own, which `verdict` compares with."""
        return self._entries[FIRST].hypothesis

    @cached_property
    def verdict(self) -> Verdict:
        """That of the accepted finalist, else of the nearest miss, else an empty one with its reason."""
        if found := standing(self._stages) or max(self._latest, key=_nearness, default=None):
            return self._named(found)
        if not self.finished:
            return Verdict(reason="The run has not reached a verdict yet; the same command resumes it.")
        if self.evaluations == len(self._entries[FIRST].results) and self._stages[-1].seconds:
            return Verdict(reason="The search tested no candidate in the time that it had. Give it more.")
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

    @property
    def notes(self) -> dict[str, Any]:
        """What the strategy left with `lab.note`."""
        return {name: data for stage in self._stages for name, data in stage.notes.items()}

    @property
    def finished(self) -> bool:
        """False only for the journal of a run that was interrupted, or is still going."""
        return bool(self._stages) and self._stages[-1].verdicts is not None

    @property
    def gate(self) -> Gate:
        return Gate(**self._stages[-1].call["gate"]) if self._stages else Gate()

    @property
    def attempts(self) -> int:
        """How many times finalists were put to the gate."""
        return sum(bool(stage.finalists) for stage in self._stages)

    @property
    def risk(self) -> float:
        """A bound on the chance of a wrong acceptance, over all attempts. A fixed Δ bounds nothing: that gives 1."""
        spent = sum(stage.risk for stage in self._stages if stage.finalists)
        return min(round(spent, 12), 1.0) or self.gate.risk

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """Failed evaluations, defaults that were applied, and whatever else should not pass in silence."""
        refusals = [
            f"A hypothesis that passed earlier is withdrawn: it does not hold in the added subdomains. {one.reason}"
            for stage in self._stages
            for one in stage.verdicts or ()
            if stage.kind == "audit" and not one.accepted
        ]
        return (*self._remarks, *refusals, *self._failures())

    def describe(self, hypothesis: Any) -> str:
        """As text, whether or not it belongs to the space."""
        known = hasattr(self._space, "describe") and belongs(self._space, hypothesis)
        return describe(self._space, hypothesis) if known else plain_text(hypothesis)

    def lab(self, budget: int) -> Lab:
        """A new lab on the same search cases, in this process, facing the problem's own incumbent."""
        if self._open_lab is None:
            raise LearnkitError("This result was read from a journal. Call learn on that journal to get its problem.")
        check_number("budget", budget, least=0)
        return self._open_lab(budget)

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        return {
            "accepted": self.accepted,
            "finished": self.finished,
            "best": self._encoded(self.best),
            "description": self.describe(self.best),
            "evaluations": self.evaluations,
            "risk": self.risk,
            "verdict": self._verdict_dict(self.verdict),
            "verdicts": [self._verdict_dict(verdict) for verdict in self.verdicts],
            "split": [list(group) for group in self.split],
            "warnings": list(self.warnings),
            "notes": self.notes,
        }

    def rows(self, table: str = "verdicts") -> list[dict[str, Any]]:
        """A tidy table, for a data frame or a CSV file: "verdicts", "history" or "cases"."""
        from learnkit.report.tidy import result_rows

        return result_rows(self, table)

    def __str__(self) -> str:
        from learnkit.report.text import result_text

        return result_text(self)

    def __repr__(self) -> str:
        return f"Result(accepted={self.accepted}, best={self.best!r:.200}, evaluations={self.evaluations})"

    def _repr_html_(self) -> str:
        from learnkit.report.page import embed

        return embed(self)

    @property
    def _latest(self) -> list[Verdict]:
        return next((stage.verdicts for stage in reversed(self._stages) if stage.verdicts), [])

    def _named(self, verdict: Verdict) -> Verdict:
        return attrs.evolve(verdict, hypothesis=self._entries[verdict.hypothesis].hypothesis)

    def _verdict_dict(self, verdict: Verdict) -> dict[str, Any]:
        return {"description": self.describe(verdict.hypothesis) if verdict.subdomains else None, **verdict.to_dict()}

    def _encoded(self, hypothesis: Any) -> Any:
        if isinstance(hypothesis, Recorded):
            return hypothesis.data
        try:  # `confirm` needs no space
            return encode(self._space, hypothesis) if self._space is None or belongs(self._space, hypothesis) else None
        except LearnkitError:
            return None

    def _failures(self) -> Iterator[str]:
        incumbents, penalty = {stage.incumbent for stage in self._stages}, self._scoring.penalty
        for whose, fate, group in (
            ("incumbent's", "those cases were left out", [one for one in self._entries if one.number in incumbents]),
            ("candidates'", "those rank last", [one for one in self._entries if one.number not in incumbents]),
        ):
            if example := next(filter(None, (one.fault() for one in group)), None):
                places = Counter(slot[0] for one in group for slot in one.failures)
                where = ", ".join(f"{count} in {name}" for name, count in sorted(places.items()))
                outcome = fate if penalty is None else f"each scored the penalty of {penalty:g}"
                count, how = places.total(), example[1].summary
                yield f"{count} of the {whose} evaluations failed ({where}); {outcome}. For example: {how}."


def read_journal(path: str | os.PathLike[str], space: Any = None) -> Result:
    """The result that a journal holds, finished or not. Without the space, hypotheses have only `.data` and `.text`."""
    if not Path(path).exists():
        raise LearnkitError(f"There is no journal {path}.")
    contents = read_contents(Path(path))
    if not contents.entries:
        raise LearnkitError(f"The journal {path} holds nothing yet.")
    for (entry, slot), measurement in contents.unfinished.items():
        entry.keep(slot, measurement)
    if space is not None:
        with blaming(path):
            for entry in contents.entries:
                if entry.number != FIRST or entry.hypothesis.data is not None:  # None: it lay outside the space
                    entry.hypothesis = decode(space, entry.hypothesis.data)
    scoring = Scoring.from_dict(contents.facts["scoring"])
    return Result(
        problem=None,
        evaluations=contents.spent,
        space=space,
        scoring=scoring,
        entries=contents.entries,
        stages=contents.stages,
    )


def _won(verdict: Verdict, name: str) -> bool:
    return name in verdict.subdomains and verdict.subdomains[name].status == "won"


def _nearness(verdict: Verdict) -> tuple[bool, int, float, float]:
    found = verdict.subdomains.values()
    lost = any(one.status == "lost" for one in found)
    return not lost, sum(one.passed for one in found), verdict.pwin, verdict.mean

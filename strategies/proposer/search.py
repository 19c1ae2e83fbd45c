"""The loop: brief the proposer, read its replies, race them, and now and then tune the numbers in the best."""

import inspect
import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import learnkit as lk
from learnkit.display import PageOnly, Paragraph
from learnkit.phrases import counted
from learnkit.problem.secrets import without_secrets

from .archive import Archive, Tested
from .asking import LONGEST_MESSAGE, Asker, ProposerUnavailable, Reply
from .brief import Brief, Failure, Parent
from .texts import Texts
from .tuner import Tuner

_log = logging.getLogger("learnkit")

_FAILURES_SHOWN = 3  # Enough to steer away from a mistake, without crowding out the parents.
_RECALLED = 6  # So many of an earlier search's hypotheses are taken up: those that it tested most.
_SPARE_TESTS = 3  # The panel leaves evaluations for so many more newcomers, which pays for the final choice.


class Search:
    """One search of the strategy `Proposer`."""

    def __init__(self, lab: lk.Lab, propose: Callable[[Brief], Any], task: str | None, timeout: float) -> None:
        self._lab = lab
        self._task = _docstring(lab.problem.evaluate) if task is None else task
        self._archive, self._texts = Archive(lab), Texts(lab.space)
        self._asker = Asker(lab, propose, timeout, self._texts)
        self._tuner = Tuner(lab, self._archive, self._texts)
        self._failures: deque[Failure] = deque(maxlen=_FAILURES_SHOWN)
        self._counts = dict.fromkeys(["proposals", "unanswered", "unreadable", "repeated", "failed", "tested"], 0)
        self._last_fault = ""

    def run(self, proposals: int, concurrency: int) -> Iterator[list[Any]]:
        """Yield the best candidate after each batch of `concurrency` proposals."""
        lab, asker, first = self._lab, self._asker, len(self._asker.earlier)
        if first >= proposals > 0:
            _log.warning("The journal has used up its %d proposals. To get more, raise `proposals`.", proposals)
        self._race(self._inherited(), max(proposals - first, 0))
        yield self._shortlist()
        for number in range(first, proposals, concurrency):
            size = min(concurrency, proposals - number, lab.remaining // self._archive.least_test_cost)
            if size < 1 or asker.halt:
                break
            left = proposals - number - size
            briefs = [self._brief(number + place) for place in range(size)]
            if replies := asker.ask(briefs, last=not left):
                self._consider(replies, left)
                yield self._shortlist()
            self._tuner.step(size, 0 if asker.halt else left)
            yield self._shortlist()
        self._report()
        if self._shortlist():
            self._archive.resize(lab.remaining, 0)
            yield self._shortlist()

    def _inherited(self) -> list[Any]:
        """The user's starts, the best of the earlier searches, and the proposals that those paid for but never ran."""
        lab, texts = self._lab, self._texts
        texts.is_new(lab.incumbent)
        starts = list(filter(texts.is_new, lab.starts))
        known = [each for each, _ in sorted(lab.recall(), key=lambda pair: -len(pair[1])) if texts.is_new(each)]
        paid = [texts.read(text) for reply in self._asker.earlier for text in reply.get("texts", ())]
        untried = [each for each in paid if not isinstance(each, Failure) and texts.is_new(each)]
        return [*starts, *known[:_RECALLED], *untried]

    def _brief(self, number: int) -> Brief:
        space = self._lab.space
        return Brief(
            number=number,
            task=self._task,
            syntax=space.syntax() if hasattr(space, "syntax") else "",
            parents=tuple(
                self._parent(each) for each in self._archive.parents() if self._texts.belongs(each.hypothesis)
            ),
            failures=tuple(self._failures),
        )

    def _parent(self, tested: Tested) -> Parent:
        means, is_incumbent = tested.means, tested.hypothesis is self._lab.incumbent
        worst = min(means, key=means.__getitem__)
        return Parent(
            text=self._texts.write(tested.hypothesis),
            improvements=means,
            worst_subdomain=worst,
            worst_case=None if is_incumbent else tested.worst_case(worst),
            is_incumbent=is_incumbent,
        )

    def _consider(self, replies: Iterable[Reply], proposals_left: int) -> None:
        """Race the texts that are new and can be read, and keep account of the others."""
        newcomers, leader = [], self._archive.members[0].hypothesis
        for reply in replies:
            self._counts["proposals"] += 1
            if "error" in reply:
                self._count("unanswered", reply["error"])
            for text in reply.get("texts", ()):
                if isinstance(read := self._texts.read(text), Failure):
                    self._count("unreadable", read.message, text)
                elif not self._texts.is_new(read):
                    self._count("repeated", "It is the same as an earlier version.", text)
                else:
                    self._lab.derive(read, leader)
                    newcomers.append(read)
        self._note()  # The budget may end in the race.
        if not newcomers:
            return
        failed = self._race(newcomers, proposals_left)
        for hypothesis, message in failed:
            self._count("failed", message, self._texts.write(hypothesis))
        self._counts["tested"] += len(newcomers) - len(failed)
        self._note()

    def _race(self, newcomers: list[Any], proposals_left: int) -> list[tuple[Any, str]]:
        """Race them on a panel that leaves as much for each of those to come. Returns the failures."""
        counts = self._counts
        raced = counts["tested"] + counts["failed"] + len(newcomers)
        per_proposal = max(raced / counts["proposals"], 1) if counts["proposals"] else 1
        to_come = len(newcomers) + proposals_left * per_proposal + _SPARE_TESTS
        self._archive.resize(self._lab.remaining * (1 - self._tuner.share), to_come)
        return self._archive.race(newcomers)

    def _count(self, kind: str, message: str, text: str | None = None) -> None:
        """Count a fault. If it lies in a text, the next briefs tell of it."""
        self._counts[kind] += 1
        self._last_fault = without_secrets(message)[:LONGEST_MESSAGE]
        if text is not None:
            self._failures.append(Failure(text=text, message=self._last_fault))

    def _note(self) -> None:
        outcomes = [f"{count:,} {kind}" for kind, count in self._counts.items() if count and kind != "proposals"]
        summary = f"{counted(self._counts['proposals'], 'proposal')}: {', '.join(outcomes) or 'none tested'}."
        fault = Paragraph(f"The last fault: {self._last_fault}") if self._last_fault else None
        data = {**self._counts, "last_fault": self._last_fault}
        self._lab.note("proposer", data, show=[Paragraph(summary), PageOnly(fault)])

    def _report(self) -> None:
        """Say so if the proposer was of no use, since the verdict alone would not tell why."""
        if free := len(self._asker.failed):
            self._counts["proposals"] -= free
            self._counts["unanswered"] -= free
            self._note()
        halt, made = self._asker.halt, self._counts["proposals"]
        if isinstance(halt, ProposerUnavailable) and not self._shortlist():
            raise halt
        if halt:
            _log.warning("The search ends early, at proposal %d. %s", made + 1, halt)
        elif made and not self._counts["tested"]:
            _log.warning("None of %d proposals could be used. The last: %r", made, self._last_fault)

    def _shortlist(self) -> list[Any]:
        """The best but the incumbent. If a new proposal trails that, it still goes on, and the verdict shows where."""
        return [each.hypothesis for each in self._archive.rivals()[:1] if self._counts["tested"] or each.merit > 0]


def _docstring(evaluate: Any) -> str:
    """That of a partial, or of another callable object, would describe its class."""
    return (inspect.isroutine(evaluate) and inspect.getdoc(evaluate)) or ""

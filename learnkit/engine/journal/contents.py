"""All that a journal holds."""

from typing import Any

import attrs

from learnkit.engine.journal.format import VERSION
from learnkit.engine.store.record import Entry, Stage
from learnkit.problem.cases import CaseId, Role, Slot
from learnkit.problem.jobs import Observation


@attrs.define
class Contents:
    """The results and the clock's `readings` of a step that did not finish are kept apart, to be replayed.

    Attributes:
        cases: by subdomain and id, the role and the digest of the content. None stands for any content.
        confirming: by the number of a stage, the evaluations that its gate made.
        version: that of the file. What is here has today's form.
    """

    facts: dict[str, Any] = attrs.field(factory=dict)
    stages: list[Stage] = attrs.field(factory=list)
    entries: list[Entry] = attrs.field(factory=list)
    cases: dict[str, dict[CaseId, tuple[Role, str | None]]] = attrs.field(factory=dict)
    unfinished: dict[tuple[Entry, Slot], list[Observation]] = attrs.field(factory=dict)
    confirming: dict[int, list[tuple[Entry, Slot]]] = attrs.field(factory=dict)
    readings: list[int] = attrs.field(factory=list)
    memos: dict[str, dict[str, str]] = attrs.field(factory=dict)
    version: int = VERSION

    @property
    def spent(self) -> int:
        """The evaluations of finished steps."""
        return sum(entry.evaluations for entry in self.entries) + sum(stage.runs for stage in self.stages)

    @property
    def is_binding(self) -> bool:
        """Whether it holds anything that would be lost if another problem took the file over."""
        return bool(self.spent or self.unfinished or self.memos or self.facts.get("asked"))

    @property
    def incumbents(self) -> list[Entry]:
        """The entries that have been the problem's own incumbent, the latest first."""
        numbers = [*(stage.first for stage in reversed(self.stages)), 0] if self.entries else []
        return [self.entries[number] for number in dict.fromkeys(numbers)]

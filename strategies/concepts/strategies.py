"""Depth-first, breadth-first and version-space learning (Mitchell, "Generalization as search", 1982)."""

from collections.abc import Iterable
from typing import Any

import attrs

from learnkit.checks import check_count, field_check

from .learner import ConceptLearner
from .searches import Boundaries, DepthFirstSearch, Frontier, Search
from .voting import members, most_divisive, voters

LIMIT = 2000


@attrs.define(eq=False)
class DepthFirst(ConceptLearner):
    """Holds one hypothesis, mends it at each mistake, and backtracks when no mending fits the earlier examples.

    Attributes:
        space: an `Ordered` space; under `learn`, the problem's.
        noise: the share of examples that may be mislabelled.
    """

    _name = "depth-first"

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "depth first", "space": self.space, "noise": self.noise}

    def _new_search(self) -> Search:
        return DepthFirstSearch(self.space)


@attrs.define(eq=False)
class BreadthFirst(ConceptLearner):
    """Holds all the most specific hypotheses that fit the examples.

    Attributes:
        space: an `Ordered` space; under `learn`, the problem's.
        noise: the share of examples that may be mislabelled.
        limit: the most hypotheses to hold.
    """

    limit: int = attrs.field(default=LIMIT, kw_only=True, validator=field_check(check_count))

    _name = "breadth-first"

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "breadth first", "space": self.space, "noise": self.noise, "limit": self.limit}

    def _new_search(self) -> Search:
        return Frontier(self.space, self.limit)

    def _boundaries(self) -> dict[str, list[Any]]:
        return {"specific": self.hypotheses}


@attrs.define(eq=False)
class VersionSpace(ConceptLearner):
    """Holds every hypothesis that fits the examples, as two boundaries (Mitchell's candidate elimination).

    Attributes:
        space: an `Ordered` space; under `learn`, the problem's.
        noise: the share of examples that may be mislabelled.
        limit: the most hypotheses in each boundary.
    """

    limit: int = attrs.field(default=LIMIT, kw_only=True, validator=field_check(check_count))

    _name = "version-space"

    @property
    def specific(self) -> list[Any]:
        """The boundary S: the most specific hypotheses that fit the examples."""
        return list(self._state.held)

    @property
    def general(self) -> list[Any]:
        """The boundary G: the most general hypotheses that fit the examples."""
        return list(self._state.general)

    @property
    def hypotheses(self) -> list[Any]:
        """All of them, most specific first, where the space can list them; else the two boundaries."""
        return list(members(self._state) or self._extremes())

    def vote(self, x: Any) -> float:
        """Return the share of the hypotheses that cover `x`; an estimate where they cannot all be listed."""
        if (agreed := self.predict(x)) is not None:
            return float(agreed)
        panel = voters(self._state)
        return sum(bool(self.space.covers(hypothesis, x)) for hypothesis in panel) / len(panel)

    def most_informative(self, candidates: Iterable[Any]) -> Any | None:
        """Return that of the `candidates` whose label would best halve the version space; None if none tells."""
        disputed = [x for x in candidates if self.predict(x) is None]
        return most_divisive(self.space, voters(self._state), disputed) if disputed else None

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "version space", "space": self.space, "noise": self.noise, "limit": self.limit}

    def _new_search(self) -> Search:
        return Boundaries(self.space, self.limit)

    def _boundaries(self) -> dict[str, list[Any]]:
        return {"specific": self.specific, "general": self.general}

    def _extremes(self) -> list[Any]:
        return list(dict.fromkeys([*self._state.held, *self._state.general]))

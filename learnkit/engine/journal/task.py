"""What tells one call from another, besides its settings: what it is asked to do, and on which cases."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from learnkit.digest import digest
from learnkit.engine.store.store import Store
from learnkit.problem.cases import CasePool
from learnkit.spaces.identity import identity_of


@attrs.frozen
class Task:
    """A strategy with the hypotheses to start from, or else the candidates to confirm."""

    strategy: Any = None
    hypotheses: Sequence[Any] | None = None

    def digest(self, store: Store) -> str:
        strategy = None if self.strategy is None else identity_of(self.strategy)
        return digest((strategy, [store.key(hypothesis) for hypothesis in self.hypotheses or ()]))


def cases_digest(pools: Mapping[str, CasePool]) -> str:
    return digest({name: {*pool.positions, *pool.originals} for name, pool in pools.items()})

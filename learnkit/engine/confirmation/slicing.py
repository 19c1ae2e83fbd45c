"""Gathering a finalist's results and the features of their cases, for the search for a slice."""

import itertools
from typing import Any

import numpy as np

from learnkit.engine.confirmation.slices import find_slice
from learnkit.engine.session.holdout import has_left
from learnkit.engine.session.opening import Session
from learnkit.engine.store.record import Entry
from learnkit.evaluation.verdict import Slice
from learnkit.problem.cases import Case
from learnkit.problem.features import FeatureTable, features_of


class SliceSearch:
    """Asks for each case's features once, however many finalists have run on it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._features: dict[tuple[str, int], Any] = {}

    def find(self, finalist: Entry, baseline: Entry, subdomain: str, margin: float, level: float) -> Slice | None:
        """The search's cases serve too: they flatter the finalist, so they cannot make up a loss."""
        pools, known = self._session.pools, finalist.known
        ids = {id_ for name, id_, _ in known.keys() & baseline.results.keys() if name == subdomain}
        cases = [pools[subdomain].case(id_) for id_ in sorted(ids, key=repr) if not has_left(pools, subdomain, id_)]
        slots = [slot for case in cases for slot in case.slots]
        gains = self._session.store.scoring.gains([known], baseline.results, slots)[0][0, :, 0]
        scored = ~np.isnan(gains)
        table = FeatureTable.of(map(self._features_of, itertools.compress(cases, scored)))
        return find_slice(table, gains[scored], margin, level)

    def _features_of(self, case: Case) -> Any:
        key = case.subdomain, case.position
        if key not in self._features:
            self._features[key] = features_of(self._session.problem, case.data)
        return self._features[key]

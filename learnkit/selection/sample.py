"""The cases that a selector learns from and is proven on, with their features and their results."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import attrs
import numpy as np

from learnkit.engine.search.scores import Scores
from learnkit.engine.session.opening import Session
from learnkit.engine.store.record import Entry, Stage
from learnkit.engine.store.store import Store
from learnkit.problem.cases import Case, slots_of
from learnkit.problem.features import FeatureTable

_MOST_LISTED = 20_000  # Without a budget, so many listed cases are taken for the search, and as many for the gate.
_MOST_GENERATED = 1000  # The same for the cases of functions, with or without a budget.
_MOST_NEW_VALUES = 0.02  # A text is taken for a category if at most this share of the cases have a value of their own.


@attrs.frozen(eq=False)
class Sample:
    """Cases in an order of which every beginning is a fair sample, and a row of features for each."""

    cases: Sequence[Case]
    table: FeatureTable

    def __len__(self) -> int:
        return len(self.cases)

    def take(self, rows: np.ndarray) -> Self:
        """The cases with these numbers, or those of a mask."""
        return type(self)([self.cases[row] for row in np.arange(len(self))[rows]], self.table.take(rows))

    def measured(self, store: Store, entries: Sequence[Entry]) -> tuple[Self, np.ndarray]:
        """The cases that all these hypotheses have run on, and their gains there: a row a case, a column an entry.

        A missed constraint is taken off the gain, and a failure is NaN.
        """
        slots = slots_of(self.cases)
        if not slots or not entries:
            return self.take(np.zeros(len(self), dtype=bool)), np.empty((0, len(entries)))
        gains, usable = store.scoring.gains([entry.known for entry in entries], store.first.results, slots)
        margins = np.array(list(store.scoring.margins.values()))
        shortfalls = np.maximum(-gains[:, :, 1:] - margins, 0).max(axis=2, initial=0.0)
        merits = (gains[:, :, 0] - Scores.SHORTFALL_WEIGHT * shortfalls).T
        has_failed = np.array([store.failed(entry) for entry in entries])
        complete = usable & (~np.isnan(merits) | has_failed).all(axis=1)
        return self.take(complete), merits[complete]


def draw(session: Session, stage: Stage) -> tuple[Sample, Sample]:
    """The search cases and the unspent confirmation cases. Bad features are refused before anything has run."""
    pools = session.pools
    most_listed = stage.budget or _MOST_LISTED
    generated = math.ceil(min(most_listed / 4, _MOST_GENERATED) / len(pools))
    search, unseen = {}, {}
    for name, pool in pools.items():
        ids = itertools.islice(pool.ids("search"), generated if pool.endless else None)
        search[name] = [pool.case(id_) for id_ in ids]
        fresh = session.stages.fresh(stage, name)
        unseen[name] = fresh.peek(max(generated, len(pool)) if fresh.size == math.inf else int(fresh.size))
    first, second = (_in_turns(session, cases)[:most_listed] for cases in (search, unseen))
    cases = [*first, *second]
    whole = Sample(cases, FeatureTable.of_cases(session.problem, (case.data for case in cases)))
    is_search = np.arange(len(cases)) < len(first)
    return whole.take(is_search), whole.take(~is_search)


def joined(first: Sample, second: Sample) -> Sample:
    columns = {name: np.append(column, second.table.columns[name]) for name, column in first.table.columns.items()}
    return Sample([*first.cases, *second.cases], FeatureTable(columns, len(first) + len(second)))


def categories(table: FeatureTable) -> dict[str, list[str]]:
    """The known values of each text feature for which a new value would be a surprise. A name is no such feature."""
    found = {}
    for name, kind in table.kinds.items():
        if kind == "text":
            counts = Counter(value for value in table.columns[name].tolist() if value is not None)
            if list(counts.values()).count(1) <= _MOST_NEW_VALUES * table.size:
                found[name] = sorted(counts)
    return found


def _in_turns(session: Session, by_subdomain: Mapping[str, Sequence[Case]]) -> list[Case]:
    """The subdomains take turns in proportion to their sizes. A case that two of them list comes once."""
    placed: Iterable[tuple[float, Case]] = [
        ((rank + 0.5) / len(cases), case) for cases in by_subdomain.values() for rank, case in enumerate(cases)
    ]
    distinct: dict[object, Case] = {}
    for _, case in sorted(placed, key=lambda pair: pair[0]):
        by_content = bool(session.pools[case.subdomain].digests)
        distinct.setdefault(case.id if by_content else (case.subdomain, case.id), case)
    return list(distinct.values())

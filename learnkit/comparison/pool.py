"""The rows of all sources as one list, with their cases matched."""

import itertools
import os
from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from learnkit.errors import LearnkitError
from learnkit.formats.names import fold, match_name
from learnkit.formats.results import Runs, Series
from learnkit.formats.results.runs import Factor
from learnkit.formats.tables import read_table
from learnkit.phrases import offer


class Pool:
    """Rows are numbered through all sources. `described` is a table of further attributes, by case name."""

    def __init__(self, runs: Sequence[Runs], described: str | os.PathLike[str] | None) -> None:
        self.runs = runs
        self.cases = _joined(_matching_names(runs))
        self._starts = np.cumsum([0, *(len(one.namings[0]) for one in runs)])
        self._described = None if described is None else read_table(described)
        self._attributes: dict[str, Factor] = {}

    @property
    def attribute_names(self) -> list[str]:
        names = [name for one in self.runs for name in one.attributes]
        names += self._described.names[1:] if self._described else []
        spellings = {fold(name): name for name in reversed(names)}
        return list(dict.fromkeys(spellings[fold(name)] for name in names))

    def series(self) -> Iterator[tuple[Runs, Series]]:
        for start, one in zip(self._starts, self.runs, strict=False):
            for series in one.series:
                yield one, attrs.evolve(series, rows=series.rows + start)

    def attribute(self, wanted: str) -> Factor:
        """An attribute of every row. A source that lacks it borrows it, case by case, from one that has it."""
        if fold(wanted) == "case":
            return self.cases
        if match_name(wanted, names := self.attribute_names) is None:
            raise LearnkitError(f'The cases have no column or attribute "{wanted}". {offer(wanted, names or ["case"])}')
        if wanted not in self._attributes:
            self._attributes[wanted] = _joined(self._columns(wanted))
        return self._attributes[wanted]

    def _columns(self, wanted: str) -> list[Sequence[str]]:
        own = [one.attributes.get(match_name(wanted, one.attributes) or "") for one in self.runs]
        if None not in own:
            return [cells or [] for cells in own]
        cases = [[self.cases.names[code] for code in codes] for codes in np.split(self.cases.codes, self._starts[1:-1])]
        known: dict[str, str] = {}
        if self._described and self._described.find(wanted):
            known.update(
                zip(self._described.column(self._described.names[0]), self._described.column(wanted), strict=True)
            )
        for names, cells in zip(cases, own, strict=True):
            known.update(zip(names, cells or (), strict=False))
        return [cells or [known.get(name, "") for name in names] for names, cells in zip(cases, own, strict=True)]


def _joined(columns: Sequence[Sequence[str]]) -> Factor:
    return Factor.of(columns[0] if len(columns) == 1 else itertools.chain.from_iterable(columns))


def _matching_names(runs: Sequence[Runs]) -> Sequence[Sequence[str]]:
    """Each source's case names, in the naming that leaves the fewest unmatched and merges none that a source parts."""
    depth = max(len(one.namings) for one in runs)
    if depth == 1:
        return [one.namings[0] for one in runs]
    options = [[one.namings[min(index, len(one.namings) - 1)] for one in runs] for index in range(depth)]
    distinct = [[set(names) for names in option] for option in options]
    sizes = [sum(map(len, sets)) for sets in distinct]
    whole = [index for index in range(depth) if sizes[index] == max(sizes)]
    return options[min(whole, key=lambda index: len(set().union(*distinct[index])))]

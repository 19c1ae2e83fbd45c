"""What `compare` gives back."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from learnkit.comparison import wording
from learnkit.comparison.grid import Grid
from learnkit.comparison.judgement import Judgement
from learnkit.comparison.orderings import Ordering
from learnkit.comparison.pairs import candidate_gains
from learnkit.errors import LearnkitError
from learnkit.evaluation import Gate
from learnkit.formats.results import State
from learnkit.report.tidy import subdomain_columns

_CASE_COLUMNS = ("candidate", "subdomain", "case", "unit", "baseline_result", "result", "improvement", "status")


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Comparison:
    """Candidates judged against a baseline.

    Attributes:
        candidates: each one's verdict, best first.
        notes: what was passed over, scored or assumed in reading the results.
        orderings: empty unless they were asked for.
    """

    candidates: Mapping[str, Judgement]
    gate: Gate
    normalization: str
    notes: tuple[str, ...]
    orderings: tuple[Ordering, ...] = ()
    _grid: Grid

    @property
    def baseline(self) -> str:
        return self._grid.hypotheses[0]

    @property
    def verdict(self) -> Judgement:
        """That of the accepted candidate, else of the one with the best mean improvement."""
        return next(iter(self.candidates.values()))

    @property
    def accepted(self) -> str | None:
        return self.verdict.hypothesis if self.verdict.accepted else None

    @property
    def measure(self) -> str:
        """What was judged, in words: its name, unit and direction."""
        grid = self._grid
        unit = f" in {grid.unit}" if grid.unit and grid.unit != grid.measure else ""
        if grid.maximize.any() != grid.maximize.all():
            return f"{grid.measure or 'results'}, each in the direction of its unit"
        return f"{grid.measure or 'results'}{unit}, {'higher' if grid.maximize.any() else 'lower'} is better"

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        candidates = {
            name: {
                "accepted": verdict.accepted,
                "pwin": verdict.pwin,
                "subdomains": {
                    key: {"n": found.n, "mean": found.mean, "pwin": found.pwin, "status": found.status}
                    for key, found in verdict.subdomains.items()
                },
            }
            for name, verdict in self.candidates.items()
        }
        orderings = [
            {"method": one.method, "baseline": one.baseline, "order": list(one.order)} for one in self.orderings
        ]
        return {"accepted": self.accepted, "candidates": candidates} | ({"orderings": orderings} if orderings else {})

    def rows(self, table: str = "verdicts") -> list[dict[str, Any]]:
        """A tidy table, for a data frame or a CSV file: "verdicts", by subdomain, or "cases"."""
        if table not in ("verdicts", "cases"):
            raise LearnkitError(f"A comparison has no table {table!r}; choose verdicts or cases.")
        return self._case_rows() if table == "cases" else self._verdict_rows()

    def _case_rows(self) -> list[dict[str, Any]]:
        grid, rows = self._grid, []
        labels = [[factor.names[code] for code in factor.codes] for factor in (grid.subdomains, grid.cases, grid.units)]
        for name in self.candidates:
            row = grid.hypotheses.index(name)
            numbers = (grid.values[0], grid.values[row], candidate_gains(grid, name, self.normalization))
            columns = [*labels, *(np.where(np.isnan(array), np.array(None), array).tolist() for array in numbers)]
            columns.append(list(map(_status, grid.states[row].tolist(), grid.states[0].tolist())))
            rows += [dict(zip(_CASE_COLUMNS, (name, *cells), strict=True)) for cells in zip(*columns, strict=True)]
        return rows

    def _verdict_rows(self) -> list[dict[str, Any]]:
        return [
            {"candidate": name, "subdomain": key, **subdomain_columns(found)}
            for name, verdict in self.candidates.items()
            for key, found in verdict.subdomains.items()
        ]

    def markdown(self) -> str:
        """The verdict as a comment for a pull request."""
        return wording.as_markdown(self)

    def __str__(self) -> str:
        return wording.as_text(self)

    def _repr_html_(self) -> str:
        from learnkit.report.page import embed

        return embed(self)

    def __repr__(self) -> str:
        return f"<Comparison: {wording.headline(self)}>"


def _status(new: int, old: int) -> str:
    if new != State.OK:
        return State(new).name.lower()
    return "compared" if old == State.OK else f"baseline {State(old).name.lower()}"

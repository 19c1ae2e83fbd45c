"""What `compare` found, as a plain record."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from learnkit.comparison.grid import Grid
from learnkit.comparison.judgement import Judgement
from learnkit.comparison.orderings import Ordering
from learnkit.comparison.pairs import candidate_improvements
from learnkit.errors import LearnkitError
from learnkit.evaluation import Gate
from learnkit.evaluation.safe_gain import Belief, worthiest
from learnkit.evaluation.verdict import Verdict, strongest_proof
from learnkit.evaluation.wording import guarantee
from learnkit.formats.results import State
from learnkit.report.tidy import subdomain_columns

_CASE_COLUMNS = ("candidate", "subdomain", "case", "unit", "baseline_result", "result", "improvement", "status")


@attrs.frozen(kw_only=True, eq=False, repr=False, slots=False)
class Judged:
    """See `Comparison`, which is this with a display."""

    candidates: Mapping[str, Judgement]
    gate: Gate
    normalization: str
    notes: tuple[str, ...]
    orderings: tuple[Ordering, ...] = ()
    _grid: Grid

    @property
    def baseline(self) -> str:
        """The name of the hypothesis to beat."""
        return self._grid.hypotheses[0]

    @property
    def verdict(self) -> Judgement:
        """The `Judgement` of the accepted candidate, else of the one with the best mean improvement."""
        return next(iter(self.candidates.values()))

    @property
    def accepted(self) -> str | None:
        """The name of the candidate that won in every subdomain, if one did."""
        return self.verdict.hypothesis if self.verdict.accepted else None

    @property
    def proven(self) -> dict[str, str]:
        """For each subdomain, the name to use there: a candidate where it is shown to win, else the baseline.

        It shares one risk with `accepted`.
        """
        baselines = {name: self.baseline for name, _ in self._grid.subdomains.groups()}
        return baselines | {name: verdict.hypothesis for name, verdict in self._proofs.items()}

    @property
    def guarantee(self) -> str:
        """What `accepted` and `proven` promise for any noise, in a sentence. It is empty if nothing is proven."""
        found = {name: verdict.subdomains[name] for name, verdict in self._proofs.items()}
        return guarantee(found, self._grid.objective(self.normalization).measure, self.gate.tolerance)

    @property
    def guess(self) -> str:
        """The one name with the highest expected safe gain, the baseline's being zero. It has no guarantee."""
        if self.accepted:
            return self.accepted
        beliefs = {
            name: [Belief.of(found.improvements) for found in verdict.subdomains.values()]
            for name, verdict in self.candidates.items()
            if verdict.subdomains and all(found.status != "lost" for found in verdict.subdomains.values())
        }
        return worthiest(beliefs, self.gate.tolerance) or self.baseline

    @cached_property
    def _proofs(self) -> dict[str, Verdict]:
        winner = self.verdict if self.accepted else None
        found = {name: strongest_proof(self.candidates.values(), name, winner) for name in self._grid.subdomains.names}
        return {name: verdict for name, verdict in found.items() if verdict}

    @property
    def measure(self) -> str:
        """What was judged, in words: its name, unit and direction."""
        grid = self._grid
        unit = f" in {grid.unit}" if grid.unit and grid.unit != grid.measure else ""
        if grid.maximize.any() != grid.maximize.all():
            return f"{grid.measure or 'results'}, each in the direction of its unit"
        return f"{grid.measure or 'results'}{unit}, {'higher' if grid.maximize.any() else 'lower'} is better"

    def to_dict(self) -> dict[str, Any]:
        """Return the verdicts and the three answers as JSON values, as `--json` prints them."""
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
        answers = {"accepted": self.accepted, "proven": self.proven, "guess": self.guess}
        return answers | {"candidates": candidates} | ({"orderings": orderings} if orderings else {})

    def rows(self, table: str = "verdicts") -> list[dict[str, Any]]:
        """A tidy table, for a data frame or a CSV file: "verdicts", by subdomain, or "cases"."""
        if table not in ("verdicts", "cases"):
            raise LearnkitError(f"A comparison has no table {table!r}; choose verdicts or cases.")
        return self._case_rows() if table == "cases" else self._verdict_rows()

    def _case_rows(self) -> list[dict[str, Any]]:
        grid, rows = self._grid, []
        labels = [[column.names[code] for code in column.codes] for column in (grid.subdomains, grid.cases, grid.units)]
        for name in self.candidates:
            row = grid.hypotheses.index(name)
            numbers = (grid.values[0], grid.values[row], candidate_improvements(grid, name, self.normalization))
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


def _status(new: int, old: int) -> str:
    if new != State.OK:
        return State(new).name.lower()
    return "compared" if old == State.OK else f"baseline {State(old).name.lower()}"

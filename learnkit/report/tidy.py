"""Results as tidy tables: a row an observation, a column a variable."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from learnkit.errors import LearnkitError

if TYPE_CHECKING:
    from learnkit.engine.result import Result


def result_rows(result: Result, table: str) -> list[dict[str, Any]]:
    if table == "history":
        return [
            {
                "number": tried.number,
                "hypothesis": text,
                "parents": " ".join(map(str, tried.parents)),
                "first_evaluation": tried.first_evaluation,
                "failed": tried.failed,
                "subdomain": name,
                "n": tried.cases.get(name, 0),
                "mean": tried.improvements.get(name),
            }
            for tried in result.history
            for text in [result.describe(tried.hypothesis)]
            for name in tried.cases or [""]
        ]
    cells = [
        ({"finalist": number, "hypothesis": result.describe(verdict.hypothesis), "subdomain": name}, verdict, found)
        for number, verdict in enumerate(result.verdicts, 1)
        for name, found in verdict.subdomains.items()
    ]
    if table == "cases":
        return [{**key, "improvement": value} for key, _, found in cells for value in found.improvements]
    if table != "verdicts":
        raise LearnkitError(f"A result has no table {table!r}; choose verdicts, history or cases.")
    return [
        {
            **key,
            "accepted": verdict.accepted,
            "n": found.n,
            "mean": found.mean,
            "low": found.interval[0],
            "high": found.interval[1],
            "pwin": found.pwin,
            "status": found.status,
        }
        for key, verdict, found in cells
    ]

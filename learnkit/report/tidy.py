"""Results as tidy tables: a row an observation, a column a variable."""

from collections.abc import Iterator
from typing import Any

from learnkit.errors import LearnkitError
from learnkit.evaluation import SubdomainVerdict
from learnkit.results.findings import Findings


def result_rows(result: Findings, table: str) -> list[dict[str, Any]]:
    tables = {"verdicts": _verdict_rows, "history": _history_rows, "cases": _case_rows}
    if table not in tables:
        raise LearnkitError(f"A result has no table {table!r}; choose verdicts, history or cases.")
    return list(tables[table](result))


def subdomain_columns(found: SubdomainVerdict) -> dict[str, Any]:
    low, high = found.interval
    return {"n": found.n, "mean": found.mean, "low": low, "high": high, "pwin": found.pwin, "status": found.status}


def _verdict_rows(result: Findings) -> Iterator[dict[str, Any]]:
    for number, verdict in enumerate(result.verdicts, 1):
        finalist = {"finalist": number, "hypothesis": result.describe(verdict.hypothesis)}
        for name, found in verdict.subdomains.items():
            yield {**finalist, "subdomain": name, "accepted": verdict.accepted, **subdomain_columns(found)}


def _case_rows(result: Findings) -> Iterator[dict[str, Any]]:
    for number, verdict in enumerate(result.verdicts, 1):
        finalist = {"finalist": number, "hypothesis": result.describe(verdict.hypothesis)}
        for name, found in verdict.subdomains.items():
            yield from ({**finalist, "subdomain": name, "improvement": value} for value in found.improvements)


def _history_rows(result: Findings) -> Iterator[dict[str, Any]]:
    for tried in result.history:
        about = {
            "number": tried.number,
            "hypothesis": result.describe(tried.hypothesis),
            "parents": " ".join(map(str, tried.parents)),
            "first_evaluation": tried.first_evaluation,
            "failed": tried.failed,
        }
        for name in tried.cases or [""]:
            yield {**about, "subdomain": name, "n": tried.cases.get(name, 0), "mean": tried.improvements.get(name)}

"""Which rows of a log make each episode, and whether it ended or was cut short."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from learnkit.credit.laboratory.logs.columns import flags, labels
from learnkit.errors import LearnkitError
from learnkit.formats import Table

_END_FLAGS = ("terminated", "truncated", "done")


class Span(NamedTuple):
    """One episode's rows, in the order of its steps."""

    name: str
    rows: list[int]
    truncated: bool


def is_bandit_log(table: Table, columns: Mapping[str, str]) -> bool:
    """Whether nothing in the log joins rows into episodes: no names, no flags, and no steps that start again."""
    if any(role in columns for role in ("episode", *_END_FLAGS)):
        return False
    return "step" not in columns or bool((np.diff(table.numbers(columns["step"])) >= 0).all())


def spans(table: Table, columns: Mapping[str, str]) -> Iterator[Span]:
    """The episodes of a log. The rows of several may be mixed, and a flag that ends one frees its name for another."""
    if is_bandit_log(table, columns):
        yield from (Span(str(row + 1), [row], False) for row in range(len(table)))
        return
    marks = {role: flags(table, columns[role]) for role in _END_FLAGS if role in columns}
    steps = table.numbers(columns["step"]) if "step" in columns else np.arange(len(table))
    cuts = _cuts(marks, len(table))
    for name, rows in _rows_by_name(table, columns, has_flags=bool(marks)).items():
        if len(set(steps[rows])) == len(rows):
            rows.sort(key=steps.__getitem__)
        # A log may repeat `truncated` on every row of an episode that was cut.
        ends = [mark[rows] for role, mark in marks.items() if role != "truncated" or not mark[rows].all()]
        if not name and not marks:
            ends.append(np.diff(steps, append=0) <= 0)
        starts = np.flatnonzero(np.any(ends, axis=0)[:-1]) + 1 if ends else np.zeros(0, int)
        for number, part in enumerate(np.split(np.array(rows), starts), 1):
            own_name = str(number) if not name else name if number == 1 else f"{name} ({number})"
            ordered = _in_order(table, own_name, part, steps)
            yield Span(own_name, ordered, bool(cuts[ordered[-1]]))


def _cuts(marks: Mapping[str, np.ndarray], size: int) -> np.ndarray:
    """For each row, whether an episode that stops there was cut short. `done` may stand for either kind of stop."""
    if "terminated" in marks:
        return ~marks["terminated"]
    return marks.get("truncated", np.zeros(size, bool)) | ~marks.get("done", np.ones(size, bool))


def _rows_by_name(table: Table, columns: Mapping[str, str], *, has_flags: bool) -> dict[str, list[int]]:
    if "episode" not in columns:
        return {"": list(range(len(table)))}
    names = labels(table, columns["episode"])
    if not has_flags and "step" not in columns:
        _refuse_restart(table, names)
    rows = defaultdict(list)
    for row, name in enumerate(names):
        rows[name].append(row)
    return rows


def _refuse_restart(table: Table, names: list[str]) -> None:
    """Episodes that follow each other whole, and then come round again, may be those of a second run."""
    runs = [name for name, _ in itertools.groupby(names)]
    if 2 * len(runs) <= len(names) and runs[0] in runs[1:] and runs.index(runs[0], 1) > 2:
        first_end = next(row for row, name in enumerate(names) if name != runs[0])
        raise LearnkitError(
            f"{table.where(names.index(runs[0], first_end))}: episode {runs[0]:.60} comes back. It may go on, or the "
            "numbers may start again. Add a column step or done, or give each episode a name of its own."
        )


def _in_order(table: Table, name: str, rows: np.ndarray, steps: np.ndarray) -> list[int]:
    rows = rows[np.argsort(steps[rows], kind="stable")]
    if len(repeats := rows[1:][np.diff(steps[rows]) == 0]):
        raise LearnkitError(
            f"{table.where(repeats[0])}: episode {name:.60} has step {steps[repeats[0]]:g} twice. Remove one of the "
            "rows, or give each episode a name of its own."
        )
    return rows.tolist()

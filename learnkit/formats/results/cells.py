"""Cells of a table of results: a number, a number with its unit, or a word for how the run ended."""

import itertools
import re
from collections.abc import Sequence

import attrs
import numpy as np

from learnkit.errors import LearnkitError
from learnkit.formats.names import fold
from learnkit.formats.results.runs import Factor, State
from learnkit.formats.tables import Table
from learnkit.formats.tables.numbers import MISSING
from learnkit.phrases import listing

_NUMBER = r"[-+−]?[.,]?\d(?:[\d.,'’\s]*\d)?\.?(?:[eE][-+]?\d+)?(?:\s?%)?"
_QUANTITY = re.compile(rf"([$€£]?)\s*({_NUMBER})\s*((?:[^\W\d]|[$€£])(?:[^\W\d]|[/ ])*?)?\s*(?:(?:±|\+/?-).*)?")
_FAILED = re.compile(
    r"fail|error|crash|timed?out|memout|outof|limit|kill|abort|segf|wrong|invalid|unsolved|unknown|notapplicable"
    r"|^(?:t/?o|m/?o|tle|mle|oom|dnf|other|false|no|∞)$"
)
_FINISHED = re.compile(
    r"|ok|0|0\.0|true|yes|pass(ed)?|success(ful)?|done|finished|completed?|solved|optimal|(un)?sat.*"
)
_STATUS_COLUMNS = ("status", "runstatus", "exit code", "exit status", "exit", "return code")
_FLAG_COLUMNS = {  # the state, and the truth value that means it
    "failed": (State.FAILED, True),
    "timeout": (State.FAILED, True),
    "timed out": (State.FAILED, True),
    "skipped": (State.SKIPPED, True),
    "success": (State.FAILED, False),
    "solved": (State.FAILED, False),
}
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}
_ABSENT = MISSING - {"n/a"}  # which may mean that a run failed, or that it was never made
_SAMPLE_ROWS = 200


@attrs.frozen(kw_only=True, eq=False)
class Statuses:
    """How each row's run ended, and the columns that said so."""

    states: np.ndarray
    columns: Sequence[str]
    notes: Sequence[str]


def read_statuses(table: Table, results: Sequence[str]) -> Statuses:
    """From status columns. Those in `results` are known to be something else."""
    states, columns, notes = np.zeros(len(table), np.int8), [], []
    for wanted in (*_STATUS_COLUMNS, *_FLAG_COLUMNS):
        if (name := table.find(wanted)) is None or name in results:
            continue
        words = Factor.of(table.columns[name])
        if wanted in _STATUS_COLUMNS:
            meanings = [_status(word) for word in words.names]
            pairs = zip(words.names, meanings, strict=True)
            if odd := [word for word, state in pairs if not state and not _FINISHED.fullmatch(fold(word))]:
                notes.append(f"{table.source}: runs whose {name} is {listing(odd)} count as finished.")
        elif all(word.casefold() in _TRUTH for word in words.names):
            state, truth = _FLAG_COLUMNS[wanted]
            meanings = [state if _TRUTH[word.casefold()] == truth else State.OK for word in words.names]
        else:
            continue
        states = np.maximum(states, np.array(meanings, np.int8)[words.codes])
        columns.append(name)
    return Statuses(states=states, columns=columns, notes=notes)


def _status(word: str) -> State:
    return State.FAILED if re.fullmatch(r"-?[1-9]\d*(\.0)?", word) else _ending(word)


def _ending(word: str) -> State:
    folded = fold(word)
    return State.SKIPPED if folded.startswith("skip") else State.FAILED if _FAILED.search(folded) else State.OK


def holds_results(cells: Sequence[str]) -> bool:
    """Whether a column is mostly numbers. One mistyped cell must not turn a hypothesis into an attribute."""
    spread = cells[:: 1 + len(cells) // _SAMPLE_ROWS]
    given = [cell for cell in spread if cell.casefold() not in MISSING and not _ending(cell)]
    return any(cells) and 2 * sum(1 for cell in given if _QUANTITY.fullmatch(cell)) >= len(given)


def read_values(table: Table, name: str, states: np.ndarray, units: Factor) -> tuple[np.ndarray, np.ndarray, Factor]:
    """A column's values, with the states and units given, as far as its cells do not say otherwise."""
    try:
        values = table.numbers(name, missing=True)
        plain = not np.isnan(values).any() or all(
            cell.casefold() in _ABSENT for cell in itertools.compress(table.columns[name], np.isnan(values).tolist())
        )
    except LearnkitError:
        plain = False
    if not plain:
        values, states, units = _read_mixed(table, name, states, units)
    own = np.select([np.isnan(values), np.isinf(values)], [State.MISSING, State.FAILED], State.OK)
    return values, np.maximum(states, own.astype(np.int8)), units


def _read_mixed(table: Table, name: str, states: np.ndarray, units: Factor) -> tuple[np.ndarray, np.ndarray, Factor]:
    cells = Factor.of(table.columns[name])
    numbers, own_units, endings = zip(*map(_split, cells.names), strict=True)
    unreadable = np.array([number is None for number in numbers])[cells.codes] & (states == State.OK)
    if unreadable.any():
        row = int(unreadable.argmax())
        raise LearnkitError(
            f'{table.where(row)}: {name} is "{table.columns[name][row][:60]}", expected a number. '
            'Fix the cell, leave it empty if the run was not made, or write "failed".'
        )
    bare = attrs.evolve(table, columns={**table.columns, name: [numbers[code] or "" for code in cells.codes.tolist()]})
    pairs = zip(cells.codes.tolist(), units.codes.tolist(), strict=True)
    units = Factor.of(own_units[cell] or units.names[unit] for cell, unit in pairs)
    return bare.numbers(name, missing=True), np.maximum(states, np.array(endings, np.int8)[cells.codes]), units


def _split(cell: str) -> tuple[str | None, str, State]:
    """A cell's number (None if it is unreadable), unit and state."""
    if len(cell) < 100 and (found := _QUANTITY.fullmatch(cell)):
        unit = found[1] or found[3] or ""
        return (found[2], unit, State.OK) if not _ending(unit) else ("", "", _ending(unit))
    if cell.casefold() in _ABSENT or cell.casefold().lstrip("+-") in ("inf", "infinity"):
        return cell, "", State.OK
    return ("" if _ending(cell) else None), "", _ending(cell)

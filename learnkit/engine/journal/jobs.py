"""Finding the evaluation that a job's id names, though the strategy may no longer ask for it."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence

from learnkit.engine.journal.migrations import version_2
from learnkit.engine.running.asking import job_id
from learnkit.engine.running.scheduler import Key
from learnkit.engine.store.record import Entry
from learnkit.problem.cases import CaseId, CasePool, reseeded_id

UNKNOWN_CAP = 0.0
"""Stands for a cap that cannot be found out. Every cost reaches it, and so counts only as a lower bound."""

_AHEAD = 20_000  # Generated cases are tried up to so many beyond those that can have been used.


def find_job(
    id_: str,
    entries: Sequence[Entry],
    pools: Mapping[str, CasePool],
    recorded: Mapping[str, Iterable[CaseId]],
    repeats: int,
) -> Key | None:
    """An id holds the number of the hypothesis and a digest of the case, so the cases are tried in turn.

    Args:
        id_: the job's.
        entries: all of the journal's.
        pools: the problem's cases.
        recorded: by subdomain, the ids of the journal's cases. The problem may have lost some of them.
        repeats: the problem's.
    """
    number, _, rest = id_.partition("-")
    if not (number.isdecimal() and len(number) < 20 and int(number) < len(entries)):
        return None
    entry, name = entries[int(number)], f"{number}-{rest.partition('-')[0]}"
    listed = {subdomain: list(ids) for subdomain, ids in recorded.items() if "#0" not in ids}
    listed |= {pool.name: [*listed.get(pool.name, ()), *pool.positions] for pool in pools.values() if not pool.endless}
    generated = {*recorded, *pools} - listed.keys()
    reach = _AHEAD + 2 * sum(one.evaluations for one in entries)
    for subdomain, case in _cases(listed, generated, reach):
        for slot in ((subdomain, case, repeat) for repeat in range(repeats)):
            if job_id(entry, slot, None) == name:
                return entry, slot
    return None


def cap_of(id_: str, guesses: Iterable[float | None]) -> float | None:
    """The cap of the job with this id. An id of an older release can only confirm one of the `guesses`."""
    _, _, *suffixes = id_.split("-", 2)
    if not suffixes:
        return None
    if suffixes[0].startswith("cap"):
        with contextlib.suppress(ValueError):
            return float(suffixes[0].removeprefix("cap"))
    return next((cap for cap in guesses if version_2.is_cap(suffixes[0], cap)), UNKNOWN_CAP)


def _cases(listed: Mapping[str, list[CaseId]], generated: set[str], reach: int) -> Iterator[tuple[str, CaseId]]:
    """The likeliest first: listed cases, generated ones, and listed ones under fresh seeds."""
    plain = [(subdomain, id_) for subdomain, ids in listed.items() for id_ in dict.fromkeys(ids)]
    yield from plain
    yield from ((subdomain, index) for index in range(reach) for subdomain in generated)
    for turn in range(1, 2 + reach // max(len(plain), 1)):
        yield from ((subdomain, reseeded_id(id_, turn)) for subdomain, id_ in plain)

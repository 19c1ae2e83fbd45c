"""Running `online` on one list, at the speed of compiled code."""

import numpy as np

from learnkit.domains._compiled import as_rows, kernel, least, record_type, zeros
from learnkit.domains.binpacking import online
from learnkit.domains.binpacking.online import MOST_CLASSES, Bin, Features, SizeClass, Totals, Yard, begin, offer, take
from learnkit.spaces.formula.program import Program

_BIN, _SIZE_CLASS, _FEATURES, _TOTALS = map(record_type, (Bin, SizeClass, Features, Totals))


@kernel(online)
def assign(sizes: np.ndarray, capacity: int, program: Program) -> tuple[np.ndarray, int]:
    """Each item's bin, numbered in order of opening, and the number of bins."""
    most_candidates = min(capacity, len(sizes)) + 1  # No two of them have the same room.
    yard = Yard(
        bins=zeros(len(sizes) + 1, _BIN),
        classes=zeros(MOST_CLASSES + 1, _SIZE_CLASS),
        candidates=zeros(most_candidates, np.int64),
        features=zeros(most_candidates, _FEATURES),
        totals=zeros(1, _TOTALS),
    )
    rows = as_rows(yard.features)
    registers = zeros(len(rows[0]) + len(program.constants) + len(program.steps), float)
    assignment = np.zeros(len(sizes), np.int64)
    begin(yard, capacity)
    for item in range(len(sizes)):
        count = offer(yard, sizes[item])
        assignment[item] = take(yard, least(program, rows, count, registers), sizes[item])
    return assignment, yard.totals[0].bins

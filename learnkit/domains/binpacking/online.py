"""Packing items as they arrive, by asking a formula which bin takes each. Everything here compiles with numba.

No feature looks at later items or at the length of the list. Saved rules mention the features by name, so a feature's
definition must never change: add a new one instead.
"""

from typing import NamedTuple

import numpy as np

from learnkit.domains._compiled import helper, kernel
from learnkit.spaces.formula.program import Program, least

FEATURES = {
    "item": "the item's size",
    "left": "the room that the bin would have left",
    "new": "1 for a new bin, else 0",
    "order": "the bin's place in the order of opening, from 0 for the oldest to 1 for a new one",
    "closes": "1 if no item seen so far would fit in what is left, else 0",
    "waste": "if the bin closes, what is left over the smallest item seen; else 0",
    "fits": "the share of the items seen so far that would fit in what is left",
    "narrow": "how much harder it becomes to find an item for this bin, if it stays open",
    "twins": "the change in the number of pairs of open bins with the same room",
    "crowding": "the change in the number of pairs of open bins with nearly the same room",
    "last": "1 if the bin had room for two more of the smallest item seen, and no longer would",
    "early": "like closes at the first item, fading to 0 at the 75th",
    "open": "the number of open bins, in tens",
}
_WIDTH = len(FEATURES)
_EARLY = 75
"""No rule can count items beyond this, or it would learn at which counts the training lists end."""
_CELLS = 200
"""Sizes and rooms are counted in at most this many classes, so that the work does not grow with the capacity."""


class _Yard(NamedTuple):
    rooms: np.ndarray  # of every bin, ascending
    numbers: np.ndarray  # of the same bins; the oldest comes first among equal rooms
    fitting: np.ndarray  # by class: the items seen of that size or less
    counts: np.ndarray  # by class: the open bins with that room
    near: np.ndarray  # by class: the open bins with about that room, weighted by `_nearness`


@kernel
def assign(sizes: np.ndarray, capacity: int, program: Program) -> tuple[np.ndarray, int]:
    """Each item's bin, numbered in order of opening, and the number of bins."""
    cells, by_bin = min(capacity, _CELLS), np.zeros((4, len(sizes) + 1), np.int64)
    by_cell = np.zeros((3, cells + 1))
    yard = _Yard(by_bin[0], by_bin[1], by_cell[0], by_cell[1], by_cell[2])
    registers = np.empty((min(capacity, len(sizes)) + 1, _WIDTH + len(program.steps)))
    return by_bin[3, :-1], _pack(sizes, capacity, program, yard, by_bin[2], registers, by_bin[3])


@helper
def _pack(
    sizes: np.ndarray,
    capacity: int,
    program: Program,
    yard: _Yard,
    places: np.ndarray,
    registers: np.ndarray,
    assignment: np.ndarray,
) -> int:
    bins, smallest, open_bins = 0, capacity + 1, 0
    for index in range(len(sizes)):
        size = sizes[index]
        for cell in range(_cell(yard, size, capacity), len(yard.fitting)):
            yard.fitting[cell] += 1
        for place in range(_first_with(yard, bins, size), _first_with(yard, bins, smallest) if size < smallest else 0):
            open_bins += _count(yard, yard.rooms[place], capacity, 1)  # a new smallest item opens closed bins again
        smallest = min(smallest, size)
        yard.rooms[bins], yard.numbers[bins] = capacity, bins
        count = _candidates(yard, bins, size, places)
        for row in range(count):
            _describe(yard, places[row], bins, size, smallest, capacity, registers[row])
            registers[row, _WIDTH - 1] = open_bins / 10
        place = places[least(program, registers, count)]
        assignment[index], room = yard.numbers[place], yard.rooms[place]
        if place == bins:
            bins += 1
        else:
            open_bins += _count(yard, room, capacity, -1)
        if room - size >= smallest:
            open_bins += _count(yard, room - size, capacity, 1)
        _refile(yard, place, room - size)
    return bins


@helper
def _first_with(yard: _Yard, bins: int, room: int) -> int:
    """The place of the first bin with at least this room."""
    low, high = 0, bins
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if yard.rooms[middle] < room else (low, middle)
    return low


@helper
def _candidates(yard: _Yard, bins: int, size: int, places: np.ndarray) -> int:
    """The oldest bin of each room that is large enough, oldest first; and last, a new bin."""
    count, previous = 0, -1
    for place in range(_first_with(yard, bins, size), bins + 1):
        if yard.rooms[place] != previous:
            row, previous = count, yard.rooms[place]
            while row and yard.numbers[places[row - 1]] > yard.numbers[place]:
                places[row] = places[row - 1]
                row -= 1
            places[row] = place
            count += 1
    return count


@helper
def _refile(yard: _Yard, place: int, room: int) -> None:
    """Give a bin its smaller room, and move it down to where that belongs."""
    number = yard.numbers[place]
    while place and (
        yard.rooms[place - 1] > room or (yard.rooms[place - 1] == room and yard.numbers[place - 1] > number)
    ):
        yard.rooms[place], yard.numbers[place] = yard.rooms[place - 1], yard.numbers[place - 1]
        place -= 1
    yard.rooms[place], yard.numbers[place] = room, number


@helper
def _cell(yard: _Yard, size: int, capacity: int) -> int:
    return size if capacity <= _CELLS else int(size / capacity * (len(yard.counts) - 1))


@helper
def _reach(yard: _Yard) -> int:
    """Rooms are near each other when they differ by less than this many classes: a twenty-fifth of a bin."""
    return max(len(yard.counts) // 25, 1)


@helper
def _nearness(yard: _Yard, cell: int, other: int) -> float:
    return max(1 - abs(cell - other) / _reach(yard), 0.0)


@helper
def _count(yard: _Yard, room: int, capacity: int, change: int) -> int:
    """Add an open bin to the tallies, or take one away."""
    cell = _cell(yard, room, capacity)
    yard.counts[cell] += change
    for other in range(max(cell - _reach(yard), 0), min(cell + _reach(yard), len(yard.near))):
        yard.near[other] += change * _nearness(yard, cell, other)
    return change


@helper
def _describe(
    yard: _Yard, place: int, bins: int, size: int, smallest: int, capacity: int, features: np.ndarray
) -> None:
    """Fill a candidate's row in the order of `FEATURES`, all but the last."""
    left, new, seen = yard.rooms[place] - size, place == bins, yard.fitting[-1]
    before, after = _cell(yard, yard.rooms[place], capacity), _cell(yard, left, capacity)
    closes = left < smallest
    narrow, twins, crowding = -seen / (seen + 20 * yard.fitting[before]), 0.0, 0.0
    if not closes:
        narrow, twins, crowding = (
            narrow + seen / (seen + 20 * yard.fitting[after]),
            yard.counts[after],
            yard.near[after],
        )
    if not new:  # the bin leaves the company of its old room, and is not its own neighbour in the new one
        twins -= yard.counts[before] - 1 + (not closes and before == after)
        crowding -= yard.near[before] - 1 + (0.0 if closes else _nearness(yard, before, after))
    features[0] = size / capacity
    features[1] = left / capacity
    features[2] = new
    features[3] = 1.0 if new else yard.numbers[place] / bins
    features[4] = closes
    features[5] = left / smallest if closes else 0.0
    features[6] = 0.0 if closes else yard.fitting[after] / seen
    features[7] = narrow
    features[8] = twins
    features[9] = crowding
    features[10] = left < 2 * smallest <= yard.rooms[place]
    features[11] = closes * max(1 - seen / _EARLY, 0.0) ** 2

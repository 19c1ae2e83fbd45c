"""Packing items as they arrive: which bins could take each, and their features.

This file is portable: numba compiles it, a Python export carries its text, and a C export its translation.
`learnkit.spaces.formula.portable` says what it may hold.

No feature looks at later items or at the length of the list. Saved rules mention the features by name, so a feature's
definition must never change: add a new one instead.
"""

from typing import NamedTuple

MOST_CLASSES = 200  # Sizes and rooms are counted in classes, so that the work does not grow with the capacity.
_EARLY = 75  # No rule can count items beyond this, or it would learn at which counts the training lists end.


class Features:
    """The formula's arguments for one bin. Sizes are fractions of a bin."""

    item: float = 0.0
    left: float = 0.0
    new: float = 0.0
    order: float = 0.0
    closes: float = 0.0
    waste: float = 0.0
    fits: float = 0.0
    narrow: float = 0.0
    twins: float = 0.0
    crowding: float = 0.0
    last: float = 0.0
    early: float = 0.0
    open: float = 0.0


class Bin:
    """A bin is open while the smallest item seen so far would fit in its room."""

    room: int = 0
    number: int = 0  # its place in the order of opening


class SizeClass:
    """The counts for one class of sizes and rooms."""

    fitting: float = 0.0  # the items seen of this size or less
    bins: float = 0.0  # the open bins with this room
    near: float = 0.0  # the open bins with about this room, weighted by their nearness


class Totals:
    """What holds for the whole packing."""

    capacity: int = 0
    classes: int = 0  # the number of classes in use
    reach: int = 0  # Rooms are near each other if they differ by fewer classes than this.
    smallest: int = 0  # the smallest item seen so far
    bins: int = 0
    open: int = 0


class Yard(NamedTuple):
    """The state of a packing. `bins`, `candidates` and `features` must have room for one more than the bins in use.

    The bins are in order of room, and then of number. `totals` holds one record.
    """

    bins: list[Bin]
    classes: list[SizeClass]
    candidates: list[int]
    features: list[Features]
    totals: list[Totals]


def begin(yard: Yard, capacity: int) -> None:
    totals = yard.totals[0]
    totals.capacity = capacity
    totals.classes = min(capacity, MOST_CLASSES) + 1
    totals.reach = max(totals.classes // 25, 1)
    totals.smallest = capacity + 1


def offer(yard: Yard, size: int) -> int:
    """List the bins that could take the next item, fill in their features, and return their number."""
    totals = yard.totals[0]
    for index in range(_class_of(totals, size), totals.classes):
        yard.classes[index].fitting += 1
    if size < totals.smallest:  # A new smallest item opens closed bins again.
        for place in range(_first_with(yard, size), _first_with(yard, totals.smallest)):
            _count_open(yard, yard.bins[place].room, 1)
        totals.smallest = size
    yard.bins[totals.bins].room = totals.capacity
    yard.bins[totals.bins].number = totals.bins
    count = _list_candidates(yard, size)
    for candidate in range(count):
        _describe(yard, yard.bins[yard.candidates[candidate]], size, yard.features[candidate])
    return count


def take(yard: Yard, candidate: int, size: int) -> int:
    """Put the item in one of the bins that were offered, and return that bin's number."""
    totals = yard.totals[0]
    place = yard.candidates[candidate]
    number = yard.bins[place].number
    left = yard.bins[place].room - size
    if place == totals.bins:
        totals.bins += 1
    else:
        _count_open(yard, yard.bins[place].room, -1)
    if left >= totals.smallest:
        _count_open(yard, left, 1)
    while place > 0 and _comes_after(yard.bins[place - 1], left, number):
        yard.bins[place].room = yard.bins[place - 1].room
        yard.bins[place].number = yard.bins[place - 1].number
        place -= 1
    yard.bins[place].room = left
    yard.bins[place].number = number
    return number


def _comes_after(other: Bin, room: int, number: int) -> bool:
    return other.room > room or (other.room == room and other.number > number)


def _first_with(yard: Yard, room: int) -> int:
    """The place of the first bin with at least this room."""
    low = 0
    high = yard.totals[0].bins
    while low < high:
        middle = (low + high) // 2
        if yard.bins[middle].room < room:
            low = middle + 1
        else:
            high = middle
    return low


def _list_candidates(yard: Yard, size: int) -> int:
    """The oldest bin of each room that is large enough, oldest first, and last a new bin."""
    count = 0
    previous_room = -1
    for place in range(_first_with(yard, size), yard.totals[0].bins + 1):
        if yard.bins[place].room != previous_room:
            previous_room = yard.bins[place].room
            row = count
            while row > 0 and yard.bins[yard.candidates[row - 1]].number > yard.bins[place].number:
                yard.candidates[row] = yard.candidates[row - 1]
                row -= 1
            yard.candidates[row] = place
            count += 1
    return count


def _class_of(totals: Totals, size: int) -> int:
    return size if totals.capacity <= MOST_CLASSES else int(size / totals.capacity * MOST_CLASSES)


def _nearness(totals: Totals, one: int, other: int) -> float:
    return max(1 - abs(one - other) / totals.reach, 0.0)


def _count_open(yard: Yard, room: int, change: int) -> None:
    """Add an open bin to the counts, or take one away."""
    totals = yard.totals[0]
    own = _class_of(totals, room)
    totals.open += change
    yard.classes[own].bins += change
    for other in range(max(own - totals.reach, 0), min(own + totals.reach, totals.classes)):
        yard.classes[other].near += change * _nearness(totals, own, other)


def _describe(yard: Yard, candidate: Bin, size: int, features: Features) -> None:
    """Fill in the features of putting an item of this size in a bin."""
    totals = yard.totals[0]
    left = candidate.room - size
    is_new = candidate.number == totals.bins
    closes = left < totals.smallest
    class_before = _class_of(totals, candidate.room)
    class_after = _class_of(totals, left)
    before = yard.classes[class_before]
    after = yard.classes[class_after]
    seen = yard.classes[totals.classes - 1].fitting
    youth = max(1 - seen / _EARLY, 0.0)

    narrow = -seen / (seen + 20 * before.fitting)
    twins = crowding = 0.0
    if not closes:
        narrow += seen / (seen + 20 * after.fitting)
        twins = after.bins
        crowding = after.near
    if not is_new:  # The bin leaves the company of its old room, and is not its own neighbour in the new one.
        twins -= before.bins - 1 + (not closes and class_before == class_after)
        crowding -= before.near - 1 + (0.0 if closes else _nearness(totals, class_before, class_after))

    features.item = size / totals.capacity
    features.left = left / totals.capacity
    features.new = 1.0 if is_new else 0.0
    features.order = 1.0 if is_new else candidate.number / totals.bins
    features.closes = 1.0 if closes else 0.0
    features.waste = left / totals.smallest if closes else 0.0
    features.fits = 0.0 if closes else after.fitting / seen
    features.narrow = narrow
    features.twins = twins
    features.crowding = crowding
    features.last = 1.0 if left < 2 * totals.smallest <= candidate.room else 0.0
    features.early = youth * youth if closes else 0.0
    features.open = totals.open / 10

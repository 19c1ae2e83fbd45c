"""What an exploring rule saw in one run."""

import io
from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np

_SINGLE_RANGE = 1e3  # Numbers are stored in single precision if their size is at most this many times their range.


@attrs.frozen(kw_only=True, eq=False)
class KindTrace:
    """The recorded decisions of one kind. Each array but the last two has one item for each decision.

    A decision is a choice between the *favourite*, which has the highest priority after the perturbation, and one
    *challenger*. At temperature 0 the two are the same, only decisions that depart from the rule are kept, and
    `summaries` has no columns.

    Attributes:
        numbers: the decision's number in the run.
        preferred, favourite, challenger: the features of the option that the rule itself prefers, and of those two.
        chances, challenged: the probability of taking the challenger, and whether it was taken.
        summaries: the mean of each feature over the options, each one's standard deviation, and the options' number.
        options, counts: the options of a sample of the decisions, one after another, and how many each decision had.
            Only a rule with no perturbation keeps them.
    """

    numbers: np.ndarray
    preferred: np.ndarray
    favourite: np.ndarray
    challenger: np.ndarray
    chances: np.ndarray
    challenged: np.ndarray
    summaries: np.ndarray
    options: np.ndarray
    counts: np.ndarray

    @property
    def taken(self) -> np.ndarray:
        """The features of the option that was taken."""
        return np.where(self.challenged[:, None], self.challenger, self.favourite)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The decisions of all the parts, in order."""
        names = attrs.fields_dict(cls)
        return cls(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in names})


@attrs.frozen(kw_only=True, eq=False)
class DecisionTrace:
    """The decisions and the feedback of one run of an `ExploringRule`. `from_bytes` reads what `Scores.traces` gives.

    Of a long run, only evenly spaced stretches are recorded.

    Attributes:
        decisions: how many the run made.
        earned, unaddressed: the sum of all its feedback, and of the part that was addressed to no decision.
        numbers: those of the recorded decisions, of all kinds.
        rewards: for each of these, the feedback that came before the next decision and was addressed to none.
        addressed: for each of these, the feedback that was addressed to it.
        kinds: the decisions themselves, for each kind of the space.
    """

    decisions: int = attrs.field(converter=int)
    earned: float = attrs.field(converter=float)
    unaddressed: float = attrs.field(converter=float)
    numbers: np.ndarray
    rewards: np.ndarray
    addressed: np.ndarray
    kinds: tuple[KindTrace, ...]

    @property
    def has_feedback(self) -> bool:
        """Whether the simulator gave any."""
        return bool(self.earned or self.rewards.any() or self.addressed.any())

    def to_bytes(self) -> bytes:
        """The arrays one after another, in numpy's format."""
        stream = io.BytesIO()
        np.save(stream, [self.decisions, self.earned, self.unaddressed, len(self.kinds)])
        arrays = [self.numbers, self.rewards, self.addressed]
        arrays += [array for kind in self.kinds for array in attrs.astuple(kind, recurse=False)]
        for array in arrays:
            np.save(stream, _compact(array))
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """The inverse of `to_bytes`, up to rounding."""
        stream = io.BytesIO(data)

        def read() -> np.ndarray:
            array = np.load(stream, allow_pickle=False)
            return np.asarray(array, dtype=float if array.dtype.kind == "f" else None)

        decisions, earned, unaddressed, count = read()
        numbers, rewards, addressed = read(), read(), read()
        kinds = tuple(KindTrace(**{name: read() for name in attrs.fields_dict(KindTrace)}) for _ in range(int(count)))
        return cls(
            decisions=decisions,
            earned=earned,
            unaddressed=unaddressed,
            numbers=numbers,
            rewards=rewards,
            addressed=addressed,
            kinds=kinds,
        )


def _compact(array: np.ndarray) -> np.ndarray:
    """In single precision, unless that would blur what tells the numbers apart, as with times of day in seconds."""
    if array.dtype.kind != "f" or not array.size:
        return array
    least, most = array.min(axis=0), array.max(axis=0)
    size = np.maximum(most, -least)
    if size.max() > np.finfo(np.float32).max:
        return array
    single = array.astype(np.float32)
    is_sharp = (size <= _SINGLE_RANGE * (most - least)) | (single[0] == array[0]) & (least == most)
    return single if is_sharp.all() else array

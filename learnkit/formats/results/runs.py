"""What every reader of results is told, and what it gives back."""

import enum
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence

import attrs
import numpy as np

from learnkit.errors import LearnkitError
from learnkit.formats.names import match_name
from learnkit.formats.tables.reading import Dialect
from learnkit.phrases import listing


class State(enum.IntEnum):
    """How a run ended. A case whose repetitions differ takes the last of these that occurs, `MISSING` aside."""

    OK = 0
    MISSING = 1
    SKIPPED = 2
    FAILED = 3


@attrs.frozen(kw_only=True)
class ReadOptions:
    """What the user said about one source.

    Attributes:
        name: the hypothesis, if the source holds just one.
        whole: the source is known to hold just one.
        alone: it is the only source, so it must hold several.
        baseline: helps to find where the hypotheses are named.
        attributes: columns that describe cases, so are no results.
    """

    name: str
    whole: bool = False
    alone: bool = True
    baseline: str | None = None
    candidates: Sequence[str] = ()
    case: Sequence[str] = ()
    hypothesis: str | None = None
    measure: str | None = None
    attributes: Sequence[str] = ()
    dialect: Dialect = attrs.Factory(Dialect)


@attrs.frozen(kw_only=True, eq=False)
class Series:
    """One hypothesis's runs: for each, its row in the source, its value, how it ended and its unit."""

    hypothesis: str
    rows: np.ndarray
    values: np.ndarray
    states: np.ndarray
    units: "Categorical"


@attrs.frozen(kw_only=True, eq=False)
class Runs:
    """The runs in one source.

    Attributes:
        namings: ways to name each row's case, in order of preference. Sources are matched by the one that fits best.
        attributes: what else is known of each row's case.
        directions: for a unit, whether more is better, where the source says so.
        cutoff: the time limit, where the source gives one.
        alternative: another reading of a source whose names are ambiguous, for use if it fits the others better.
        doubt: the error to raise if its decimal mark, which no cell settles, may as well group thousands.
    """

    source: str
    measure: str | None
    namings: Sequence[Sequence[str]] = attrs.field(repr=False)
    series: Sequence[Series] = attrs.field(repr=False)
    attributes: Mapping[str, Sequence[str]] = attrs.field(repr=False)
    directions: Mapping[str, bool] = attrs.field(factory=dict)
    cutoff: float | None = None
    notes: Sequence[str] = ()
    alternative: "Runs | None" = None
    doubt: str | None = None


@attrs.frozen(eq=False)
class Categorical:
    """A column of names as its distinct `names`, in order of appearance, and an index into them for each row."""

    codes: np.ndarray
    names: Sequence[str]

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Categorical":
        cells = cells if isinstance(cells, list) else list(cells)
        if _all_differ(cells):
            return cls(np.arange(len(cells)), cells)
        seen: dict[str, int] = {}
        first_row = np.fromiter(map(seen.setdefault, cells, itertools.count()), np.intp)
        rank = np.cumsum(first_row == np.arange(first_row.size)) - 1
        return cls(rank[first_row], list(seen))

    @classmethod
    def constant(cls, name: str, size: int) -> "Categorical":
        return cls(np.zeros(size, np.intp), [name])

    def take(self, rows: np.ndarray) -> "Categorical":
        return Categorical(self.codes[rows], self.names)

    def renamed(self, names: Iterable[str]) -> "Categorical":
        """With a new name for each of the old; rows whose new names are equal become one group."""
        merged = Categorical.of(names)
        return Categorical(merged.codes[self.codes], merged.names)

    def groups(self) -> Iterator[tuple[str, np.ndarray]]:
        """Each name that occurs, with its rows."""
        ends = np.cumsum(np.bincount(self.codes, minlength=len(self.names)))
        small = self.codes.astype(np.min_scalar_type(len(self.names)))  # Small integers are sorted by radix.
        parts = np.split(np.argsort(small, kind="stable"), ends[:-1])
        return ((name, rows) for name, rows in zip(self.names, parts, strict=True) if rows.size)


def _all_differ(cells: Sequence[str]) -> bool:
    """Sorting a million hashes is several times quicker than filling a dictionary. In doubt, this says no."""
    if len(set(start := cells[:100])) < len(start):
        return False
    return bool(np.diff(np.sort(np.fromiter(map(hash, cells), np.int64, len(cells)))).all())


def refuse_doubtful_marks(sources: Sequence[Runs]) -> None:
    """Beside another file's 900, a file's 1.200 may be a thousand, just as it may within one table."""
    doubts = [runs.doubt for runs in sources if runs.doubt]
    others = [one.values[np.isfinite(one.values)] for runs in sources if not runs.doubt for one in runs.series]
    if doubts and any(values.size and (values % 1 == 0).all() for values in others):
        raise LearnkitError(doubts[0])


def split_series(hypotheses: Categorical, values: np.ndarray, states: np.ndarray, units: Categorical) -> list[Series]:
    return [
        Series(hypothesis=name, rows=rows, values=values[rows], states=states[rows], units=units.take(rows))
        for name, rows in hypotheses.groups()
    ]


def unjudged(judged: Iterable[str], others: Sequence[str]) -> list[str]:
    """A note about the measures that a source has besides those judged, if it has any."""
    return [f"Only {listing(judged)} is judged. --measure chooses another: {listing(others)}."] if others else []


def match_hypothesis(wanted: str, names: Iterable[str]) -> str | None:
    """The name that is meant: in any letter case, or by its first words, as a long command would be."""
    names = list(names)
    if (found := match_name(wanted, names)) is not None:
        return found
    longer = [name for name in names if name.startswith(f"{wanted} ")]
    return longer[0] if len(longer) == 1 else None


def column_naming(hypothesis: str | None, columns: Mapping[str, Sequence[str]]) -> str | None:
    """The first column in which this hypothesis stands beside another."""
    if hypothesis is None:
        return None
    for name, cells in columns.items():
        if len(distinct := dict.fromkeys(cells)) > 1 and match_hypothesis(hypothesis, distinct) is not None:
            return name
    return None

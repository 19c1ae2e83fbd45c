"""A rule applied to a shop."""

from typing import NamedTuple

import attrs
import numpy as np

from learnkit.domains._formulas import check_features
from learnkit.domains.jobshop.kernel import start_times
from learnkit.domains.jobshop.rules import FEATURES, Rule
from learnkit.errors import LearnkitError
from learnkit.formats.jobshop import Shop
from learnkit.spaces.formula.expression import program_of

_NAMES = tuple(FEATURES)


class Bar(NamedTuple):
    """One operation in a Gantt chart."""

    machine: int
    job: int
    start: float
    end: float


@attrs.frozen(eq=False)
class Schedule:
    """`starts[job, operation]`. All numbers are integers if the shop's times are."""

    shop: Shop
    starts: np.ndarray = attrs.field(repr=False)
    makespan: float

    def bars(self) -> list[Bar]:
        """Every operation, by machine and then by start."""
        jobs = np.indices(self.starts.shape)[0]
        columns = (self.shop.machines, jobs, self.starts, self.starts + self.shop.times.astype(self.starts.dtype))
        bars = map(Bar, *(column.ravel().tolist() for column in columns))
        return sorted(bars, key=lambda bar: (bar.machine, bar.start, bar.end))


def schedule(rule: Rule, shop: Shop) -> Schedule:
    """Dispatch every operation, in one pass."""
    starts, end = _dispatched(rule, shop)
    if (shop.times % 1).any():
        return Schedule(shop, starts, float(end))
    return Schedule(shop, starts.astype(np.int64), int(end))


def makespan(rule: Rule, shop: Shop) -> float:
    return float(_dispatched(rule, shop)[1])


def _dispatched(rule: Rule, shop: Shop) -> tuple[np.ndarray, float]:
    if not isinstance(rule, Rule) or not isinstance(shop, Shop):
        raise LearnkitError(
            "A schedule needs a rule from jobshop.rule(text) and then a shop, as from read_shops(path)."
        )
    check_features(rule.formula, _NAMES, "jobshop")
    return start_times(shop.machines, shop.times, program_of(rule.formula), float(rule.delay))

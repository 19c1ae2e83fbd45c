"""The arguments that `learn` and `confirm` share, checked once."""

import os
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Self

import attrs
import numpy as np

from learnkit.checks import check_count, check_flag, check_number, field_check
from learnkit.errors import LearnkitError
from learnkit.evaluation import Gate


def _whole(value: Any) -> Any:
    """A plain int where the value is one in all but type: budgets are often written as 1e6."""
    value = value.item() if isinstance(value, np.generic) else value
    return int(value) if isinstance(value, float) and value.is_integer() else value


def hypotheses(given: Any, taker: str) -> tuple[Any, ...]:
    """A list of hypotheses, where a single one could pass for a list of its parts."""
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        raise LearnkitError(f"{taker} takes a list of candidates; put a single one in brackets.")
    return tuple(given)


def _hypotheses(given: Any) -> tuple[Any, ...]:
    return () if given is None else hypotheses(given, "start")


@attrs.frozen(kw_only=True)
class Settings:
    """See `learn` for their meaning."""

    budget: int | None = attrs.field(default=None, converter=_whole, validator=field_check(check_count))
    seconds: float | None = attrs.field(default=None, validator=field_check(check_number, above=0))
    gate: Gate = attrs.field(factory=Gate)
    rounds: int = attrs.field(default=1, converter=_whole, validator=field_check(check_count))
    workers: int = attrs.field(default=1, converter=_whole, validator=field_check(check_count))
    executor: Any = None
    timeout: float | None = attrs.field(default=None, validator=field_check(check_number, above=0))
    memory: float | None = attrs.field(default=None, validator=field_check(check_number, above=0))
    journal: str | os.PathLike[str] | None = None
    seed: int = attrs.field(default=0, converter=_whole, validator=field_check(check_count, least=0))
    progress: bool | None = None
    total_cost: float | None = attrs.field(default=None, validator=field_check(check_number, above=0))
    start: tuple[Any, ...] = attrs.field(default=(), converter=_hypotheses)
    callback: Callable[[Any], Any] | None = None
    trust_journal: bool = attrs.field(default=False, validator=field_check(check_flag))

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.gate, Gate):
            raise LearnkitError(f"gate must be a learnkit.Gate, such as Gate(risk=0.05); got {self.gate!r:.80}.")
        if self.journal == "" or not isinstance(self.journal, str | os.PathLike | None):
            raise LearnkitError(f"journal must be the path of a file; got {self.journal!r:.80}.")
        if callable(self.progress):
            raise LearnkitError("progress only turns the bar on or off. To have a function called, use callback=.")
        if self.callback is not None and not callable(self.callback):
            raise LearnkitError(f"callback must be a function of an event; got {self.callback!r:.80}.")

    @classmethod
    def of(cls, function: str, keywords: Mapping[str, Any], *, without: Collection[str] = ()) -> Self:
        """From the `**keywords` of a function, refusing unknown ones as Python would."""
        if unknown := keywords.keys() - (attrs.fields_dict(cls).keys() - set(without)):
            raise TypeError(f"{function}() got an unexpected keyword argument {min(unknown)!r}")
        return cls(**keywords)

    @property
    def shows_progress(self) -> bool:
        if sys.stderr is None or self.progress is not None:
            return sys.stderr is not None and bool(self.progress)
        return sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")

    def to_dict(self) -> dict[str, Any]:
        """Those that can change a result: a call that differs in one of them is a new call."""
        names = ("budget", "seconds", "total_cost", "rounds", "timeout", "memory", "seed")
        return {name: getattr(self, name) for name in names} | {"gate": attrs.asdict(self.gate)}

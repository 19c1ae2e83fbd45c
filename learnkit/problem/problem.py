"""What a user wants improved."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np

from learnkit.checks import check_count, check_flag, check_number, field_check
from learnkit.errors import LearnkitError
from learnkit.evaluation.normalization import check_normalization
from learnkit.problem.examples import problem_parts
from learnkit.problem.provenance import Provenance

Source = Sequence[Any] | Callable[[int], Any]


class DefaultNormalization(str):
    """A normalization that the user did not name. It gives way to that of a journal."""


DEFAULT_NORMALIZATION = DefaultNormalization("log")


@attrs.frozen
class Constraint:
    """A limit on a further measure that `evaluate` returns, which the gate tests in every subdomain.

    Attributes:
        margin: how much worse than the incumbent's it may be, in units of improvement.
        maximize: whether larger values of it are better.
        normalization: how it is set against the incumbent's; by default as the problem's objective is.
    """

    margin: float = attrs.field(validator=field_check(check_number, least=0))
    maximize: bool = attrs.field(default=False, validator=field_check(check_flag))
    normalization: str | None = None

    def __attrs_post_init__(self) -> None:
        if self.normalization is not None:
            check_normalization(self.normalization)


def _sources(subdomains: Mapping[Any, Any]) -> dict[str, Source]:
    if not isinstance(subdomains, Mapping) or not subdomains:
        raise LearnkitError('subdomains must map at least one name to its cases, such as {"all": cases}.')
    sources = {str(name): _source(name, cases) for name, cases in subdomains.items()}
    if len(sources) < len(subdomains):
        raise LearnkitError(f"Two of the subdomains {list(subdomains)} have the same name as text; rename one.")
    return sources


def _source(name: Any, cases: Any) -> Any:
    if callable(cases):
        return cases
    if isinstance(cases, str | bytes | Mapping) or hasattr(cases, "columns") or not isinstance(cases, Iterable):
        raise LearnkitError(
            f"Subdomain {name!r} is a {type(cases).__name__}. Give a list of cases, or a function from an index to one."
        )
    listed = cases if isinstance(cases, Sequence | np.ndarray) else list(cases)
    if not len(listed):
        raise LearnkitError(f"Subdomain {name!r} has no cases. Give it some, or leave it out.")
    return listed


@attrs.frozen(eq=False, repr=False)
class Problem:
    """A rule space, the hypothesis to beat, the kinds of workload, and a way to measure.

    Attributes:
        space: where hypotheses come from; see `learnkit.spaces`.
        incumbent: anything that `evaluate` accepts, inside the space or not.
        subdomains: for each name, a sequence of cases, or a function from an index to a case.
        evaluate: `(hypothesis, case)` to a number, a mapping of measures or an `Outcome`. It may take a `seed`, and
            may be `async`. Leave it out if you measure by ask and tell; see `Run`.
        maximize: whether larger results are better.
        normalization: how a result is set against the incumbent's; see `improvements`. By default it is "log", or
            that of the journal.
        objective: the measure to improve, where `evaluate` returns several.
        constraints: limits on other measures.
        penalty: the result to score in place of a failed evaluation.
        repeats: evaluations, under different seeds, that are averaged within a case.
        case_id: names a case. By default its content does, and equal cases count once unless `evaluate` takes a seed.
        floor: smaller results of the objective are raised to this, such as a timer's resolution.
        capping: the objective is a cost that you pay, such as run time. `evaluate` then takes a keyword `cap`: the
            value at which it may give up, or None. A result at or above the cap counts only as "at least the cap".
        features: from a case to a mapping of names to numbers, texts or missing values. The gate then looks for a loss
            that hides inside a subdomain, and `learn_selector` can choose a hypothesis by them.
        provenance: filled in by `learn`, so that `confirm` can leave out the cases that chose a candidate.
    """

    space: Any
    incumbent: Any
    subdomains: Mapping[str, Source] = attrs.field(converter=_sources)
    evaluate: Callable[..., Any] | None = None
    maximize: bool = attrs.field(default=False, kw_only=True, validator=field_check(check_flag))
    normalization: str = attrs.field(default=DEFAULT_NORMALIZATION, kw_only=True)
    objective: str | None = attrs.field(default=None, kw_only=True)
    constraints: Mapping[str, Constraint] = attrs.field(factory=dict, kw_only=True)
    penalty: float | None = attrs.field(default=None, kw_only=True, validator=field_check(check_number))
    repeats: int = attrs.field(default=1, kw_only=True, validator=field_check(check_count))
    case_id: Callable[[Any], Any] | None = attrs.field(default=None, kw_only=True)
    floor: float | None = attrs.field(default=None, kw_only=True, validator=field_check(check_number))
    capping: bool = attrs.field(default=False, kw_only=True, validator=field_check(check_flag))
    features: Callable[[Any], Mapping[str, Any]] | None = attrs.field(default=None, kw_only=True)
    provenance: Provenance = attrs.field(factory=Provenance, kw_only=True)

    def __attrs_post_init__(self) -> None:
        check_normalization(self.normalization)
        if isinstance(self.objective, list | tuple | set | Mapping):
            raise LearnkitError(
                f"objective must name one measure; got {self.objective!r:.80}. "
                'Limit the others with constraints, such as constraints={"memory": Constraint(0.05)}.'
            )
        if self.features is not None and not callable(self.features):
            raise LearnkitError(f"features must be a function from a case to a mapping; got {self.features!r:.80}.")
        if self.evaluate is not None:
            _check_signature(self.evaluate, self.capping)
        if self.capping and self.maximize:
            raise LearnkitError("capping is for a cost that is minimized, such as run time; leave maximize off.")
        if self.case_id is not None and not callable(self.case_id):
            raise LearnkitError(f"case_id must be a function from a case to its name; got {self.case_id!r:.80}.")
        if not isinstance(self.constraints, Mapping) or not all(
            isinstance(limit, Constraint) for limit in self.constraints.values()
        ):
            raise LearnkitError('constraints must map measures to limits, such as {"memory": Constraint(0.05)}.')
        if self.constraints and (self.objective is None or self.objective in self.constraints):
            raise LearnkitError("With constraints, objective= must name the measure to improve, which is none of them.")

    def __repr__(self) -> str:
        return f"Problem(space={type(self.space).__name__}, subdomains={list(self.subdomains)})"

    @classmethod
    def from_examples(cls, space: Any, examples: Any, incumbent: Any = None) -> Self:
        """The problem of labelling examples, under 0/1 loss.

        Args:
            space: one with `predict(h, x)` or `covers(h, x)`.
            examples: `(x, label)` pairs, or a mapping from subdomain to such.
            incumbent: a hypothesis, or text for the space to parse. By default, always the most common label.
        """
        return cls(**problem_parts(space, examples, incumbent))


def check_is_problem(given: Any) -> None:
    if not isinstance(given, Problem):
        raise LearnkitError(f"The first argument must be a learnkit.Problem; got {given!r:.80}.")


def _check_signature(evaluate: Any, capping: bool) -> None:
    if not callable(evaluate):
        raise LearnkitError(f"evaluate must be a function of a hypothesis and a case; got {evaluate!r:.80}.")
    try:
        signature = inspect.signature(evaluate)
    except (TypeError, ValueError):
        return
    try:
        signature.bind(None, None, **dict.fromkeys(["seed"] * has_seed_parameter(evaluate) + ["cap"] * bool(capping)))
    except TypeError as error:
        wanted = "a hypothesis, a case, a keyword cap" if capping else "a hypothesis, a case"
        hint = " For cap, set capping=True." if "cap" in signature.parameters and not capping else ""
        raise LearnkitError(f"evaluate must take {wanted} and optionally seed; it takes {signature}.{hint}") from error


def takes_seed(evaluate: Any) -> bool:
    """Whether another seed gives another run. A tuned program sets `ignores_seed` if its command has no `{seed}`."""
    return has_seed_parameter(evaluate) and not getattr(evaluate, "ignores_seed", False)


def has_seed_parameter(evaluate: Any) -> bool:
    try:
        return "seed" in list(inspect.signature(evaluate).parameters)[2:]
    except (TypeError, ValueError):
        return False

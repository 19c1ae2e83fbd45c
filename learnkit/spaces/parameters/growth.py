"""Carrying stored hypotheses over to a space with wider ranges, more options or new parameters."""

from collections.abc import Mapping, Sequence
from typing import Any

from learnkit.digest import digest
from learnkit.errors import LearnkitError
from learnkit.spaces.identity import identity_of
from learnkit.spaces.parameters.space import Parameters

_TESTS = ("conditions", "forbidden")


class NotGrown(Exception):
    """The space has changed in another way. The message is empty, or a reason in brackets."""


def carried_over(stored: Sequence[Any], space: Any, earlier: Mapping[str, Any] | None, incumbent: Any) -> list[Any]:
    """The JSON of hypotheses of an earlier space, as JSON of the same hypotheses in this one.

    A new parameter's default is the incumbent's value: the stored results were measured as if it had that value.

    Args:
        stored: the JSON of each hypothesis.
        space: the new space.
        earlier: the identity of the earlier space, if it is known.
        incumbent: the problem's.
    """
    if not isinstance(space, Parameters) or not all(isinstance(data, dict) for data in stored):
        raise NotGrown
    now = identity_of(space)
    if earlier is not None:
        _check_identity(now, earlier)
    # With the same tests, a hypothesis that is outside the space now was outside it before, as a candidate may be.
    must_belong = earlier is None or any(now[name] != earlier[name] for name in _TESTS)
    defaults = dict(getattr(space, "defaults", {}))  # A parameter file also has those that the incumbent does not use.
    if isinstance(incumbent, Mapping):
        defaults |= incumbent
    try:
        return [_completed(data, space, defaults, must_belong=must_belong) for data in stored]
    except LearnkitError as error:
        raise NotGrown(f" ({str(error).rstrip('.')})") from error


def _check_identity(now: Mapping[str, Any], earlier: Mapping[str, Any]) -> None:
    for name in {*now, *earlier} - {"dimensions", "switches", *_TESTS}:
        if digest(now.get(name)) != digest(earlier.get(name)):
            raise NotGrown
    for name, old in earlier["dimensions"].items():
        if name not in now["dimensions"]:
            raise NotGrown(f" (the parameter {name} is gone)")
        if not _includes(now["dimensions"][name], old):
            raise NotGrown(f" (the parameter {name} has lost values, and a space may only grow)")
        if now.get("switches", {}).get(name) != earlier.get("switches", {}).get(name):
            raise NotGrown(f" (the parameter {name} has another switch)")


def _includes(new: Mapping[str, Any], old: Mapping[str, Any]) -> bool:
    """Whether one range holds all the values of another. Both are given by their identities."""
    if new["kind"] != old["kind"]:
        return False
    if new["kind"] == "choice":
        return set(map(digest, old["options"])) <= set(map(digest, new["options"]))
    if new["kind"] == "dependent":
        return new == old
    return bool(new["low"] <= old["low"] and old["high"] <= new["high"])


def _completed(data: dict[str, Any], space: Parameters, defaults: Mapping[str, Any], *, must_belong: bool) -> Any:
    missing = {name: space.dimensions[name].encode(defaults[name]) for name in space.dimensions if name in defaults}
    values = space.decode_values({**missing, **data})
    active = space.active(values)
    if lacking := [name for name in active if name not in values]:
        raise NotGrown(f" (the new parameter {lacking[0]} needs a default: give the incumbent a value for it)")
    hypothesis = {name: value for name, value in values.items() if name in active or name in data}
    if must_belong and (objection := space.objection(hypothesis)):
        raise NotGrown(f" (a hypothesis of the journal lies outside it: {objection})")
    if must_belong and (inactive := [name for name in data if name not in active]):
        raise NotGrown(f" (the parameter {inactive[0]} is no longer active in a hypothesis of the journal)")
    return space.encode(hypothesis)

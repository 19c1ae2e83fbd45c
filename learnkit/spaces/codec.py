"""Hypotheses as JSON values and as text: the space's own methods, or defaults for ordinary Python data."""

import enum
import json
import math
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np

from learnkit.digest import fields_of
from learnkit.errors import LearnkitError

__all__ = ["decode", "describe", "encode"]

_TAG = "$"
_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}


def encode(space: Any, hypothesis: Any) -> Any:
    """Return a hypothesis as JSON values, as journals and `save` store it.

    Args:
        space: its own `encode` is used if it has one. The default handles JSON values, tuples, sets, arrays, enums,
            named tuples, dataclasses and attrs classes.
        hypothesis: a member of the space.
    """
    return space.encode(hypothesis) if hasattr(space, "encode") else _encode(hypothesis)


def decode(space: Any, data: Any) -> Any:
    """Return the hypothesis that `encode` turned into `data`.

    Args:
        space: its own `decode` is used if it has one. The default imports nothing and calls no constructor that the
            data names, so a stranger's file cannot run code.
        data: JSON values.
    """
    return space.decode(data) if hasattr(space, "decode") else _decode(data, space)


def describe(space: Any, hypothesis: Any) -> str:
    """Return a `hypothesis` as text for a person: by the `space`'s own `describe`, or else by `str`."""
    return str(space.describe(hypothesis) if hasattr(space, "describe") else hypothesis)


def plain_text(hypothesis: Any) -> str:
    """A description without the space's help, such as that of a hand-written function."""
    return str(getattr(hypothesis, "__name__", hypothesis))


def belongs(space: Any, hypothesis: Any) -> bool:
    """Return whether a hypothesis is of the space: by its `contains`, or else by whether its methods accept it."""
    if hasattr(space, "contains"):
        return bool(space.contains(hypothesis))
    rng = np.random.default_rng(0)
    try:
        if hasattr(space, "sample"):
            space.mutate(hypothesis, rng)
            typical = space.sample(rng)
        else:
            typical = next(iter(space.most_general()))
            space.more_general(typical, hypothesis)
    except Exception:
        return False
    foreign = hypothesis is None or callable(hypothesis) or type(hypothesis).__module__.startswith("learnkit.")
    return not foreign or type(hypothesis) is type(typical)


def _encode(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, enum.Enum):
        return {_TAG: "enum", "class": _class_name(type(value)), "name": value.name}
    if isinstance(value, float) and not math.isfinite(value):
        return {_TAG: "float", "text": repr(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if not isinstance(value, type) and (names := fields_of(value)) is not None:
        fields = {name: _encode(getattr(value, name)) for name in names}
        return {_TAG: "record", "class": _class_name(type(value)), "fields": fields}
    if isinstance(value, list):
        return [_encode(item) for item in value]
    if isinstance(value, tuple):
        return {_TAG: "tuple", "items": [_encode(item) for item in value]}
    if isinstance(value, set | frozenset):
        kind = "set" if isinstance(value, set) else "frozenset"
        return {_TAG: kind, "items": sorted(map(_encode, value), key=json.dumps)}
    if isinstance(value, Mapping):
        if all(isinstance(key, str) and key != _TAG for key in value):
            return {key: _encode(item) for key, item in value.items()}
        return {_TAG: "dict", "items": [[_encode(key), _encode(item)] for key, item in value.items()]}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufU":
        items = _encode(value.ravel().tolist())
        return {_TAG: "array", "dtype": value.dtype.str, "shape": list(value.shape), "items": items}
    raise LearnkitError(
        f"A {type(value).__name__} cannot be stored as JSON. "
        "Give the space the methods encode(hypothesis) and decode(data)."
    )


def _decode(data: Any, space: Any) -> Any:
    if isinstance(data, list):
        return [_decode(item, space) for item in data]
    if not isinstance(data, dict):
        return data
    match data.get(_TAG):
        case None:
            return {key: _decode(item, space) for key, item in data.items()}
        case "float":
            return float(data["text"])
        case "dict":
            return dict(_decode(data["items"], space))
        case "array":
            return np.array(_decode(data["items"], space), dtype=data["dtype"]).reshape(data["shape"])
        case "enum":
            return _find_class(data["class"], space)[data["name"]]
        case "record":
            return _rebuild(_find_class(data["class"], space), _decode(data["fields"], space))
        case kind:
            return _COLLECTIONS[kind](_decode(data["items"], space))


def _rebuild(kind: Any, fields: dict[str, Any]) -> Any:
    """Return an instance with these fields, made without running its constructor."""
    names = fields_of(kind) or []
    if set(fields) != set(names):
        raise LearnkitError(f"The stored {kind.__name__} has the fields {list(fields)}, but the class has {names}.")
    if issubclass(kind, tuple):
        return tuple.__new__(kind, (fields[name] for name in names))
    record = object.__new__(kind)
    for name in names:
        object.__setattr__(record, name, fields[name])
    if hasattr(kind, "__setstate__") and attrs.has(kind):  # attrs sets up a cached hash there.
        record.__setstate__(record.__getstate__())
    return record


def _class_name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def _find_class(name: str, space: Any) -> Any:
    """Look in loaded modules, then in the space's own hypotheses: a script's module name depends on how it is run."""
    module, _, path = name.partition(":")
    for home in (module, type(space).__module__, "__main__"):
        found: Any = sys.modules.get(home)
        for step in path.split("."):
            found = getattr(found, "__dict__", {}).get(step)
        if isinstance(found, type) and (issubclass(found, enum.Enum) or fields_of(found) is not None):
            return found
    rng = np.random.default_rng(0)
    examples = [space.sample(rng) for _ in range(20)] if hasattr(space, "sample") else []
    if hasattr(space, "most_general"):
        examples += [*space.most_general(), *space.most_specific()]
    for kind in _classes_in(examples):
        if kind.__qualname__ == path:
            return kind
    raise LearnkitError(f"The stored hypothesis needs the class {name}. Import it first, or give the space a decode.")


def _classes_in(value: Any) -> Iterator[type]:
    """Yield the enum and record classes that occur anywhere inside a value."""
    inner: Any = ()
    if isinstance(value, enum.Enum) or fields_of(value) is not None:
        yield type(value)
        inner = [getattr(value, name) for name in fields_of(value) or ()]
    elif isinstance(value, list | tuple | set | frozenset | Mapping):
        inner = value.items() if isinstance(value, Mapping) else value
    for item in inner:
        yield from _classes_in(item)

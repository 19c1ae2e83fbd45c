"""Pickling the parts of a problem for a worker. Nothing that is stored is ever pickled."""

import io
from typing import Any, NewType

import cloudpickle


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        if type(thing) is NewType:  # It would go by its name, which a worker lacks if a script has defined it.
            return NewType, (thing.__name__, thing.__supertype__)
        return super().reducer_override(thing)


def dumps(thing: Any) -> bytes:
    """A pickle that carries the script's own functions, classes and types with it."""
    stream = io.BytesIO()
    _Pickler(stream).dump(thing)
    return stream.getvalue()

"""What a journal knows a space or a strategy by.

A class states that in a method `journal_identity`, which returns a mapping with a "kind" and the settings. The class
and its attributes can then be renamed freely. Any other object counts by its class name and its public attributes.
"""

import re
import types
from typing import Any

from learnkit.digest import Writer, attributes_of


def identity_of(value: Any) -> dict[str, Any]:
    """The identity of a space or a strategy, as JSON values."""
    return {name: as_plain_data(part) for name, part in _settings(value).items()}


def functions_in(value: Any) -> dict[types.FunctionType, str]:
    """The functions among the settings of a space, each with the digest that stands for it in the identity."""
    writer = IdentityWriter(bytecode=False)
    writer.digest(_settings(value))
    return writer.functions


def stated_identity(value: Any) -> dict[str, Any] | None:
    """What `journal_identity` returns, if there is one. A subclass that inherits it adds its name and attributes."""
    kind = type(value)
    if not hasattr(kind, "journal_identity"):
        return None
    stated = dict(value.journal_identity())
    if "journal_identity" in vars(kind):
        return stated
    others = {name: item for name, item in public_attributes(value).items() if name not in stated}
    return {**stated, "subclass": kind.__qualname__, "subclass attributes": others}


def public_attributes(value: Any) -> dict[str, Any]:
    """Those whose names have no leading underscore, which leaves caches out."""
    return {name: item for name, item in (attributes_of(value) or {}).items() if not name.startswith("_")}


def as_plain_data(value: Any) -> Any:
    """JSON values stay as they are, and so does a stated identity. Anything else becomes a digest."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, list | tuple):
        return [as_plain_data(item) for item in value]
    if isinstance(value, dict) and all(type(key) is str for key in value):
        return {key: as_plain_data(item) for key, item in value.items()}
    if stated_identity(value) is not None:
        return identity_of(value)
    return {"digest": IdentityWriter(bytecode=False).digest(value)}


def without_addresses(text: str) -> str:
    """Python shows some objects with their address in memory, which differs from one process to the next."""
    return re.sub(r" at 0x[0-9a-fA-F]+", "", text)


class IdentityWriter(Writer):
    """Writes an object that states its identity as that identity."""

    def object_text(self, value: Any) -> str:
        stated = stated_identity(value)
        return super().object_text(value) if stated is None else self.text(stated)


def _settings(value: Any) -> dict[str, Any]:
    return stated_identity(value) or {"class": type(value).__qualname__, "attributes": public_attributes(value)}

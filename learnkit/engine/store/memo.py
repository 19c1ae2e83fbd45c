"""What a strategy keeps in the journal for itself."""

import json
from collections.abc import Callable, Iterator, MutableMapping
from typing import Any

import attrs
import numpy as np

from learnkit.errors import LearnkitError


@attrs.define
class Memos:
    """All of a run's memos, as JSON by name and key. `save` is told of each change; None stands for a deletion."""

    texts: dict[str, dict[str, str]] = attrs.field(factory=dict)
    save: Callable[[str, str, str | None], None] = lambda name, key, text: None

    def memo(self, name: str) -> "Memo":
        return Memo(self, str(name))


class Memo(MutableMapping[str, Any]):
    """Values are read back from their JSON, so that a fresh run and a resumed one see the same."""

    def __init__(self, memos: Memos, name: str) -> None:
        self._memos, self._name = memos, name
        self._texts = memos.texts.setdefault(name, {})

    def __getitem__(self, key: str) -> Any:
        return json.loads(self._texts[key])

    def __setitem__(self, key: str, value: Any) -> None:
        if not isinstance(key, str):
            raise LearnkitError(f"The keys of the memo {self._name!r} must be text; got {key!r:.80}.")
        self._texts[key] = text = as_json(value, f"The memo {self._name!r}")
        self._memos.save(self._name, key, text)

    def __delitem__(self, key: str) -> None:
        del self._texts[key]
        self._memos.save(self._name, key, None)

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def __len__(self) -> int:
        return len(self._texts)


def as_json(data: Any, what: str) -> str:
    """numpy's numbers and arrays count as JSON values."""
    try:
        return json.dumps(data, default=_plain)
    except (TypeError, ValueError) as error:
        raise LearnkitError(f"{what} must be made of JSON values: {error}") from error


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")

"""One hypothesis in one file, as versioned JSON."""

import json
import os
from pathlib import Path
from typing import Any

from learnkit.errors import LearnkitError
from learnkit.spaces.codec import belongs, decode, describe, encode

_FORMAT = "learnkit hypothesis"
_VERSION = 1
_LARGEST = 64 * 2**20


def save(path: str | os.PathLike[str], space: Any, hypothesis: Any) -> None:
    """Write a hypothesis of this space. An existing file is replaced only once the new one is whole."""
    if hasattr(space, "contains") and not belongs(space, hypothesis):
        raise LearnkitError(f"{hypothesis!r:.200} does not belong to the {type(space).__name__}, which cannot save it.")
    document = {
        "format": _FORMAT,
        "version": _VERSION,
        "description": describe(space, hypothesis),
        "hypothesis": encode(space, hypothesis),
    }
    try:
        text = json.dumps(document, indent=2, allow_nan=False) + "\n"
    except (TypeError, ValueError) as error:
        raise LearnkitError(f"{type(space).__name__}.encode must give JSON values: {error}") from error
    target = Path(path).resolve()
    special = target.exists() and not target.is_file()  # a pipe or a device is written to, never replaced
    draft = target if special else target.with_name(f".{target.name}.{os.getpid()}")
    try:
        draft.write_text(text, encoding="utf-8")
        draft.replace(target)
    except OSError as error:
        if not special:
            draft.unlink(missing_ok=True)
        raise LearnkitError(f"{path} cannot be written: {error.strerror}.") from error


def load(path: str | os.PathLike[str], space: Any) -> Any:
    """Read a hypothesis that `save` wrote for this space."""
    document = _read(Path(path))
    if not isinstance(document, dict) or document.get("format") != _FORMAT or "hypothesis" not in document:
        raise LearnkitError(f"{path} is not a hypothesis saved by learnkit.")
    if document.get("version") != _VERSION:
        raise LearnkitError(
            f"{path} has format version {document.get('version')!r}, and this learnkit reads version {_VERSION}. "
            "Upgrade learnkit to read a newer file."
        )
    try:
        hypothesis = decode(space, document["hypothesis"])
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise LearnkitError(f"{path} does not hold a hypothesis of this {type(space).__name__}: {error}") from error
    if hasattr(space, "contains") and not belongs(space, hypothesis):
        raise LearnkitError(f"The hypothesis in {path} lies outside this {type(space).__name__}: {hypothesis!r:.200}")
    return hypothesis


def _read(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST + 1)
        if len(data) > _LARGEST:
            raise LearnkitError(f"{path} is over {_LARGEST >> 20} MB, the limit for a saved hypothesis.")
        return json.loads(data)
    except OSError as error:
        raise LearnkitError(f"{path} cannot be read: {error.strerror}.") from error
    except RecursionError as error:
        raise LearnkitError(f"{path} is nested too deeply to be a saved hypothesis.") from error
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise LearnkitError(f"{path} is not a saved hypothesis: it is not valid JSON ({error}).") from error

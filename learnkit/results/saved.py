"""A hypothesis, or one for each subdomain, in one file, as versioned JSON."""

import json
import os
from typing import Any

from learnkit.engine.journal.migrations.version_2 import with_named_options
from learnkit.errors import LearnkitError, blaming
from learnkit.files import read_bytes, writing
from learnkit.problem import provenance
from learnkit.spaces.codec import belongs, decode, describe, encode

_FORMAT = "learnkit hypothesis"
_BY_SUBDOMAIN = "learnkit hypotheses by subdomain"
_VERSION = 1
_MAX_BYTES = 70_000_000


class BySubdomain(dict[str, Any]):
    """A hypothesis for each subdomain, as `Result.proven` is. `save` and `load` keep it whole."""


def save(path: str | os.PathLike[str], space: Any, hypothesis: Any) -> None:
    """Write a hypothesis of this space, or a result's `proven`, to a JSON file.

    An existing file is replaced only once the new one is whole. In `proven`, an incumbent that lies outside the space
    is saved as None. The file also names the cases that chose a learned hypothesis, which `confirm` then leaves out.
    """
    if isinstance(hypothesis, BySubdomain):
        parts = {name: _part(space, one) if _storable(space, one) else None for name, one in hypothesis.items()}
        document = {"format": _BY_SUBDOMAIN, "version": _VERSION, "subdomains": parts}
    elif hasattr(space, "contains") and not belongs(space, hypothesis):
        raise LearnkitError(f"{hypothesis!r:.200} does not belong to the {type(space).__name__}, which cannot save it.")
    else:
        document = {"format": _FORMAT, "version": _VERSION, **_part(space, hypothesis)}
    hypotheses = hypothesis.values() if isinstance(hypothesis, BySubdomain) else [hypothesis]
    if chosen_on := provenance.for_file(space, hypotheses):
        document["chosen_on"] = chosen_on
    try:
        text = json.dumps(document, indent=2, allow_nan=False) + "\n"
    except (TypeError, ValueError) as error:
        raise LearnkitError(f"{type(space).__name__}.encode must give JSON values: {error}") from error
    with writing(path) as stream:
        stream.write(text)


def load(path: str | os.PathLike[str], space: Any) -> Any:
    """Read the file that `save` wrote for this space.

    Returns the hypothesis or, for a saved `proven`, a mapping from each subdomain to its hypothesis. A file that does
    not hold a member of `space` is refused.
    """
    document = _read(path)
    kind = document.get("format") if isinstance(document, dict) else None
    several = kind == _BY_SUBDOMAIN and isinstance(document.get("subdomains"), dict)
    if not several and (kind != _FORMAT or "hypothesis" not in document):
        raise LearnkitError(f"{path} is not a hypothesis saved by learnkit.")
    if document.get("version") != _VERSION:
        raise LearnkitError(
            f"{path} has format version {document.get('version')!r}, and this learnkit reads version {_VERSION}. "
            "Upgrade learnkit to read a newer file."
        )
    if several:
        parts = document["subdomains"].items()
        found = BySubdomain({name: None if part is None else _hypothesis(path, space, part) for name, part in parts})
    else:
        found = _hypothesis(path, space, document)
    provenance.remember_file(found.values() if several else [found], _chosen_on(path, document))
    return found


def _chosen_on(path: object, document: dict[str, Any]) -> list[provenance.UsedCases]:
    try:
        return [provenance.UsedCases(**cases) for cases in document.get("chosen_on", [])]
    except TypeError as error:
        raise LearnkitError(f'{path} is damaged: its "chosen_on" does not list the ids of cases.') from error


def _storable(space: Any, hypothesis: Any) -> bool:
    return not callable(hypothesis) if space is None else belongs(space, hypothesis)


def _part(space: Any, hypothesis: Any) -> dict[str, Any]:
    return {"description": describe(space, hypothesis), "hypothesis": encode(space, hypothesis)}


def _hypothesis(path: object, space: Any, part: Any) -> Any:
    try:
        hypothesis = decode(space, with_named_options(space, part["hypothesis"], part.get("description", "")))
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise LearnkitError(f"{path} does not hold a hypothesis of this {type(space).__name__}: {error}") from error
    if hasattr(space, "contains") and not belongs(space, hypothesis):
        raise LearnkitError(f"The hypothesis in {path} lies outside this {type(space).__name__}: {hypothesis!r:.200}")
    return hypothesis


def _read(path: str | os.PathLike[str]) -> Any:
    with blaming("The saved hypothesis cannot be read"):
        data = read_bytes(path, limit=_MAX_BYTES)
    try:
        return json.loads(data)
    except RecursionError as error:
        raise LearnkitError(f"{path} is nested too deeply to be a saved hypothesis.") from error
    except ValueError as error:
        raise LearnkitError(f"{path} is not a saved hypothesis: it is not valid JSON ({error}).") from error

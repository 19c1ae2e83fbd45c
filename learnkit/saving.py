"""A hypothesis, one for each subdomain, or a selector, in one file, as versioned JSON."""

import json
import os
from collections.abc import Mapping
from typing import Any

from learnkit.digest import portable_digest
from learnkit.engine.journal.migrations.version_2 import with_named_options
from learnkit.errors import LearnkitError, blaming
from learnkit.files import read_bytes, writing
from learnkit.problem import provenance
from learnkit.results.findings import BySubdomain
from learnkit.selection.selector import Selector
from learnkit.spaces import Classifiers, Network
from learnkit.spaces.codec import belongs, decode, describe, encode

_FORMAT = "learnkit hypothesis"
_BY_SUBDOMAIN = "learnkit hypotheses by subdomain"
_SELECTOR = "learnkit selector"
_VERSION = 1
_MAX_BYTES = 70_000_000


def save(path: str | os.PathLike[str], space: Any, hypothesis: Any) -> None:
    """Write a hypothesis of this space, a result's `proven`, or a selector, to a JSON file.

    An existing file is replaced only once the new one is whole. In `proven` and in a selector, an incumbent that lies
    outside the space is saved as None.

    The file also names the cases that chose a learned hypothesis, which `confirm` then leaves out.
    """
    if isinstance(hypothesis, BySubdomain):
        document = {"format": _BY_SUBDOMAIN, "version": _VERSION, "subdomains": _parts(space, hypothesis)}
        hypotheses = list(hypothesis.values())
    elif isinstance(hypothesis, Selector):
        parts = _parts(space, hypothesis.hypotheses)
        document = {"format": _SELECTOR, "version": _VERSION, "hypotheses": parts, "selector": hypothesis.data}
        hypotheses = list(hypothesis.hypotheses.values())
    elif hasattr(space, "contains") and not belongs(space, hypothesis):
        raise LearnkitError(f"{hypothesis!r:.200} does not belong to the {type(space).__name__}, which cannot save it.")
    else:
        document = {"format": _FORMAT, "version": _VERSION, **_part(space, hypothesis)}
        hypotheses = [hypothesis]
    if chosen_on := provenance.for_file(space, hypotheses):
        document["chosen_on"] = chosen_on
    if layout := _layout(space):
        document["layout"] = layout
    try:
        text = json.dumps(document, indent=2, allow_nan=False) + "\n"
    except (TypeError, ValueError) as error:
        raise LearnkitError(f"{type(space).__name__}.encode must give JSON values: {error}") from error
    with writing(path) as stream:
        stream.write(text)


def load(path: str | os.PathLike[str], space: Any) -> Any:
    """Read the file that `save` wrote for this space.

    Returns the hypothesis, the selector, or for a saved `proven` a mapping from each subdomain to its hypothesis. A
    file that does not hold a member of `space` is refused.
    """
    document = _read(path)
    kind = document.get("format") if isinstance(document, dict) else None
    content = {_FORMAT: "hypothesis", _BY_SUBDOMAIN: "subdomains", _SELECTOR: "hypotheses"}.get(str(kind))
    if content is None or content not in document or (kind != _FORMAT and not isinstance(document[content], dict)):
        raise LearnkitError(f"{path} is not a hypothesis saved by learnkit.")
    if document.get("version") != _VERSION:
        raise LearnkitError(
            f"{path} has format version {document.get('version')!r}, and this learnkit reads version {_VERSION}. "
            "Upgrade learnkit to read a newer file."
        )
    if "layout" in document and document["layout"] != _layout(space):
        raise LearnkitError(
            f"{path} was saved for a space with other inputs or actions, or in another order. Load it with that space."
        )
    parts = {"": document} if kind == _FORMAT else document[content]
    found = {name: None if part is None else _hypothesis(path, space, part) for name, part in parts.items()}
    provenance.remember_file(found.values(), _chosen_on(path, document))
    if kind == _SELECTOR:
        return _selector(path, space, document, found)
    return found[""] if kind == _FORMAT else BySubdomain(found)


def _selector(path: object, space: Any, document: dict[str, Any], hypotheses: dict[str, Any]) -> Selector:
    try:
        return Selector(data=document["selector"], hypotheses=hypotheses, space=space)
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise LearnkitError(f"{path} does not hold a whole selector: {type(error).__name__}: {error}") from error


def _chosen_on(path: object, document: dict[str, Any]) -> list[provenance.UsedCases]:
    try:
        return [provenance.UsedCases(**cases) for cases in document.get("chosen_on", [])]
    except TypeError as error:
        raise LearnkitError(f'{path} is damaged: its "chosen_on" does not list the ids of cases.') from error


def _layout(space: Any) -> str | None:
    """A digest of what the places in a stored hypothesis mean, for the spaces that store no names."""
    if not isinstance(space, Network | Classifiers):
        return None
    meaning = {name: part for name, part in space.journal_identity().items() if name != "max_rules"}
    return portable_digest(meaning)[0]


def _storable(space: Any, hypothesis: Any) -> bool:
    return not callable(hypothesis) if space is None else belongs(space, hypothesis)


def _parts(space: Any, hypotheses: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _part(space, one) if _storable(space, one) else None for name, one in hypotheses.items()}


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

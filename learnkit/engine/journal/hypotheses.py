"""Turning a journal's stored hypotheses into those of the problem."""

from collections.abc import Mapping
from typing import Any

from learnkit.digest import digest
from learnkit.engine.journal.contents import Contents
from learnkit.engine.journal.migrations.version_2 import with_named_options
from learnkit.engine.store.record import Entry, Recorded
from learnkit.errors import LearnkitError
from learnkit.problem.problem import Problem
from learnkit.spaces import Parameters
from learnkit.spaces.codec import belongs, decode, encode, plain_text
from learnkit.spaces.identity import without_addresses


def stored_data(contents: Contents, space: Any) -> dict[Entry, Any]:
    """The JSON of each entry, except for incumbents that lay outside the space, of which only a text is stored."""
    outside = {entry for entry in contents.incumbents if entry.hypothesis.data is None}
    try:
        return {
            entry: with_named_options(space, entry.hypothesis.data, entry.hypothesis.text)
            for entry in contents.entries
            if entry not in outside
        }
    except ValueError as error:
        raise LearnkitError(f"A hypothesis of the journal cannot be read: {error}.") from error


def decode_entries(contents: Contents, space: Any) -> None:
    """Put hypotheses of the space in the place of the stored ones."""
    for entry, data in stored_data(contents, space).items():
        entry.hypothesis = decode(space, data)


def find_incumbent(contents: Contents, problem: Problem) -> Entry | None:
    """The entry of the problem's incumbent, if it has been the incumbent before. Nothing is decoded yet.

    One that lies outside the space is known by its content or its name. Whether its code has changed is checked later.
    """
    incumbent = problem.incumbent
    inside = belongs(problem.space, incumbent)
    data = digest(encode(problem.space, incumbent)) if inside else None
    earlier = _without_new_parameters(problem, contents)
    for entry in contents.incumbents:
        stored: Recorded = entry.hypothesis
        if stored.data is not None:
            found = digest(stored.data) == data
        else:
            same_text = without_addresses(stored.text) == without_addresses(plain_text(earlier))
            found = same_text or entry.key == digest(earlier)
        if found:
            return entry
    return None


def _without_new_parameters(problem: Problem, contents: Contents) -> Any:
    space, incumbent = problem.space, problem.incumbent
    known = contents.facts.get("space", {}).get("dimensions")
    if known is None or not isinstance(space, Parameters) or not isinstance(incumbent, Mapping):
        return incumbent
    new = space.dimensions.keys() - known.keys()
    return {name: value for name, value in incumbent.items() if name not in new}

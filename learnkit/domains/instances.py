"""A user's own instances, as subdomains."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from learnkit.errors import LearnkitError
from learnkit.phrases import printable

T = TypeVar("T")
PathLike = str | os.PathLike[str]

_FEWEST = 10
"""Half of a subdomain is kept for confirmation, and fewer than five cases can confirm little."""

_OTHER_FILES = (".md", ".csv", ".json", ".html", ".pdf", ".py", ".db", ".sqlite", ".xlsx", ".zip")
_NOTES = ("readme", "license", "licence", "desktop", "thumbs")


def read_all(paths: Iterable[PathLike], read: Callable[[PathLike], list[T]]) -> list[T]:
    """The instances in these files, and in the files under these folders."""
    return [instance for path in paths for file in instance_files(path) for instance in read(file)]


def instance_files(path: PathLike) -> list[Path]:
    """The file itself, or the files under a folder, less those that are plainly something else."""
    folder = Path(path)
    if not folder.is_dir():
        return [folder]
    visible = (file for file in folder.rglob("*") if not any(part[0] == "." for part in file.relative_to(folder).parts))
    files = sorted(file for file in visible if not file.is_dir())
    others = [file for file in files if file.suffix.lower() in _OTHER_FILES or file.stem.lower() in _NOTES]
    if len(others) == len(files):
        raise LearnkitError(f"There are no instance files in {folder}. Name a folder of text files, such as la01.txt.")
    if others:
        names = ", ".join(file.name for file in others)
        logging.getLogger("learnkit").warning(printable(f"In {folder}, passed over as not instances: {names}"))
    return [file for file in files if file not in others]


def subdomains_of(
    instances: Any, kind: type[T], read: Callable[[PathLike], list[T]], size: Callable[[T], tuple[int, ...]], unit: str
) -> dict[str, list[T]]:
    """A mapping's own groups, or a folder's subfolders; else groups by size, where a rare size joins the next."""

    def listed(source: Any) -> list[T]:
        entries = [source] if isinstance(source, str | os.PathLike) or not isinstance(source, Iterable) else source
        found: list[T] = []
        for entry in entries:
            if not isinstance(entry, str | os.PathLike | kind):
                raise LearnkitError(f"instances must be files, folders or {kind.__name__} objects; got {entry!r:.60}.")
            found += [entry] if isinstance(entry, kind) else read_all([entry], read)  # type: ignore[list-item]
        return found

    if isinstance(instances, Mapping):
        return {name: listed(source) for name, source in instances.items()}
    if isinstance(instances, str | os.PathLike) and Path(instances).is_dir():
        files = instance_files(instances)
        tops = [file.relative_to(instances).parts[0] for file in files if file.parent != Path(instances)]
        if len(tops) == len(files) and len(set(tops)) > 1:
            return {
                name: listed(f for f, top in zip(files, tops, strict=True) if top == name) for name in Counter(tops)
            }
        instances = files
    return _by_size(listed(instances), size, unit)


def _by_size(instances: Sequence[T], size: Callable[[T], tuple[int, ...]], unit: str) -> dict[str, list[T]]:
    if not instances:
        raise LearnkitError("instances is empty. Give some, or leave it out to learn on generated ones.")
    groups: list[list[T]] = []
    for instance in sorted(instances, key=size):
        if not groups or (len(groups[-1]) >= _FEWEST and size(instance) != size(groups[-1][-1])):
            groups.append([])
        groups[-1].append(instance)
    if len(groups) > 1 and len(groups[-1]) < _FEWEST:
        groups[-2:] = [groups[-2] + groups[-1]]
    ends = [dict.fromkeys("x".join(map(str, size(group[end]))) for end in (0, -1)) for group in groups]
    return {" to ".join(names) + unit: group for names, group in zip(ends, groups, strict=True)}

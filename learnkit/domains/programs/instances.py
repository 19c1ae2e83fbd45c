"""The inputs of a program, found by pattern or listed in a file."""

import glob
import hashlib
import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

import attrs

from learnkit.errors import LearnkitError
from learnkit.formats.parameters.lines import read_lines, split

_LARGEST_LIST = 100_000_000  # bytes


@attrs.frozen(kw_only=True)
class Instance:
    """`words` go on the command line. `id` has a digest of the content, so an edited file is a new case."""

    id_has_content: ClassVar[bool] = True  # tells a journal to go by the id alone

    words: tuple[str, ...]
    id: str
    number: int = 0


def id_of(instance: Instance) -> str:
    return instance.id


def matching(patterns: Sequence[str], base: Path) -> list[Instance]:
    """The files that these patterns match. A folder stands for every file under it."""
    files: set[Path] = set()
    for pattern in patterns:
        literal = base / Path(pattern).expanduser()
        names = glob.glob(str(Path(pattern).expanduser()), root_dir=base, recursive=True)  # noqa: PTH207
        paths = [literal] if literal.exists() else [base / name for name in names]
        found = {file for path in paths for file in (_under(path) if path.is_dir() else [path])}
        if not found:
            raise LearnkitError(f"No file matches {pattern!r}. Patterns start from {base}.")
        files |= {Path(os.path.normpath(file)) for file in found}
    return [_instance([str(file)], base) for file in sorted(files)]


def listed(path: Path, folder: Path | None, base: Path, working: Path) -> list[Instance]:
    """One instance a line, as irace has it: not always a file, and perhaps with further arguments."""
    instances = []
    for line in read_lines(path, limit=_LARGEST_LIST):
        with line.blamed():
            first, *rest = split(line.text)
            first = str(folder / first.lstrip("/")) if folder else first
            instances.append(_instance([first, *rest], base, working))
    if not instances:
        raise LearnkitError(f"{path} lists no instances.")
    return instances


def numbered(subdomains: Mapping[str, Sequence[Instance]]) -> dict[str, list[Instance]]:
    """Number the instances from 1. None may be in two subdomains: one could search on what the other confirms on."""
    homes: dict[str, str] = {}
    result: dict[str, list[Instance]] = {name: [] for name in subdomains}
    for name, instances in subdomains.items():
        for instance in instances:
            if instance.id not in homes:
                homes[instance.id] = name
                result[name].append(attrs.evolve(instance, number=len(homes)))
            elif homes[instance.id] != name:
                raise LearnkitError(
                    f"{shlex.join(instance.words)} is in the subdomains {homes[instance.id]!r} and {name!r}. "
                    "Keep it in one."
                )
    return result


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:12]
    except OSError as error:
        raise LearnkitError(f"{path} cannot be read: {error.strerror}.") from error


def _under(folder: Path) -> list[Path]:
    names = glob.glob("**", root_dir=folder, recursive=True)  # noqa: PTH207 - this one leaves hidden files out
    return [folder / name for name in names if not (folder / name).is_dir()]


def _instance(words: list[str], base: Path, working: Path = Path()) -> Instance:
    file = working / words[0]
    if not os.path.isfile(file):  # noqa: PTH113 - this one does not raise on a name that is too long
        return Instance(words=tuple(words), id=shlex.join(words))
    name = shlex.join([os.path.relpath(file, base), *words[1:]])
    return Instance(words=tuple(words), id=f"{name}@{file_digest(file)}")

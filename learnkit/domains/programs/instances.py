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

_MOST_LIST_BYTES = 100_000_000


@attrs.frozen(kw_only=True)
class Instance:
    """One input of a program: a case.

    Attributes:
        words: what goes on the command line.
        id: its name, with a digest of the file's content, so that an edited file is a new case.
        number: the value of `{instance_id}`.
    """

    id_has_content: ClassVar[bool] = True  # A journal then goes by the id alone, so the files may move.

    words: tuple[str, ...]
    id: str
    number: int = 0


def id_of(instance: Instance) -> str:
    return instance.id


def find(patterns: Sequence[str], base: Path) -> list[Instance]:
    """Return an instance for each file that the patterns match from `base`. A folder stands for all under it."""
    files: set[Path] = set()
    for pattern in patterns:
        literal = base / Path(pattern).expanduser()
        names = glob.glob(str(Path(pattern).expanduser()), root_dir=base, recursive=True)  # noqa: PTH207
        paths = [literal] if literal.exists() else [base / name for name in names]
        found = {path for path in paths if not path.is_dir()}
        found |= {file for path in paths if path.is_dir() for file in _under(path)}
        if not found:
            raise LearnkitError(f"No file matches {pattern!r}. Patterns start from {base}.")
        files |= {Path(os.path.normpath(file)) for file in found}
    return [_instance([str(file)], base) for file in sorted(files)]


def read_list(path: Path, folder: Path | None, base: Path, working: Path) -> list[Instance]:
    """Read one instance a line, as irace has it: not always a file, and perhaps with further arguments.

    Args:
        path: the file that lists them.
        folder: put before each line's first word, if it is given.
        base: the scenario's folder, to which ids are relative.
        working: the folder in which the program runs.
    """
    instances = []
    for line in read_lines(path, limit=_MOST_LIST_BYTES):
        with line.blamed():
            first, *rest = split(line.text)
            first = str(folder / first.lstrip("/")) if folder else first
            instances.append(_instance([first, *rest], base, working))
    if not instances:
        raise LearnkitError(f"{path} lists no instances.")
    return instances


def assign_numbers(subdomains: Mapping[str, Sequence[Instance]]) -> dict[str, list[Instance]]:
    """Number the instances from 1. None may be in two subdomains: one could search on what the other confirms on."""
    subdomain_of: dict[str, str] = {}
    result: dict[str, list[Instance]] = {name: [] for name in subdomains}
    for name, instances in subdomains.items():
        for instance in instances:
            if instance.id not in subdomain_of:
                subdomain_of[instance.id] = name
                result[name].append(attrs.evolve(instance, number=len(subdomain_of)))
            elif subdomain_of[instance.id] != name:
                raise LearnkitError(
                    f"{shlex.join(instance.words)} is in the subdomains {subdomain_of[instance.id]!r} and {name!r}. "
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
    """Every file under a folder. Unlike `Path.glob`, `glob.glob` leaves the hidden ones out."""
    names = glob.glob("**", root_dir=folder, recursive=True)  # noqa: PTH207
    return [folder / name for name in names if not (folder / name).is_dir()]


def _instance(words: list[str], base: Path, working: Path = Path()) -> Instance:
    file = working / words[0]
    if not os.path.isfile(file):  # noqa: PTH113 - Unlike Path.is_file, it takes a name that is too long.
        return Instance(words=tuple(words), id=shlex.join(words))
    name = shlex.join([os.path.relpath(file, base), *words[1:]])
    return Instance(words=tuple(words), id=f"{name}@{file_digest(file)}")

"""What was given to compare, and which hypotheses the user means."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from learnkit.errors import LearnkitError
from learnkit.formats.names import match_name
from learnkit.formats.results import ReadOptions, Runs, read_data, read_results, refuse_doubtful_marks
from learnkit.formats.results.runs import match_hypothesis
from learnkit.formats.results.units import split_heading
from learnkit.phrases import listing, offer


def read_sources(results: Sequence[Any], options: ReadOptions, *, needs_baseline: bool) -> tuple[list[Runs], list[str]]:
    """The runs of each source, and the hypotheses to compare: the baseline first."""
    sources = _named(results)
    several = len(sources) > 1
    whole = several and (options.baseline is None or _source_named(options.baseline, sources) is not None)
    runs = [
        (read_results if _is_path(source) else read_data)(
            source, attrs.evolve(options, name=name, whole=whole, alone=not several)
        )
        for name, source in sources
    ]
    refuse_doubtful_marks(runs)
    names = list(dict.fromkeys(series.hypothesis for one in runs for series in one.series))
    if options.baseline is None and needs_baseline:
        raise LearnkitError(f"Name the hypothesis to beat with --baseline. Choose from: {listing(names, 20)}.")

    def find(wanted: str, role: str) -> str:
        meant = (wanted if wanted in names else None, _source_named(wanted, sources))
        found = next((name for name in meant if name in names), None)
        found = found or match_hypothesis(wanted, names) or match_name(split_heading(wanted)[0], names)
        if found is None:
            raise LearnkitError(f'There are no results for the {role} "{wanted}". {offer(wanted, names)}{_hint(runs)}')
        return found

    baseline = names[0] if options.baseline is None else find(options.baseline, "baseline")
    chosen = list(dict.fromkeys([baseline, *([find(name, "candidate") for name in options.candidates] or names)]))
    if len(chosen) == 1 and options.candidates:
        raise LearnkitError(f"{baseline} is the baseline. Name another hypothesis with --candidate.")
    if len(chosen) == 1:
        raise LearnkitError(f"There is nothing to compare {baseline} with. Give a second file.{_hint(runs)}")
    return runs, chosen


def _hint(runs: list[Runs]) -> str:
    if len(runs) > 1 or len(runs[0].series) > 1 or not runs[0].attributes:
        return ""
    return f" If this file holds several hypotheses, say where with --hypothesis: {listing(runs[0].attributes)}."


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _named(results: Sequence[Any]) -> list[tuple[str, Any]]:
    if len(results) == 1 and isinstance(results[0], list | tuple) and all(map(_is_path, results[0])):
        results = results[0]
    if not results:
        raise LearnkitError("There is nothing to compare. Give files, or results held in Python.")
    stems = iter(_file_names([Path(source) for source in results if _is_path(source)]))
    named = []
    for number, source in enumerate(results, 1):
        if _is_path(source):
            named.append((next(stems), source))
        elif _gives_names(source):
            named += [(str(name), inner) for name, inner in source.items()]
        else:
            named.append((f"data {number}" if len(results) > 1 else "the data", source))
    return named


def _gives_names(source: Any) -> bool:
    """Whether it is `{name: path or DataFrame}`."""
    inner = list(source.values()) if isinstance(source, Mapping) else []
    return bool(inner) and all(_is_path(one) or hasattr(one, "columns") for one in inner)


def _file_names(paths: list[Path]) -> list[str]:
    """Stems; where two are alike, as in old/times.csv and new/times.csv, the shortest names that differ."""
    full = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (resolve() would follow links)
    if len(set(full)) < len(full):
        twice = next(path for path, same in zip(paths, full, strict=True) if full.count(same) > 1)
        raise LearnkitError(f"{twice} is given twice. To compare a file with itself, name it: a={twice} b={twice}")
    for names in (
        [path.stem for path in full],
        [path.name for path in full],
        [path.parent.name for path in full],
        [f"{path.parent.name}/{path.stem}" for path in full],
    ):
        if len(set(names)) == len(names):
            return names
    return [str(path) for path in paths]


def _source_named(wanted: str, sources: list[tuple[str, Any]]) -> str | None:
    """The source that is meant by its name, its path, its file name or its stem."""
    if (found := match_name(wanted, dict(sources))) is not None:
        return found
    paths = [(name, Path(source)) for name, source in sources if _is_path(source)]
    same = [name for name, path in paths if os.path.realpath(path) == os.path.realpath(wanted)]
    ending = f"/{Path(wanted).as_posix()}"
    alike = [
        name
        for name, path in paths
        if any(f"/{form.as_posix()}".endswith(ending) for form in (path, path.parent / path.stem))
    ]
    return next((names[0] for names in (same, alike) if len(set(names)) == 1), None)

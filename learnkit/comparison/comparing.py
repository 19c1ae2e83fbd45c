"""`compare`: read, match cases, judge each candidate once."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

from learnkit.checks import check_flag
from learnkit.comparison.features import FeatureSources
from learnkit.comparison.grid import ScoringOptions, build_grid
from learnkit.comparison.judgement import Judgement, judge_candidate
from learnkit.comparison.merging import MergedRuns
from learnkit.comparison.notes import machine_notes, pooling_notes, reading_notes
from learnkit.comparison.orderings import order_hypotheses
from learnkit.comparison.result import Comparison
from learnkit.comparison.sources import read_sources
from learnkit.comparison.subdomains import Partition
from learnkit.errors import LearnkitError
from learnkit.evaluation import Gate
from learnkit.evaluation.normalization import check_normalization
from learnkit.evaluation.rules import rule_of
from learnkit.formats.results import ReadOptions
from learnkit.formats.tables.reading import Dialect, read_table


def compare(
    *results: Any,
    baseline: str | os.PathLike[str] | None = None,
    candidates: str | Sequence[str] = (),
    case: str | Sequence[str] = (),
    hypothesis: str | None = None,
    measure: str | None = None,
    subdomain: str | None = None,
    pattern: str | re.Pattern[str] | None = None,
    rules: str | Sequence[str] | Mapping[str, str] = (),
    attributes: str | os.PathLike[str] | None = None,
    features: Any = None,
    maximize: bool | None = None,
    normalization: str = "log",
    floor: float | None = None,
    cutoff: float | None = None,
    penalty: float | None = None,
    partial: bool = False,
    gate: Gate | None = None,
    orderings: bool = False,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
) -> Comparison:
    """Judge results that already exist: accept a candidate only if it beats the baseline in every subdomain.

    Args:
        results: file paths, a DataFrame, a list of rows, a mapping of columns, or `{hypothesis: {case: result}}`.
            Of several files, each is one hypothesis, named by its stem; `{name: path}` gives other names.
        baseline: the hypothesis to beat. It may be left out with `orderings`, and is then the first.
        candidates: judge only these.
        case: the column or columns that name a case.
        hypothesis: the column or attribute that names the hypothesis.
        measure: the column or measure to judge.
        subdomain: the column or attribute that gives each case's subdomain.
        pattern: or a regular expression on case names, whose groups name the subdomain.
        rules: or decision rules such as `"small: size < 100"`; the first that a case meets decides.
        attributes: a table of further attributes, with the cases' names in its first column.
        features: look for a loss that hides inside a subdomain by these: the names of columns, a table with the cases'
            names in its first column (a path or a DataFrame), or `{case: {name: value}}`.
        maximize: whether more is better. By default the file says, or less is.
        normalization: how two results become an improvement, as for `Problem`.
        floor: raise smaller results to this.
        cutoff: the time limit. Failed runs and longer ones score this.
        penalty: the score of a failed run.
        partial: allow an acceptance though some cases are missing or skipped for the candidate or the baseline.
        gate: the risk and the tolerance.
        orderings: also rank all hypotheses under every normalization and baseline.
        encoding, separator, decimal: how the files are written, where that is ambiguous; see `formats.read_table`.

    Returns:
        A `Comparison`. Print it, or read `accepted` and `candidates`.
    """
    check_normalization(normalization)
    check_flag("partial", partial)
    scoring = ScoringOptions(maximize=maximize, floor=floor, cutoff=cutoff, penalty=penalty)
    if not isinstance(gate := Gate() if gate is None else gate, Gate):
        raise LearnkitError(f"gate must be a Gate, such as lk.Gate(tolerance=0.01); got {gate!r}.")
    partition = Partition.of(_name(subdomain), pattern, rules)
    dialect = Dialect(encoding=encoding, separator=separator, decimal=decimal)
    feature_sources = FeatureSources.of(features, dialect)
    options = ReadOptions(
        name="results",
        baseline=_name(baseline),
        candidates=_names(candidates),
        case=_names(case),
        hypothesis=_name(hypothesis),
        measure=_name(measure),
        attributes=[*partition.attributes, *feature_sources.columns],
        dialect=dialect,
    )
    runs, names = read_sources(results, options, needs_baseline=not orderings)
    merged = MergedRuns(runs, None if attributes is None else read_table(attributes, **attrs.asdict(dialect)))
    grid = build_grid(merged, partition.apply(merged), names, scoring)
    table, feature_notes = feature_sources.for_grid(merged, grid)
    judgements = [judge_candidate(grid, name, gate, normalization, table, partial=partial) for name in names[1:]]
    judgements.sort(key=lambda judgement: _rank(judgement, gate), reverse=True)
    notes = [*reading_notes(merged, grid, gate), *feature_notes, *machine_notes(merged, grid)]
    if not partition.is_given and len(grid.subdomains.names) == 1:
        notes += pooling_notes(merged, grid, judgements[0], gate, normalization)
    comparison = Comparison(
        candidates={judgement.hypothesis: judgement for judgement in judgements},
        gate=gate,
        normalization=normalization,
        notes=tuple(notes),
        grid=grid,
    )
    if not orderings:
        return comparison
    found, left_out = order_hypotheses(grid)
    return attrs.evolve(comparison, orderings=found, notes=(*left_out, *notes))


def _name(given: object) -> str | None:
    """As text, like every heading: those of a DataFrame may be numbers."""
    return None if given is None else str(given)


def _names(given: object) -> list[str]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [str(name) for name in given]
    return [] if given is None else [str(given)]


def _rank(judgement: Judgement, gate: Gate) -> tuple[float, ...]:
    return (1, *rule_of(gate).rank(judgement)) if judgement.accepted else (0, judgement.mean)

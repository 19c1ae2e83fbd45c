"""The common form of benchmark tools' output, and the way from it to runs."""

import math
from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from learnkit.errors import LearnkitError
from learnkit.formats.names import cleaned, match_name
from learnkit.formats.results.runs import (
    Categorical,
    ReadOptions,
    Runs,
    Series,
    State,
    column_naming,
    match_hypothesis,
    split_series,
    unjudged,
)
from learnkit.phrases import listing, offer


@attrs.frozen(kw_only=True)
class Record:
    """One run of a benchmark, or the mean of several.

    Attributes:
        names: ways to name its case, as for `Runs.namings`.
        parts: the attributes that together tell it from other benchmarks.
        context: those that only describe it.
        measures: a value and its unit for each, the usual one first.
    """

    names: Sequence[str]
    parts: Mapping[str, str]
    context: Mapping[str, str] = attrs.field(factory=dict)
    measures: Mapping[str, tuple[float, str]] = attrs.field(factory=dict)
    state: State = State.OK


@attrs.frozen(kw_only=True)
class Output:
    """A tool's output. `directions` and `alternative` are as for `Runs`.

    Attributes:
        hypothesis_part: the part that usually tells hypotheses apart within one file.
        caveats: for a measure, a note to give if it is the one that is judged.
    """

    records: Sequence[Record]
    hypothesis_part: str | None = None
    directions: Mapping[str, bool] = attrs.field(factory=dict)
    notes: Sequence[str] = ()
    caveats: Mapping[str, str] = attrs.field(factory=dict)
    alternative: "Output | None" = None


def output_runs(output: Output, source: str, options: ReadOptions) -> Runs:
    """The runs in a tool's output, by hypothesis and in one measure."""
    records = output.records
    if not records:
        raise LearnkitError(f"{source} holds no benchmark results. Check that the run which wrote it ended well.")
    described = [{**record.context, **record.parts} for record in records]
    parts = dict.fromkeys(key for record in records for key in record.parts)
    keys = parts | dict.fromkeys(key for row in described for key in row)
    attributes = {key: cleaned([row.get(key, "") for row in described]) for key in keys}
    hypothesis = _hypothesis(attributes, output.hypothesis_part, source, options)
    if hypothesis and hypothesis not in parts:  # It may be another name for a part, which must then leave the cases.
        hypothesis = next((part for part in parts if attributes[part] == attributes[hypothesis]), hypothesis)
    names = attributes.pop(hypothesis) if hypothesis else [options.name] * len(records)
    if options.case:
        chosen = [attributes[_attribute(name, attributes, source)] for name in options.case]
        namings = [list(map("/".join, zip(*chosen, strict=True)))]
    elif any(hypothesis in record.parts for record in records):
        namings = [[_name_without(record, hypothesis) for record in records]]
    else:
        namings = [list(naming) for naming in zip(*(record.names for record in records), strict=True)]
    measures, notes = _measures(records, source, options.measure)
    found = [record.measures.get(measure, (math.nan, "")) for record, measure in zip(records, measures, strict=True)]
    values = np.array([value for value, _ in found], float)
    states = np.maximum([record.state for record in records], np.where(np.isfinite(values), State.OK, State.MISSING))
    hypotheses = Categorical.of(name or "(none)" for name in names)
    series = split_series(hypotheses, values, states.astype(np.int8), Categorical.of(unit for _, unit in found))
    own_notes = [*output.notes, *(note for measure, note in output.caveats.items() if measure in measures)]
    if unrelated := _unrelated(series, namings[0], options):
        own_notes.append(f"left out, with no case in common with the baseline: {hypothesis} = {listing(unrelated)}.")
    return Runs(
        source=source,
        measure=listing(dict.fromkeys(filter(None, measures))),
        namings=list(map(cleaned, namings)),
        series=[one for one in series if one.hypothesis not in unrelated],
        attributes=attributes,
        directions=output.directions,
        notes=[*(f"{source}: {note}" for note in own_notes), *notes],
        alternative=output_runs(output.alternative, source, options) if output.alternative else None,
    )


def _unrelated(series: Sequence[Series], cases: Sequence[str], options: ReadOptions) -> list[str]:
    """The hypotheses that stem from other benchmarks in the file. As candidates they would take a share of the risk."""
    ran = {one.hypothesis: {cases[row] for row in one.rows} for one in series}
    if options.candidates or (baseline := match_hypothesis(options.baseline or "", ran)) is None:
        return []
    unrelated = [name for name in ran if ran[name].isdisjoint(ran[baseline])]
    return unrelated if len(unrelated) < len(ran) - 1 else []


def _attribute(wanted: str, attributes: Mapping[str, Sequence[str]], source: str) -> str:
    if (found := match_name(wanted, attributes)) is None:
        raise LearnkitError(f'The benchmarks in {source} have no attribute "{wanted}". {offer(wanted, attributes)}')
    return found


def _hypothesis(
    attributes: Mapping[str, Sequence[str]], usual: str | None, source: str, options: ReadOptions
) -> str | None:
    if options.hypothesis is not None:
        return _attribute(options.hypothesis, attributes, source)
    if options.whole:
        return None
    return column_naming(options.baseline, attributes) or (usual if options.alone else None)


def _name_without(record: Record, hypothesis: str | None) -> str:
    return " ".join(f"{key}={value}" for key, value in record.parts.items() if key != hypothesis) or "all"


def _measures(records: Sequence[Record], source: str, wanted: str | None) -> tuple[list[str], list[str]]:
    """The measure to read from each record, and a note about the others."""
    known = dict.fromkeys(name for record in records for name in record.measures)
    if wanted is not None:
        if (found := match_name(wanted, known)) is None:
            raise LearnkitError(f'{source} has no measure "{wanted}". {offer(wanted, known)}')
        return [found] * len(records), []
    usual = [next(iter(record.measures), "") for record in records]
    judged = dict.fromkeys(filter(None, usual))
    return usual, unjudged(judged, sorted(known.keys() - judged))


def name_parts(name: str, assignment: str) -> dict[str, str]:
    """`Sort/kind=random/64` has the family `Sort`, the kind `random`, and `64` as `arg1`."""
    family, *pieces = name.split("/")
    parts, position = {"family": family}, 0
    for piece in pieces:
        key, found, value = piece.partition(assignment)
        if found and key and key not in parts:
            parts[key] = value
        else:
            position += 1
            parts[f"arg{position}"] = piece
    return parts

"""How a search went: its progress, and where its winner came from."""

import difflib
import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from learnkit.engine.history import Tried
from learnkit.engine.result import Result
from learnkit.report.page import charts
from learnkit.report.page.axes import linear, percent
from learnkit.report.page.blocks import Section, small
from learnkit.report.page.markup import Content, Html, clip, tag
from learnkit.report.text import signed

_FEWEST_DRAWN = 5
_FIRST_STEPS, _LAST_STEPS = 3, 5
_WORDS = re.compile(r"\s+|[\w.]+|.")


def progress(result: Result) -> Iterator[Section]:
    measured = [one for one in result.history[1:] if not one.failed and math.isfinite(_mean(one))]
    finalist = _finalist(result)
    if len(measured) < _FEWEST_DRAWN:
        return
    points, leaders = [_point(one) for one in measured], _leaders(measured, result.evaluations)
    final = [_point(finalist)] if finalist and math.isfinite(_mean(finalist)) else []
    floor = _floor([mean for _, mean in points], [mean for _, mean in (*leaders, *final)])
    shown = [point for point in points if point[1] >= floor]
    x, y = linear([0, result.evaluations], whole=True), linear([0, *(mean for _, mean in shown)], margin=0.05)
    marks = [charts.dots(x, y, shown, "faint"), charts.line(x, y, leaders, "c0")]
    marks += [tag("circle.mean.good", cx=x.at(spent), cy=percent(1 - y.share(mean)), r=6) for spent, mean in final]
    key = {"a hypothesis": "dot.faint", "best so far among the most tested": "c0"}
    key |= {"accepted" if result.accepted else "nearest miss": "dot.good"} if final else {}
    hidden = {"below the chart": len(points) - len(shown), "that failed": sum(one.failed for one in result.history[1:])}
    counts = " and ".join(f"{count:,} {which}" for which, count in hidden.items() if count)
    yield Section(
        "Progress",
        "Each hypothesis where it first appeared, against the incumbent of its time. "
        "These means guided the search and flatter the best; only the gate's are evidence.",
        [
            charts.plot(x, y, marks, across="evaluations", up="mean improvement"),
            charts.legend(key),
            small(f"Not shown: {counts}.") if counts else None,
        ],
    )


def _leaders(measured: Sequence[Tried], end: int) -> list[charts.Point]:
    """The corners of a staircase. Hypotheses that were dropped after a few cases are left out: their means are luck."""
    counts = [sum(one.cases.values()) for one in measured]
    enough, corners, best = np.quantile(counts, 0.9, method="lower"), [], 0.0
    for one, count in zip(measured, counts, strict=True):
        if count >= enough and _mean(one) > best:
            corners += [(one.first_evaluation, best), (one.first_evaluation, best := _mean(one))]
    return [(0, 0.0), *corners, (end, best)]


def _floor(means: Sequence[float], wanted: Sequence[float]) -> float:
    """Where to cut the chart, so that a few disasters do not flatten the gains."""
    top = max(wanted)
    return min(*wanted, -top) if top > 0 else min(*wanted, float(np.quantile(means, 0.2)))


def lineage(result: Result) -> Iterator[Section]:
    finalist, history = _finalist(result), result.history
    if finalist is None or not finalist.parents:
        return
    line = [finalist]
    while line[-1].parents:
        line.append(history[line[-1].parents[0]])
    line.reverse()
    skipped = len(line) - _FIRST_STEPS - _LAST_STEPS
    shown = [*line[:_FIRST_STEPS], *line[-_LAST_STEPS:]] if skipped > 1 else line
    texts = [clip(result.describe(one.hypothesis), 500, 10) for one in shown]
    steps = [_step(*step) for step in zip(shown, texts, [texts[0], *texts], strict=False)]
    if skipped > 1:
        steps.insert(_FIRST_STEPS, tag("li.gap", f"{skipped:,} more generations"))
    whose = "winner" if result.accepted else "nearest miss"
    lead = "From its oldest ancestor, by first parents. What is new since the one above is marked."
    yield Section(f"Lineage of the {whose}", lead, tag("ol.lineage", steps))


def _step(one: Tried, text: str, before: str) -> Html:
    details = [f"after {one.first_evaluation:,} evaluations"] if one.number else []
    if one.number and one.cases:
        details.append(f"{signed(_mean(one))} on {sum(one.cases.values()):,} cases")
    if others := one.parents[1:]:
        details.append(clip("also from " + ", ".join(map(_name, others)), 60))
    heading = tag("div", tag("b", _name(one.number)), tag("span.small", " · ".join(details)))
    return tag("li", heading, tag("pre", _marked(text, before)))


def _name(number: int) -> str:
    return f"#{number}" if number else "the incumbent"


def _marked(text: str, before: str) -> Content:
    old, new = _WORDS.findall(before), _WORDS.findall(text)
    return [
        words if change == "equal" or not words.strip() else tag("mark", words)
        for change, _, _, start, end in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        for words in ["".join(new[start:end])]
    ]


def _finalist(result: Result) -> Tried | None:
    matches = (one for one in result.history[1:] if one.hypothesis is result.verdict.hypothesis)
    return next(matches, None) if result.verdict.subdomains else None


def _mean(one: Tried) -> float:
    return sum(one.improvements.values()) / len(one.improvements) if one.improvements else math.nan


def _point(one: Tried) -> charts.Point:
    return one.first_evaluation, _mean(one)

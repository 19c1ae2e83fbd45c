"""How a search went: its progress, and where its winner came from."""

import difflib
import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from learnkit.report.page import charts
from learnkit.report.page.axes import linear, percent
from learnkit.report.page.blocks import Section, small
from learnkit.report.page.markup import Content, Html, clip, tag
from learnkit.report.page.verdicts import tone
from learnkit.report.text import signed
from learnkit.results.findings import Findings
from learnkit.results.history import Tried

_FEWEST_DRAWN = 5
_MEDIAN_WINDOWS = 25
_MOST_ANCESTORS = 6
_WORDS = re.compile(r"(?:[\d.]+e[-+]\d+|[\w.]+|.)\s*", re.DOTALL)


def progress(result: Findings) -> Iterator[Section]:
    """Yield the chart of every hypothesis's mean improvement over time, if enough were measured."""
    measured = _measured(result)
    if len(measured) >= _FEWEST_DRAWN:
        yield Section(
            "Progress",
            "Each hypothesis where it first appeared, against the incumbent of its time. "
            "These means guided the search and flatter the best; only the gate's are evidence.",
            _progress_chart(result, measured),
        )


def _progress_chart(result: Findings, measured: Sequence[Tried]) -> Content:
    points, leaders, finalist = list(map(_point, measured)), _best_so_far(measured), _finalist(result)
    final = [_point(finalist)] if finalist and math.isfinite(_mean(finalist)) else []
    floor = _lowest_shown([mean for _, mean in points], [mean for _, mean in (*leaders, *final)])
    shown = [point for point in points if point[1] >= floor]
    x = linear([0, points[-1][0] or result.evaluations, *(spent for spent, _ in final)], whole=True)
    y = linear([0, *(mean for _, mean in (*shown, *final))], margin=0.05)
    marks = [charts.dots(x, y, shown, "faint"), charts.line(x, y, leaders, "c0")]
    key = {"a hypothesis": "dot.faint", "best so far among the most tested": "c0"}
    if len(points) >= _FEWEST_DRAWN * _MEDIAN_WINDOWS:
        marks.append(charts.line(x, y, _medians(points, floor), "c1"))
        key["running median"] = "c1"
    for spent, mean in final:
        marks.append(tag(f"circle.mean.{tone(result.verdict)}", cx=x.at(spent), cy=percent(1 - y.share(mean)), r=7))
        key["accepted" if result.accepted else "nearest miss"] = f"dot.{tone(result.verdict)}"
    hidden = {"below the chart": len(points) - len(shown), "that failed": sum(one.failed for one in result.history[1:])}
    counts = " and ".join(f"{count:,} {which}" for which, count in hidden.items() if count)
    return [
        charts.plot(x, y, marks, across="evaluations", up="mean improvement"),
        charts.legend(key),
        small(f"Not shown: {counts}.") if counts else None,
    ]


def leader(result: Findings) -> Tried | None:
    """The hypothesis that looks best so far, if any looks better than the incumbent."""
    return max((one for one in _most_tested(_measured(result)) if _mean(one) > 0), key=_mean, default=None)


def _measured(result: Findings) -> list[Tried]:
    """Without the probes, which explore on one case each and are no candidates."""
    candidates = (one for one in result.history[1:] if not hasattr(one.hypothesis, "start_recording"))
    return [one for one in candidates if not one.failed and math.isfinite(_mean(one))]


def _most_tested(measured: Sequence[Tried]) -> list[Tried]:
    """The top tenth by cases. The means of those that were dropped after a few cases are largely luck."""
    counts = [sum(one.cases.values()) for one in measured]
    enough = int(np.quantile(counts or [0], 0.9, method="lower"))
    enough = max(enough, min(min(counts, default=0) + 1, max(counts, default=0)))  # Most may have had the fewest.
    return [one for one, count in zip(measured, counts, strict=True) if count >= enough]


def _best_so_far(measured: Sequence[Tried]) -> list[charts.Point]:
    """The corners of a step line that follows the best mean among the most tested hypotheses."""
    corners: list[charts.Point] = []
    best = 0.0
    for one in _most_tested(measured):
        if _mean(one) > best:
            corners += [(one.first_evaluation, best), _point(one)]
            best = _mean(one)
    return [(0, 0.0), *corners, (measured[-1].first_evaluation, best)]


def _medians(points: Sequence[charts.Point], floor: float) -> list[charts.Point]:
    middles = (np.median(window, axis=0).tolist() for window in np.array_split(np.array(points), _MEDIAN_WINDOWS))
    return [(spent, mean if mean >= floor else math.nan) for spent, mean in middles]


def _lowest_shown(means: Sequence[float], wanted: Sequence[float]) -> float:
    """Where to cut the chart, so that a few disasters do not flatten the gains."""
    top = max(wanted)
    return min(*wanted, -top) if top > 0 else min(*wanted, float(np.quantile(means, 0.2)))


def lineage(result: Findings) -> Iterator[Section]:
    """Yield the finalist's line of ancestors, if it was bred from other candidates."""
    finalist, history = _finalist(result), result.history
    if finalist is None or not any(finalist.parents):  # The verdict already shows a child of the incumbent alone.
        return
    line = [finalist]
    while line[-1].parents:
        line.append(history[line[-1].parents[0]])
    line.reverse()
    places = sorted({round(step * (len(line) - 1) / (_MOST_ANCESTORS - 1)) for step in range(_MOST_ANCESTORS)})
    texts = [clip(result.describe(line[place].hypothesis).partition("\n\n")[0], 500, 10) for place in places]
    steps = map(_ancestor, [line[place] for place in places], texts, [texts[0], *texts])
    which = f"{len(places)} of its {len(line):,} generations" if len(places) < len(line) else "Its generations"
    lead = f"{which}, by first parents. What is new since the one above is marked."
    yield Section(f"Lineage of the {'winner' if result.accepted else 'nearest miss'}", lead, tag("ol.lineage", steps))


def _ancestor(one: Tried, text: str, before: str) -> Html:
    details = [f"after {one.first_evaluation:,} evaluations"] if one.number else []
    if one.number and one.cases:
        details.append(f"{signed(_mean(one))} on {sum(one.cases.values()):,} cases")
    if others := one.parents[1:]:
        details.append(clip("also from " + ", ".join(map(_name, others)), 60))
    heading = tag("div", tag("b", _name(one.number)), tag("span.small", " · ".join(details)))
    return tag("li", heading, tag("pre", _with_changes_marked(text, before)))


def _name(number: int) -> str:
    return f"#{number}" if number else "the incumbent"


def _with_changes_marked(text: str, before: str) -> Content:
    """The text, with the words that are new since `before` marked. A change of spacing alone is no change."""
    words = _WORDS.findall(text)
    old, new = ([word.strip() for word in each] for each in (_WORDS.findall(before), words))
    pieces: list[Content] = []
    for change, _, _, start, end in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        part = "".join(words[start:end])
        visible = part.rstrip()
        pieces.append([tag("mark", visible), part[len(visible) :]] if visible and change != "equal" else part)
    return pieces


def _finalist(result: Findings) -> Tried | None:
    matches = (one for one in result.history[1:] if one.hypothesis is result.verdict.hypothesis)
    return next(matches, None) if result.verdict.subdomains else None


def _mean(one: Tried) -> float:
    return sum(one.improvements.values()) / len(one.improvements) if one.improvements else math.nan


def _point(one: Tried) -> charts.Point:
    return one.first_evaluation, _mean(one)

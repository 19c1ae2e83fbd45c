"""How a search went: its progress, and where its winner came from."""

import math
from collections.abc import Sequence

import numpy as np

from learnkit.display import Blocks, Chart, Code, Paragraph, Section, Series, Units
from learnkit.phrases import counted, listing
from learnkit.problem.jobs import is_recording
from learnkit.report import hypotheses
from learnkit.report.verdicts import tone
from learnkit.results.findings import Findings
from learnkit.results.history import Tried

_Point = tuple[float, float]
_FEWEST_DRAWN = 5
_MEDIAN_WINDOWS = 25
_MOST_ANCESTORS = 6
_LONGEST_ANCESTOR = 500


def progress(result: Findings) -> Blocks:
    """The chart of every hypothesis's mean improvement over time, if enough were measured."""
    measured, units = _measured(result), result.units
    if len(measured) < _FEWEST_DRAWN:
        return None
    points, leaders = [_point(one, units) for one in measured], _best_so_far(measured, units)
    leaders.append((measured[-1].first_evaluation or result.evaluations, leaders[-1][1]))
    finalist = _finalist(result)
    final = [_point(finalist, units)] if finalist and finalist.improvements else []
    floor = _lowest_shown([mean for _, mean in points], [mean for _, mean in (*leaders, *final)])
    drawn = [(spent, mean) for spent, mean in points if mean >= floor]
    series = [Series("a hypothesis", drawn, "dots", "faint"), Series("best so far among the most tested", leaders)]
    if len(points) >= _FEWEST_DRAWN * _MEDIAN_WINDOWS:
        series.append(Series("running median", _medians(points, floor)))
    if final:
        series.append(Series("accepted" if result.accepted else "nearest miss", final, "marks", tone(result.verdict)))
    hidden = {"below the chart": len(points) - len(drawn), "that failed": sum(one.failed for one in result.history[1:])}
    counts = " and ".join(f"{count:,} {which}" for which, count in hidden.items() if count)
    lead = (
        "Each hypothesis where it first appeared, against the incumbent of its time. "
        "These means guided the search and flatter the best; only the gate's are evidence."
    )
    chart = Chart(across="evaluations", up=units.axis, series=series)
    return Section("Progress", [chart, Paragraph(f"Not shown: {counts}." if counts else "", small=True)], lead=lead)


def leader(result: Findings) -> Tried | None:
    """The hypothesis that looks best so far, if any looks better than the incumbent."""
    ahead = [one for one in _most_tested(_measured(result)) if one.mean > 0]
    return max(ahead, key=lambda one: one.mean, default=None)


def _measured(result: Findings) -> list[Tried]:
    """Without the incumbent, and without the probes, which explore on one case each and are no candidates."""
    scored = [one for one in result.history[1:] if one.improvements and not one.failed]
    incumbent = result.incumbent
    return [one for one in scored if one.hypothesis is not incumbent and not is_recording(one.hypothesis)]


def _most_tested(measured: Sequence[Tried]) -> list[Tried]:
    """The top tenth by cases. The means of those that were dropped after a few cases are largely luck."""
    counts = [sum(one.cases.values()) for one in measured]
    if len(set(counts)) < 2:
        return list(measured)
    top_tenth = int(np.quantile(counts, 0.9, method="lower"))
    enough = max(top_tenth, min(counts) + 1)  # More than nine in ten may have had the fewest cases.
    return [one for one, count in zip(measured, counts, strict=True) if count >= enough]


def _best_so_far(measured: Sequence[Tried], units: Units) -> list[_Point]:
    """The corners of a step line that follows the best mean among the most tested hypotheses."""
    corners: list[_Point] = [(0, 0.0)]
    for one in _most_tested(measured):
        spent, mean = _point(one, units)
        if mean > (best := corners[-1][1]):
            corners += [(spent, best), (spent, mean)]
    return corners


def _medians(points: Sequence[_Point], floor: float) -> list[_Point]:
    middles = (np.median(window, axis=0).tolist() for window in np.array_split(np.array(points), _MEDIAN_WINDOWS))
    return [(spent, mean if mean >= floor else math.nan) for spent, mean in middles]


def _lowest_shown(means: Sequence[float], wanted: Sequence[float]) -> float:
    """Where to cut the chart, so that a few disasters do not flatten the gains."""
    top = max(wanted)
    return min(*wanted, -top if top > 0 else float(np.quantile(means, 0.2, method="lower")))


def lineage(result: Findings) -> Blocks:
    """The finalist's line of ancestors, if it was bred from other candidates."""
    finalist = _finalist(result)
    if finalist is None or not any(finalist.parents):  # The verdict already shows a child of the incumbent alone.
        return None
    line = [finalist]
    while line[-1].parents:
        line.append(result.history[line[-1].parents[0]])
    line.reverse()
    places = sorted({round(step * (len(line) - 1) / (_MOST_ANCESTORS - 1)) for step in range(_MOST_ANCESTORS)})
    steps, before = [], ""
    for place in places:
        text = hypotheses.brief(result, line[place].hypothesis).partition("\n\n")[0]
        text = text if len(text) <= _LONGEST_ANCESTOR else f"{text[:_LONGEST_ANCESTOR]} …"
        steps.append(Code(_caption(result, line[place]), text, before))
        before = text
    which = f"{len(places)} of its {len(line):,} generations" if len(places) < len(line) else "Its generations"
    lead = f"{which}, by first parents. What is new since the one above is marked."
    return Section(f"Lineage of the {'winner' if result.accepted else 'nearest miss'}", steps, lead=lead)


def _caption(result: Findings, one: Tried) -> str:
    if one.hypothesis is result.incumbent:
        return "The incumbent"
    details = [f"#{one.number}", f"after {counted(one.first_evaluation, 'evaluation')}"]
    if one.improvements and one.hypothesis is not result.verdict.hypothesis:  # The verdict has that one's figure.
        details.append(f"{result.units.signed(one.mean)} in the search, on {counted(sum(one.cases.values()), 'case')}")
    if one.parents[1:]:
        details.append("also from " + listing(f"#{number}" for number in one.parents[1:]))
    return " · ".join(details)


def _finalist(result: Findings) -> Tried | None:
    if not result.verdict.subdomains:
        return None
    return next((one for one in result.history if one.hypothesis is result.verdict.hypothesis), None)


def _point(one: Tried, units: Units) -> _Point:
    return one.first_evaluation, units.number(one.mean)

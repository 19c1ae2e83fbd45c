"""Charts as SVG, which fills any width of a page without scaling its text, or stands alone in a file.

Lengths across are percentages. Paths cannot take those, so they lie in an inner picture that is stretched to fit, with
strokes that keep their width. Colours are attributes, so a file needs no style sheet; a page's style overrides them.
"""

import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from learnkit.display.axes import Axis, linear, logarithmic, percent
from learnkit.display.blocks import Chart, Estimate, Series
from learnkit.display.markup import Content, Html, clip, tag

_PALETTE = [
    "#2a6fd0",
    "#e07b12",
    "#17967d",
    "#cf3d55",
    "#8757cf",
    "#8c6239",
    "#d968b5",
    "#7f9a1c",
    "#2aa9cf",
    "#4b5668",
]
_TONES = {"good": "#11713f", "fair": "#1c5fb8", "bad": "#b82a2a", "unsure": "#8a5a00", "faint": "#b9c0ca"}
_INKS = {f"c{index}": ink for index, ink in enumerate(_PALETTE)} | _TONES
_LEAST_LOGGED, _MOST_LOGGED = 1e-6, 1e9  # On a logarithmic axis, values past these are drawn at the edge.
_FEW_PLACES = 6
_MOST_POINTS = 200
_MOST_BARS = 2_000
_DOTS_ACROSS, _DOTS_UP = 120, 45
_DOTS_A_PATH = 1000  # This keeps an attribute under the length at which markup cuts it.
_LEFT, _TOP, _WIDTH, _HEIGHT, _LEGEND = 64, 40, 400, 260, 490  # These are pixels of a file.
_STRIP_HEIGHT = 34


def styles_of(charts: Iterable[Chart]) -> dict[str, str]:
    """The CSS classes for each series, by name. Once the colours are used up, lines are dashed."""
    series = {one.name: one for chart in charts for one in chart.series}
    coloured = [name for name, one in series.items() if one.tone is None]
    styles = {name: str(one.tone) for name, one in series.items()}
    for place, name in enumerate(coloured):
        dashed = place >= len(_PALETTE) and series[name].kind == "line"
        styles[name] = f"c{place % len(_PALETTE)}" + (".dashed" if dashed else "")
    return styles


def lanes(chart: Chart) -> int:
    """How many rows of level bars a chart has."""
    return len({point[1] for series in chart.series if series.kind == "spans" for point in series.points})


def drawing(chart: Chart, styles: Mapping[str, str], **place: Any) -> Html:
    """The grid, its labels and the series. `place` holds the picture's attributes, such as its width and height."""
    x, y = _across(chart), _up(chart)
    parts: list[Content] = []
    has_grid = not lanes(chart)
    for share, label in y.marks():
        level = percent(1 - share)
        if has_grid:
            parts.append(_grid_line(label, x1=0, x2="100%", y1=level, y2=level))
        parts.append(tag("text", label, x=-8, y=level, dy=4, text_anchor="end"))
    parts += [_label(label, percent(share), "100%", dy=17) for share, label in x.marks()]
    for series in chart.series:
        style = styles[series.name]
        dashes = "5 5" if style.endswith(".dashed") else None
        ink = _INKS[style.removesuffix(".dashed")]
        parts.append(tag(f"g.{style}", _marks(x, y, series), color=ink, fill="currentColor", stroke_dasharray=dashes))
    parts.append(_limit_line(x, chart.limit))
    return _picture(f"{chart.title} {chart.up} by {chart.across}".strip(), parts, **place)


def as_svg(chart: Chart) -> str:
    """Return a chart as a document with no script, and with no style sheet or font to fetch."""
    styles = styles_of([chart])
    parts: list[Content] = [
        tag("title", chart.title),
        tag("rect", width="100%", height="100%", fill="white"),
        drawing(chart, styles, x=_LEFT, y=_TOP, width=_WIDTH, height=_HEIGHT),
        tag("text", clip(chart.title, 70), x=_LEFT, y=22, font_weight="bold", font_size=14),
        _label(chart.across, _LEFT + _WIDTH // 2, _TOP + _HEIGHT + 38),
        _label(chart.up, -_TOP - _HEIGHT // 2, 16, transform="rotate(-90)"),
    ]
    for place, (name, style) in enumerate(styles.items()):
        level, dashes = _TOP + 8 + 18 * place, "5 5" if style.endswith(".dashed") else None
        ink = _INKS[style.removesuffix(".dashed")]
        parts.append(tag("path", d=f"M{_LEGEND} {level}h22", stroke=ink, stroke_width=3, stroke_dasharray=dashes))
        parts.append(tag("text", clip(name, 60), x=_LEGEND + 30, y=level + 4))
    width = _LEGEND + 45 + 7 * min(max(map(len, styles), default=0), 62)
    height = _TOP + max(_HEIGHT + 50, 18 * len(styles) + 10)
    size = {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
    font = {"font_family": "sans-serif", "font_size": 12, "fill": "#20252c"}
    return str(tag("svg", parts, xmlns="http://www.w3.org/2000/svg", **size, **font)) + "\n"


def _across(chart: Chart) -> Axis:
    if chart.labels:
        ticks = tuple(map(float, range(len(chart.labels))))
        return Axis(-0.3, len(ticks) - 0.7, ticks, names=tuple(clip(label, 12) for label in chart.labels))
    places = {chart.limit}
    for series in chart.series:
        for x, _, *ends in series.points:
            places.update(ends if series.kind == "spans" else [x - 0.5, x + 0.5] if series.kind == "bars" else [x])
    if not chart.log_x:
        whole = all(point[0].is_integer() for series in chart.series for point in series.points)
        return linear(places, margin=0.01, whole=whole)
    ticks = tuple(sorted(math.log10(place) for place in places if 0 < place < math.inf))
    if 1 < len(ticks) <= _FEW_PLACES:  # So few values, as in a sweep, are themselves the ticks.
        room = 0.03 * (ticks[-1] - ticks[0])
        return Axis(ticks[0] - room, ticks[-1] + room, ticks, log=True)
    return logarithmic(places)


def _up(chart: Chart) -> Axis:
    heights = [point[1] for series in chart.series for point in series.points if math.isfinite(point[1])]
    kinds = {series.kind for series in chart.series}
    if "spans" in kinds:
        return linear([min(heights, default=0) - 0.5, max(heights, default=0) + 0.5], whole=True)
    if chart.log_y:
        return logarithmic(
            (min(max(one, _LEAST_LOGGED), _MOST_LOGGED) for one in chart.y_range or heights), padded=True
        )
    ends = [end for series in chart.series for point in series.points for end in point[2:]]
    return linear(chart.y_range or [*heights, *ends, *([0.0] if "bars" in kinds else [])], margin=0.04)


def _marks(x: Axis, y: Axis, series: Series) -> Content:
    points = [point for point in series.points if math.isfinite(point[0]) and math.isfinite(point[1])]
    if series.kind == "spans":
        return [_span(x, y, series.name, *point[1:]) for point in points[:_MOST_BARS] if point[2:]]
    if series.kind == "bars":
        half = 0.45 if series.tone == "faint" else 0.2  # Faint bars are the background of the others.
        return [_box(x, y, (at - half, at + half), (0, height)) for at, height, *_ in points[:_MOST_BARS] if height]
    whiskers = [f"M{_at(x, y, at, ends[0])}L{_at(x, y, at, ends[1])}" for at, _, *ends in points[:_MOST_POINTS] if ends]
    paths = [_path("".join(whiskers), 3, opacity=0.35)] if whiskers else []
    if series.kind == "line":
        paths.append(_path(_line(x, y, series.points), 2.25 if len(points) > 1 else 8))
    else:
        paths += [_path(dots, 4 if series.kind == "dots" else 14) for dots in _dots(x, y, points)]
    return tag("svg", paths, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", preserveAspectRatio="none", overflow="visible")


def _line(x: Axis, y: Axis, points: Sequence[Sequence[float]]) -> str:
    """A long line is thinned evenly, keeping its ends. It has a gap where a value is not finite."""
    step = math.ceil(len(points) / _MOST_POINTS) or 1
    commands, drawn = [], False
    for across, up, *_ in [*points[:-1:step], *points[-1:]]:
        finite = math.isfinite(across) and math.isfinite(up)
        if finite:
            commands.append(f"L{_at(x, y, across, up)}" if drawn else f"M{_at(x, y, across, up)}h.01")
        drawn = finite
    return "".join(commands)


def _dots(x: Axis, y: Axis, points: Sequence[Sequence[float]]) -> list[str]:
    """Of dots that would hide each other only one is drawn, which bounds their number."""
    apart = {(round(_DOTS_ACROSS * x.share(at)), round(_DOTS_UP * y.share(up))): (at, up) for at, up, *_ in points}
    dots = [f"M{_at(x, y, *point)}h.01" for point in apart.values()]
    return ["".join(dots[start : start + _DOTS_A_PATH]) for start in range(0, len(dots), _DOTS_A_PATH)]


def _at(x: Axis, y: Axis, across: float, up: float) -> str:
    return f"{_WIDTH * x.share(across):.1f} {_HEIGHT * (1 - y.share(up)):.1f}"


def _path(commands: str, width: float, **more: object) -> Html:
    pen = {"stroke": "currentColor", "stroke_width": width, "stroke_linecap": "round", "stroke_linejoin": "round"}
    return tag("path", d=commands, fill="none", **pen, **more)


def _span(x: Axis, y: Axis, name: str, level: float, start: float, end: float) -> Html:
    return _box(x, y, (start, end), (level - 0.44, level + 0.44), tag("title", f"{name}: {start:g} to {end:g}"))


def _box(x: Axis, y: Axis, across: tuple[float, float], up: tuple[float, float], *content: Content) -> Html:
    left, right = sorted(map(x.share, across))
    bottom, top = sorted(map(y.share, up))
    size = {"width": percent(right - left), "height": percent(top - bottom)}
    return tag("rect", content, x=percent(left), y=percent(1 - top), **size)


def _picture(label: str, content: Content, **place: Any) -> Html:
    return tag("svg", content, **place, overflow="visible", role="img", aria_label=clip(label))


def _label(words: str, x: object, y: object, **more: object) -> Html:
    return tag("text", words, x=x, y=y, text_anchor="middle", **more)


def _grid_line(label: str, **ends: object) -> Html:
    return tag("line.zero", stroke="#59636f", **ends) if label == "0" else tag("line.grid", stroke="#dde1e6", **ends)


def _limit_line(x: Axis, limit: float) -> Html | None:
    if not math.isfinite(limit):
        return None
    return tag("line.zero", x1=x.at(limit), x2=x.at(limit), y1=0, y2="100%", stroke="#59636f", stroke_dasharray="4 3")


def estimates_axis(estimates: Sequence[Estimate], limit: float) -> Axis:
    """An axis for a table's estimates. A very wide interval runs off its edge, so as not to squeeze the others."""
    bounded = [one for one in estimates if math.isfinite(one.value) and not math.isnan(one.high - one.low)]
    values = [one.value for one in estimates if math.isfinite(one.value)]
    usual = statistics.median([max(abs(one.low), abs(one.high)) for one in bounded] or [0])
    reach = max([4 * usual, *map(abs, values)])
    ends = [end for one in bounded for end in (max(one.low, one.value - reach), min(one.high, one.value + reach))]
    return linear([0.0, limit, *values, *ends], margin=0.06)


def scale(x: Axis, unit: str) -> Html:
    """The labels above a column of estimates."""
    labels = [_label(label + unit, percent(share), 13) for share, label in x.marks()]
    return _picture("scale", labels, width="100%", height=16)


def strip(x: Axis, estimate: Estimate, limit: float) -> Html:
    """One row's picture in a column of estimates."""
    grid = [_grid_line(label, x1=percent(share), x2=percent(share), y1=0, y2="100%") for share, label in x.marks()]
    marks = tag(f"g.{estimate.tone}", _estimate(x, estimate)) if math.isfinite(estimate.value) else None
    content = [grid, _limit_line(x, limit), marks]
    return _picture(f"{estimate.value:.3g}", content, width="100%", height=_STRIP_HEIGHT)


def _estimate(x: Axis, one: Estimate) -> Content:
    ends = {"x1": x.at(one.low), "x2": x.at(one.high), "y1": "50%", "y2": "50%"}
    has_interval = one.low < one.high
    if one.bar:
        bar = tag("line.bar", x1=x.at(0), x2=x.at(one.value), y1="50%", y2="50%")
        return [bar, tag("line.whisker", **ends) if has_interval else None]
    return [
        tag("line.bar", opacity=0.35, **ends) if has_interval else None,
        tag("text.beyond", "‹", x=0, y="50%") if one.low < x.low else None,
        tag("text.beyond", "›", x="100%", y="50%") if one.high > x.high else None,
        tag("circle", cx=x.at(one.value), cy="50%", r=4, fill="currentColor"),
    ]

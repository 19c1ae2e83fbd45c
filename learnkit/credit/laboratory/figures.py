"""Line charts with intervals, drawn into a page or saved as SVG files that stand alone."""

import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import attrs

from learnkit.errors import LearnkitError
from learnkit.files import writing
from learnkit.report.page import charts
from learnkit.report.page.axes import Axis, linear, logarithmic
from learnkit.report.page.blocks import left_out
from learnkit.report.page.markup import Content, Html, clip, tag

_LEAST, _MOST = 1e-6, 1e9  # On a logarithmic axis, values past these are drawn at the edge.
_MOST_CHARTS = 16
_LEFT, _TOP, _WIDTH, _HEIGHT, _LEGEND = 64, 40, 400, 260, 490  # These are pixels of a saved figure.
_INKS = ("#2a6fd0", "#e07b12", "#17967d", "#cf3d55", "#8757cf", "#8c6239", "#d968b5", "#7f9a1c", "#2aa9cf", "#4b5668")


class Spot(NamedTuple):
    """A point of a line, with the ends of its interval if it has one."""

    x: float
    y: float
    interval: tuple[float, float] | None = None


@attrs.frozen(kw_only=True)
class Figure:
    """Named lines on one pair of axes. `labels` name the places 0, 1, 2... across, where those are no numbers."""

    title: str
    across: str
    up: str
    lines: Mapping[str, Sequence[Spot]]
    log_x: bool = False
    log_y: bool = False
    labels: Sequence[str] = ()

    def axes(self) -> tuple[Axis, Axis]:
        spots = [spot for line in self.lines.values() for spot in line]
        places, heights = [spot.x for spot in spots], [spot.y for spot in spots if math.isfinite(spot.y)]
        if self.log_y:
            y = logarithmic((min(max(height, _LEAST), _MOST) for height in heights), padded=True)
        else:
            y = linear([*heights, *(end for spot in spots for end in spot.interval or ())], margin=0.04)
        if self.labels:
            ticks = tuple(map(float, range(len(self.labels))))
            return Axis(-0.3, len(ticks) - 0.7, ticks, names=tuple(clip(label, 12) for label in self.labels)), y
        x = logarithmic(places) if self.log_x else linear(places, margin=0.02)
        if self.log_x and 1 < len(set(places)) <= 6:  # So few values, as in a sweep, are themselves the ticks.
            ticks = tuple(map(math.log10, sorted(set(places))))
            room = 0.03 * (ticks[-1] - ticks[0])
            x = Axis(ticks[0] - room, ticks[-1] + room, ticks, log=True)
        return x, y

    def svg(self) -> str:
        """The figure as a document with no script, and no style sheet or font to fetch."""
        x, y = self.axes()
        bottom, right = _TOP + _HEIGHT, _LEFT + _WIDTH

        def at(across: float, up: float) -> str:
            return f"{_LEFT + _WIDTH * x.share(across):.1f} {bottom - _HEIGHT * y.share(up):.1f}"

        parts: list[Content] = [tag("title", self.title), tag("rect", width="100%", height="100%", fill="white")]
        for share, label in y.marks():
            level = round(bottom - _HEIGHT * share, 1)
            parts += [
                tag("path", d=f"M{_LEFT} {level}H{right}", stroke="#dde1e6"),
                _text(label, _LEFT - 8, level + 4, "end"),
            ]
        parts += [_text(label, round(_LEFT + _WIDTH * share, 1), bottom + 18) for share, label in x.marks()]
        for place, (name, line) in enumerate(self.lines.items()):
            ink = {"stroke": _INKS[place % len(_INKS)], "fill": "none", "stroke_linecap": "round"}
            pen = {**ink, "stroke_width": 2, "stroke_dasharray": "5 5" if place >= len(_INKS) else None}
            spots = [spot for spot in line if math.isfinite(spot.y)]
            points, level = [at(spot.x, spot.y) for spot in spots], _TOP + 8 + 18 * place
            whiskers = [f"M{at(s.x, s.interval[0])}L{at(s.x, s.interval[1])}" for s in spots if s.interval]
            parts += [
                tag("path", d="".join(whiskers), opacity=0.6, **ink),
                tag("path", d=("M" + "L".join(points) if points else "") + f"M{_LEGEND} {level}h22", **pen),
                tag("path", d="".join(f"M{point}h.01" for point in points), stroke_width=5, **ink),
                _text(clip(name, 60), _LEGEND + 30, level + 4, "start"),
            ]
        parts += [
            _text(clip(self.title, 70), _LEFT, 22, "start", font_weight="bold", font_size=14),
            _text(self.across, _LEFT + _WIDTH // 2, bottom + 38),
            _text(self.up, -_TOP - _HEIGHT // 2, 16, transform="rotate(-90)"),
        ]
        width = _LEGEND + 45 + 7 * min(max(map(len, self.lines), default=0), 62)
        height = max(bottom + 50, _TOP + 18 * len(self.lines) + 10)
        size = {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
        font = {"font_family": "sans-serif", "font_size": 12, "fill": "#20252c"}
        return str(tag("svg", parts, xmlns="http://www.w3.org/2000/svg", **size, **font)) + "\n"


def _text(words: str, x: float, y: float, anchor: str = "middle", **more: object) -> Html:
    return tag("text", words, x=x, y=y, text_anchor=anchor, **more)


def styles_of(names: Iterable[str]) -> dict[str, str]:
    """A page's style for each line."""
    return {
        name: charts.colour(place) + (".dashed" if place >= charts.COLOURS else "")
        for place, name in enumerate(dict.fromkeys(names))
    }


def drawn(figures: Sequence[Figure]) -> Content:
    """Figures side by side in a page, under one legend."""
    shown = figures[:_MOST_CHARTS]
    styles = styles_of(name for figure in shown for name in figure.lines)
    return [
        charts.legend(styles),
        tag("div.multiples", (_chart(figure, styles) for figure in shown)),
        left_out(len(figures) - len(shown), "more charts"),
    ]


def _chart(figure: Figure, styles: Mapping[str, str]) -> Html:
    x, y = figure.axes()
    marks: list[Content] = []
    for name, line in figure.lines.items():
        marks.append(charts.line(x, y, [(spot.x, spot.y) for spot in line], styles[name]))
        marks += [charts.whisker(x, y, spot.x, spot.interval, styles[name]) for spot in line if spot.interval]
    return tag(
        "div", tag("h3", clip(figure.title)), charts.plot(x, y, marks, across=figure.across, up=figure.up, height=170)
    )


def save(figures: Iterable[Figure], folder: str | os.PathLike[str]) -> list[Path]:
    """Write each figure to a file named after its title and axes, in a folder that is made if need be."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LearnkitError(f"The folder {folder} cannot be made: {error.strerror}.") from error
    paths: list[Path] = []
    for figure in figures:
        name = "-".join(
            re.findall(r"[a-z0-9]+(?:\.\d+)?", f"{figure.title[:80]} {figure.up} by {figure.across}".lower())
        )
        path = Path(folder, f"{name}.svg")
        paths.append(path.with_stem(f"{name}-{len(paths)}") if path in paths else path)
        with writing(paths[-1]) as stream:
            stream.write(figure.svg())
    return paths

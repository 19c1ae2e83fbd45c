"""The figures of an experiment: learning curves, and scores against a swept setting."""

import math
from collections.abc import Callable, Iterator, Mapping
from numbers import Real
from typing import Any

from learnkit.credit.catalog import name_without, spelled
from learnkit.credit.laboratory.experiment.results import Results, Score, mean_and_interval
from learnkit.credit.laboratory.figures import Figure, Spot

Cell = tuple[str, Mapping[str, Any], str, Mapping[str, Any], tuple[float, ...]]
"""A testbed and its settings, a method and its settings, and a number for each seed."""

_WIDE_RANGE = 8  # Swept numbers whose largest is so many times their least get a logarithmic axis.
_MEASURES: dict[str, Callable[[Score], tuple[float, ...]]] = {
    "error": lambda score: score.curve[-1].errors,
    "gradient variance": lambda score: tuple(variance for _, variance in score.gradients),
}


def curve_figures(results: Results, kind: str) -> list[Figure]:
    """For each testbed of a kind, the error as the methods see more."""
    return [
        Figure(
            title=name,
            across=found.unit,
            up="error",
            lines={
                method: [Spot(point.spent, point.error, point.interval) for point in score.curve]
                for method, score in found.scores.items()
            },
            log_x=True,
            log_y=True,
        )
        for name, found in results.testbeds.items()
        if found.kind == kind
    ]


def sweep_figures(results: Results) -> list[Figure]:
    """For each testbed and swept setting, the final error and the gradient's variance against that setting."""
    figures: list[Figure] = []
    for up, measure in _MEASURES.items():
        cells = [
            (testbed, found.settings, method, score.settings, measure(score))
            for testbed, found in results.testbeds.items()
            for method, score in found.scores.items()
            if measure(score)
        ]
        figures += swept_figures(cells, results.swept, up, log_y=True)
    return figures


def swept_figures(cells: list[Cell], swept: Mapping[str, tuple[Any, ...]], up: str, log_y: bool) -> Iterator[Figure]:
    """A line for each method. One that lacks the setting is level, for comparison."""
    for setting, values in swept.items():
        numeric = all(isinstance(value, Real) and not isinstance(value, bool) for value in values)
        places = {spelled(value): value if numeric else place for place, value in enumerate(values)}
        panels: dict[str, dict[str, list[Spot]]] = {}
        varied = set()
        for testbed, bed_settings, method, settings, numbers in cells:
            own = {spelled(each[setting]) for each in (bed_settings, settings) if setting in each}
            if len(own) > 1 or not own <= places.keys():
                continue
            title = name_without(testbed, bed_settings, setting)
            line = panels.setdefault(title, {}).setdefault(name_without(method, settings, setting), [])
            line += [Spot(places[value], *mean_and_interval(numbers)) for value in own or places]
            varied |= {title} if own else set()
        wide = numeric and min(values) > 0 and max(values) >= _WIDE_RANGE * min(values)
        for title, lines in ((title, lines) for title, lines in panels.items() if title in varied):
            yield Figure(
                title=title,
                across=setting,
                up=up,
                lines={name: sorted(line, key=lambda spot: spot.x) for name, line in lines.items()},
                log_x=wide and math.isfinite(max(values)),
                log_y=log_y,
                labels=() if numeric else list(places),
            )

"""The charts of an experiment: learning curves, and results against a swept setting."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

from learnkit.credit.catalog import name_without, spelled
from learnkit.credit.laboratory.experiment.results import Findings
from learnkit.credit.laboratory.figures import mean_point
from learnkit.display import Chart, Series

_WIDE_RANGE = 8  # Swept numbers whose largest is so many times their least get a logarithmic axis.


class Sample(NamedTuple):
    """One method's result on one testbed, with a number for each seed."""

    testbed: str
    testbed_settings: Mapping[str, Any]
    method: str
    method_settings: Mapping[str, Any]
    numbers: Sequence[float]


def curve_chart(testbed: str, found: Findings) -> Chart:
    """The error as the methods see more."""
    series = [
        Series(method, [mean_point(point.spent, point.errors) for point in score.curve])
        for method, score in found.scores.items()
    ]
    return Chart(title=testbed, across=found.unit, up="error", series=series, log_x=True, log_y=True)


def score_sweeps(testbeds: Mapping[str, Findings], swept: Mapping[str, tuple[Any, ...]]) -> list[Chart]:
    """The final error, and the gradient's variance, against each swept setting."""
    errors, variances = [], []
    for testbed, found in testbeds.items():
        for method, score in found.scores.items():
            errors.append(Sample(testbed, found.settings, method, score.settings, score.curve[-1].errors))
            if score.gradients:
                variances.append(errors[-1]._replace(numbers=[variance for _, variance in score.gradients]))
    return [*sweeps(errors, swept, "error", log_y=True), *sweeps(variances, swept, "gradient variance", log_y=True)]


def sweeps(samples: list[Sample], swept: Mapping[str, tuple[Any, ...]], up: str, *, log_y: bool) -> Iterator[Chart]:
    """A chart for each swept setting and testbed, with a line for each method. One that lacks the setting is level."""
    for setting, values in swept.items():
        is_numeric = all(isinstance(value, Real) and not isinstance(value, bool) for value in values)
        places = {spelled(value): value if is_numeric else place for place, value in enumerate(values)}
        for title, lines in _lines(samples, setting, places).items():
            yield Chart(
                title=title,
                across=setting,
                up=up,
                series=[Series(method, sorted(points)) for method, points in lines.items()],
                log_x=is_numeric and 0 < _WIDE_RANGE * min(values) <= max(values) < math.inf,
                log_y=log_y,
                labels=() if is_numeric else list(places),
            )


def _lines(samples: list[Sample], setting: str, places: Mapping[str, float]) -> dict[str, dict[str, list[Any]]]:
    """The points by testbed and method, for those testbeds on which something has the setting."""
    lines: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    varied = set()
    for sample in samples:
        both = (sample.testbed_settings, sample.method_settings)
        values = {spelled(settings[setting]) for settings in both if setting in settings}
        if len(values) > 1 or not values <= places.keys():
            continue
        testbed = name_without(sample.testbed, sample.testbed_settings, setting)
        method = name_without(sample.method, sample.method_settings, setting)
        lines[testbed][method] += [mean_point(places[value], sample.numbers) for value in values or places]
        if values:
            varied.add(testbed)
    return {testbed: found for testbed, found in lines.items() if testbed in varied}

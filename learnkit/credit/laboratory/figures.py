"""Means over seeds as points of a chart, and charts as files."""

import math
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from learnkit.display import Chart, as_svg
from learnkit.errors import LearnkitError
from learnkit.evaluation.statistics import margin_of_error
from learnkit.files import writing


def mean_and_interval(numbers: Sequence[float] | np.ndarray) -> tuple[float, tuple[float, float] | None]:
    """The mean, and its 95% confidence interval by Student's t; None for one number or an infinite mean."""
    mean = float(np.mean(numbers))
    if len(numbers) < 2 or not math.isfinite(mean):
        return mean, None
    margin = margin_of_error(np.array(numbers), 0.025)
    return mean, (mean - margin, mean + margin)


def mean_point(x: float, numbers: Sequence[float] | np.ndarray) -> tuple[float, ...]:
    """A point of a series at the mean of the numbers, with their interval if they have one."""
    mean, interval = mean_and_interval(numbers)
    return (x, mean, *(interval or ()))


def save(charts: Iterable[Chart], folder: str | os.PathLike[str]) -> list[Path]:
    """Write each chart to a file named after its title and axes, in a folder that is made if need be."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LearnkitError(f"The folder {folder} cannot be made: {error.strerror}.") from error
    paths: list[Path] = []
    for chart in charts:
        description = f"{chart.title[:80]} {chart.up} by {chart.across}".lower()
        name = "-".join(re.findall(r"[a-z0-9]+(?:\.\d+)?", description))
        path = Path(folder, f"{name}.svg")
        paths.append(path.with_stem(f"{name}-{len(paths)}") if path in paths else path)
        with writing(paths[-1]) as stream:
            stream.write(as_svg(chart))
    return paths

"""The record that an experiment returns, which prints and displays itself."""

import os
from pathlib import Path

import attrs

from learnkit.credit.laboratory import figures
from learnkit.credit.laboratory.experiment.page import experiment_page
from learnkit.credit.laboratory.experiment.plots import curve_figures, sweep_figures
from learnkit.credit.laboratory.experiment.results import TRUTHS, Results
from learnkit.credit.laboratory.experiment.text import curves_text, experiment_text
from learnkit.report.page import embed
from learnkit.report.page.blocks import Page


@attrs.frozen(kw_only=True)
class Experiment(Results):
    """Methods scored against the truth.

    Attributes:
        testbeds: the findings on each, with a score and a learning curve for every method.
        verdicts: each method against its baseline, with testbeds as subdomains and seeds as cases.
        baselines: the method that each of those faced.
        swept: the values of each setting that was swept.
        notes: what was left out, and why.
    """

    def curves(self) -> str:
        """The learning curves, as a table for each testbed."""
        return curves_text(self)

    def save_figures(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the learning curves and any sweeps as SVG files, and give their paths."""
        curves = [figure for kind in TRUTHS for figure in curve_figures(self, kind)]
        return figures.save([*curves, *sweep_figures(self)], folder)

    def __str__(self) -> str:
        return experiment_text(self)

    def _page_(self) -> Page:
        return experiment_page(self)

    def _repr_html_(self) -> str:
        return embed(self)

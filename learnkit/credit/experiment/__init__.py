"""The laboratory: score credit-assignment methods against the known truth."""

from learnkit.credit.experiment.results import Experiment
from learnkit.credit.experiment.run import run_experiment

__all__ = ["Experiment", "run_experiment"]

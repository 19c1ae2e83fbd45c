"""Credit assignment: which parts of a hypothesis, and which decisions of an episode, earned the result."""

import importlib
from typing import TYPE_CHECKING, Any

from learnkit.credit.attribution.explained import Explained, explanation
from learnkit.credit.attribution.games import ablation_path, leave_one_out, shapley
from learnkit.credit.attribution.proofs import through_proof
from learnkit.credit.attribution.records import PartCredit, StructuralCredit
from learnkit.credit.attribution.winner import structural
from learnkit.credit.baselines.cocoa import COCOA
from learnkit.credit.baselines.gae import GAE
from learnkit.credit.baselines.group_relative import GroupRelative
from learnkit.credit.baselines.hindsight import Hindsight
from learnkit.credit.baselines.model_based import ModelBased
from learnkit.credit.baselines.reinforce import Reinforce
from learnkit.credit.baselines.rudder import Rudder
from learnkit.credit.catalog import method
from learnkit.credit.temporal.classic import BucketBrigade, ProfitSharing, TDLambda
from learnkit.credit.temporal.episode import Episode
from learnkit.credit.temporal.graph import flow
from learnkit.credit.temporal.inferred import Inferred
from learnkit.credit.temporal.lags import Scope
from learnkit.credit.temporal.method import TemporalMethod
from learnkit.credit.temporal.replay import Counterfactual
from learnkit.credit.temporal.window import LastDecision, Window, share
from learnkit.credit.temporal.world import World

if TYPE_CHECKING:
    from learnkit.credit import testbeds
    from learnkit.credit.laboratory.experiment.learning import LearningCurves, run_learning
    from learnkit.credit.laboratory.experiment.record import Experiment
    from learnkit.credit.laboratory.experiment.run import run_experiment
    from learnkit.credit.laboratory.logs.assign import assign
    from learnkit.credit.laboratory.logs.reading import read_episodes
    from learnkit.credit.laboratory.logs.record import LoggedCredit

# The laboratory loads when one of its names is first used, so that a strategy which needs a method does not pay for it.
_LABORATORY = {
    "Experiment": "experiment.record",
    "LearningCurves": "experiment.learning",
    "LoggedCredit": "logs.record",
    "assign": "logs.assign",
    "read_episodes": "logs.reading",
    "run_experiment": "experiment.run",
    "run_learning": "experiment.learning",
}

__all__ = [
    "COCOA",
    "GAE",
    "BucketBrigade",
    "Counterfactual",
    "Episode",
    "Experiment",
    "Explained",
    "GroupRelative",
    "Hindsight",
    "Inferred",
    "LastDecision",
    "LearningCurves",
    "LoggedCredit",
    "ModelBased",
    "PartCredit",
    "ProfitSharing",
    "Reinforce",
    "Rudder",
    "Scope",
    "StructuralCredit",
    "TDLambda",
    "TemporalMethod",
    "Window",
    "World",
    "ablation_path",
    "assign",
    "explanation",
    "flow",
    "leave_one_out",
    "method",
    "read_episodes",
    "run_experiment",
    "run_learning",
    "shapley",
    "share",
    "structural",
    "testbeds",
    "through_proof",
]


def __getattr__(name: str) -> Any:
    if name == "testbeds":
        return importlib.import_module("learnkit.credit.testbeds")
    if name not in _LABORATORY:
        raise AttributeError(f"module 'learnkit.credit' has no attribute {name!r}")
    return getattr(importlib.import_module(f"learnkit.credit.laboratory.{_LABORATORY[name]}"), name)


def __dir__() -> list[str]:
    return __all__

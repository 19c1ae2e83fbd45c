"""Credit assignment: which parts of a hypothesis, and which decisions of an episode, earned the result."""

from learnkit.credit import testbeds
from learnkit.credit.experiment import Experiment, run_experiment
from learnkit.credit.parts import (
    Explained,
    PartCredit,
    StructuralCredit,
    ablation_path,
    explanation,
    leave_one_out,
    shapley,
    structural,
    through_proof,
)
from learnkit.credit.temporal import (
    BucketBrigade,
    Counterfactual,
    Episode,
    Inferred,
    LastDecision,
    ProfitSharing,
    TDLambda,
    TemporalMethod,
    Window,
    World,
    flow,
    share,
)

__all__ = [
    "BucketBrigade",
    "Counterfactual",
    "Episode",
    "Experiment",
    "Explained",
    "Inferred",
    "LastDecision",
    "PartCredit",
    "ProfitSharing",
    "StructuralCredit",
    "TDLambda",
    "TemporalMethod",
    "Window",
    "World",
    "ablation_path",
    "explanation",
    "flow",
    "leave_one_out",
    "run_experiment",
    "shapley",
    "share",
    "structural",
    "testbeds",
    "through_proof",
]

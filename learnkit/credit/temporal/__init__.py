"""Temporal credit: which decisions of an episode earned its rewards."""

from learnkit.credit.temporal.classic import BucketBrigade, ProfitSharing, TDLambda
from learnkit.credit.temporal.episode import Episode, TemporalMethod
from learnkit.credit.temporal.graph import flow
from learnkit.credit.temporal.inferred import Inferred
from learnkit.credit.temporal.replay import Counterfactual
from learnkit.credit.temporal.window import LastDecision, Window, share
from learnkit.credit.temporal.world import World

__all__ = [
    "BucketBrigade",
    "Counterfactual",
    "Episode",
    "Inferred",
    "LastDecision",
    "ProfitSharing",
    "TDLambda",
    "TemporalMethod",
    "Window",
    "World",
    "flow",
    "share",
]

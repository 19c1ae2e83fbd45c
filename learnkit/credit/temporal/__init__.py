"""Temporal credit: which decisions of an episode earned its rewards."""

from learnkit.credit.temporal.classic import BucketBrigade, ProfitSharing, TDLambda
from learnkit.credit.temporal.episode import Episode, TemporalMethod
from learnkit.credit.temporal.graph import flow
from learnkit.credit.temporal.window import LastDecision, Window, share

__all__ = [
    "BucketBrigade",
    "Episode",
    "LastDecision",
    "ProfitSharing",
    "TDLambda",
    "TemporalMethod",
    "Window",
    "flow",
    "share",
]

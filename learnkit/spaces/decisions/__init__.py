"""Rules that choose one of several options inside a user's simulator."""

from learnkit.spaces.decisions.exploring import ExploringRule
from learnkit.spaces.decisions.rule import DecisionRule, RulesByKind
from learnkit.spaces.decisions.space import Decisions
from learnkit.spaces.decisions.terms import DecisionTerms
from learnkit.spaces.decisions.trace import DecisionTrace

__all__ = ["DecisionRule", "DecisionTerms", "DecisionTrace", "Decisions", "ExploringRule", "RulesByKind"]

"""Rule spaces: the protocols that a plug-in follows, the built-in spaces, and the conformance check."""

from learnkit.spaces.classifiers import Classifier, Classifiers
from learnkit.spaces.codec import decode, describe, encode
from learnkit.spaces.conformance import check_space
from learnkit.spaces.conjunctions import Condition, Conjunction, Conjunctions, Interval, NoneOf, OneOf, Options, Within
from learnkit.spaces.decisions import DecisionRule, Decisions, DecisionTerms, DecisionTrace, ExploringRule, RulesByKind
from learnkit.spaces.formula import Expression, Formula
from learnkit.spaces.horn import LearnedRule, Proof, Theory, unify
from learnkit.spaces.network import Network
from learnkit.spaces.parameters import Choice, Integer, Parameters, Real
from learnkit.spaces.protocols import Boxed, Decomposable, Geometric, Ordered, Reducible, Sampled, require
from learnkit.spaces.rules import DecisionList, Production, Rules
from learnkit.spaces.text import Text
from learnkit.spaces.trees import Tree, Trees

__all__ = [
    "Boxed",
    "Choice",
    "Classifier",
    "Classifiers",
    "Condition",
    "Conjunction",
    "Conjunctions",
    "DecisionList",
    "DecisionRule",
    "DecisionTerms",
    "DecisionTrace",
    "Decisions",
    "Decomposable",
    "ExploringRule",
    "Expression",
    "Formula",
    "Geometric",
    "Integer",
    "Interval",
    "LearnedRule",
    "Network",
    "NoneOf",
    "OneOf",
    "Options",
    "Ordered",
    "Parameters",
    "Production",
    "Proof",
    "Real",
    "Reducible",
    "Rules",
    "RulesByKind",
    "Sampled",
    "Text",
    "Theory",
    "Tree",
    "Trees",
    "Within",
    "check_space",
    "decode",
    "describe",
    "encode",
    "require",
    "unify",
]

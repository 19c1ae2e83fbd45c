"""Rule spaces: the protocols that a plug-in follows, the built-in spaces, and the conformance check."""

from learnkit.spaces.classifiers import Classifier, Classifiers
from learnkit.spaces.codec import decode, describe, encode
from learnkit.spaces.conformance import check_space
from learnkit.spaces.conjunctions import Condition, Conjunction, Conjunctions, Interval, NoneOf, OneOf, Options, Within
from learnkit.spaces.formula import Expression, Formula
from learnkit.spaces.horn import LearnedRule, Proof, Theory, unify
from learnkit.spaces.network import Network
from learnkit.spaces.parameters import Choice, Integer, Parameters, Real
from learnkit.spaces.protocols import Boxed, Decomposable, Geometric, Ordered, Sampled, require
from learnkit.spaces.rules import DecisionList, Production, Rules

__all__ = [
    "Boxed",
    "Choice",
    "Classifier",
    "Classifiers",
    "Condition",
    "Conjunction",
    "Conjunctions",
    "DecisionList",
    "Decomposable",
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
    "Rules",
    "Sampled",
    "Theory",
    "Within",
    "check_space",
    "decode",
    "describe",
    "encode",
    "require",
    "unify",
]

"""Decision rules as Python and C."""

import numpy as np

from learnkit.exporting import LANGUAGES, PYTHON, Check, verified
from learnkit.spaces.decisions.rule import DecisionRule, Policy
from learnkit.spaces.formula.source import formula_checks, source_with

_CHECKED_DECISIONS = 12
_CHECKED_OPTIONS = 6


def rule_source(rule: Policy, language: str, name: str) -> str:
    """A file with the priority `name` and the function `name_choose`; with several kinds, `name_KIND` for each."""
    target = LANGUAGES[language]
    names = [f"{name}_{word}" for word in target.identifiers(rule.kinds)] or [name]
    sources, checks = [], []
    for function, one in zip(names, rule.rules, strict=True):
        features = PYTHON.literal(one.features)
        sources.append(source_with((__package__, "choose"), one.expression, language, function, features=features))
        checks += formula_checks(one.expression, language, function)
        checks += _choice_checks(one, language, f"{function}_choose")
    return verified("\n\n".join(sources), target, checks)


def _choice_checks(rule: DecisionRule, language: str, function: str) -> list[Check]:
    """The features are small whole numbers, so that options often tie."""
    target = LANGUAGES[language]
    shape = (_CHECKED_DECISIONS, _CHECKED_OPTIONS, len(rule.features))
    checks = []
    for options in np.random.default_rng(0).integers(-1, 3, shape).astype(float):
        arguments = [options.tolist()] if target is PYTHON else [options.ravel().tolist(), len(options)]
        checks.append(Check(target.call(function, *arguments), rule.choose(options)))
    return checks

"""Noticing that the features have changed since a journal's rules were proven on them."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

from learnkit.digest import digest
from learnkit.engine.session.opening import Session
from learnkit.errors import LearnkitError
from learnkit.problem.cases import Case
from learnkit.problem.features import features_of
from learnkit.selection.rules import Rule, decode_rules

_MOST_CASES = 500
_DIGITS = 9  # A feature may be rounded differently on another machine.


def feature_digests(session: Session, rules: Iterable[Rule], cases: Iterable[Case]) -> list[list[Any]]:
    """For some cases, the subdomain, the id and a digest of the features that the rules test."""
    names = sorted({test.attribute for rule in rules for test in rule.conditions})
    found = []
    for case in itertools.islice(cases, _MOST_CASES):
        features = dict(features_of(session.problem, case.data))
        values = [features.get(name, "absent") for name in names]
        rounded = [f"{value:.{_DIGITS}g}" if isinstance(value, float | int) else str(value) for value in values]
        found.append([case.subdomain, case.id, digest(rounded)[:8]])
    return found


def check_features_unchanged(session: Session, selector: Mapping[str, Any]) -> None:
    pools = session.pools
    stored = [row for row in selector["feature digests"] if row[0] in pools and pools[row[0]].role_of(row[1])]
    cases = [pools[subdomain].case(id_) for subdomain, id_, _ in stored]
    if feature_digests(session, decode_rules(selector["rules"]), cases) != stored:
        raise LearnkitError(
            f"The features have changed since the rules in the journal {session.settings.journal} were proven, so the "
            "proof would not hold. Undo the change, give a changed feature a new name and keep the old one, or start a "
            "new journal. If you know that it holds, set trust_journal=True (--trust-journal)."
        )

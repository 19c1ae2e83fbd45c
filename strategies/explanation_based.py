"""Explanation-based learning: prove a case, turn the proof into a rule, and keep the rule only if it pays."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import attrs

from learnkit import Case, Lab, LearnkitError, Scores
from learnkit.checks import check_count, field_check
from learnkit.display import Cell, Code, PageOnly, Paragraph, Section, Table
from learnkit.spaces import LearnedRule, Proof, Theory

_TESTS_TO_EXPLAIN = 2  # A case takes one evaluation for the incumbent's result, and one for its proof.
_TESTS_PER_RULE = 3  # A rule is tested alone, and then with each of the two sets.
_RULES_PLANNED = 6  # A small budget takes fewer cases, so that it can still test this many rules.
_MOST_NOTED_STEPS = 500
_MOST_SHOWN_STEPS = 200


@attrs.frozen(kw_only=True)
class ExplanationBased:
    """Explanation-based learning: turns the proofs of a `Theory` into rules, and keeps those that speed it up.

    A learned rule adds nothing to what the theory can prove, and costs time wherever it is tried in vain: the utility
    problem. So two sets grow, a rule at a time: one takes a rule if no subdomain gets slower, the other if the mean
    gets faster, which lets one rule make up for another. The gate has the last word on both, or on the best single
    rule if neither set took any.

    Attributes:
        cases: the most search cases of each subdomain to explain and to measure on.
        repeat: let a rule that a proof applied again and again apply any number of times.
    """

    cases: int = attrs.field(default=50, validator=field_check(check_count))
    repeat: bool = True

    def search(self, lab: Lab) -> Iterator[list[Any]]:
        """Explain the `lab`'s cases, and yield the best sets so far after trying each rule. `learn` calls this."""
        if not isinstance(lab.space, Theory) or not lab.space.contains(lab.incumbent):
            raise LearnkitError(
                "explanation-based needs a Theory as the rule space, and a tuple of learned rules, such as (), as the "
                "incumbent. learnkit.domains.proofs.problem(theory, queries) makes such a problem."
            )
        cases = self._cases(lab)
        proofs, support = self._explain(lab, cases)
        affordable = lab.remaining // (_TESTS_PER_RULE * len(cases) * lab.problem.repeats)
        utilities = _utilities(lab, cases, dict(support.most_common(max(1, affordable))))
        note = {"cases": len(cases), "untested": len(support) - len(utilities)}
        _note_utility(lab, note, [])
        safe = fast = lab.incumbent
        for rule in utilities:
            safe = _add_if_useful(lab, cases, safe, rule, everywhere=True)
            fast = _add_if_useful(lab, cases, fast, rule, everywhere=False)
            sets = [rules for rules in dict.fromkeys([safe, fast]) if rules != lab.incumbent]
            shortlist = lab.test(sets, cases).ranked() if sets else [(*lab.incumbent, next(iter(utilities)))]
            chosen = shortlist[0] if sets else ()
            _note_utility(lab, note, [row | {"chosen": each in chosen} for each, row in utilities.items()])
            first_learned = shortlist[0][len(lab.incumbent)]
            _note_proof(lab, proofs[first_learned], first_learned)
            yield shortlist

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "explanation based", "cases": self.cases, "repeat": self.repeat}

    def _cases(self, lab: Lab) -> list[Case]:
        """As many search cases as the budget affords, each once."""
        tests = _TESTS_TO_EXPLAIN + _TESTS_PER_RULE * _RULES_PLANNED
        affordable = lab.remaining // (tests * len(lab.subdomains) * lab.problem.repeats)
        cases = lab.cases(max(1, min(self.cases, affordable)))
        return list({(case.subdomain, case.id): case for case in cases}.values())

    def _explain(self, lab: Lab, cases: list[Case]) -> tuple[dict[LearnedRule, Proof], Counter[LearnedRule]]:
        """Each new rule's first proof, and the number of cases that it explains."""
        proofs: dict[LearnedRule, Proof] = {}
        support: Counter[LearnedRule] = Counter()
        for case in cases:
            if not len(lab.test([lab.incumbent], [case]).improvements(lab.incumbent)[case.subdomain]):
                continue  # The theory itself fails here, and the result counts such cases.
            proof = lab.run(lab.incumbent, case).trace
            if not isinstance(proof, Proof):
                raise LearnkitError("explanation-based needs evaluate to return Outcome(proof.cost, trace=proof).")
            rule = proof.generalize(repeat=self.repeat)
            if rule is not None and rule not in lab.incumbent:
                proofs.setdefault(rule, proof)
                support[rule] += 1
        return proofs, support


def _utilities(lab: Lab, cases: list[Case], support: dict[LearnedRule, int]) -> dict[LearnedRule, dict[str, Any]]:
    """What each rule does on its own, the most useful first."""
    alone = {rule: (*lab.incumbent, rule) for rule in support}
    scores = lab.test(alone.values(), cases)
    return {
        rule: {"rule": str(rule), "explains": support[rule], "improvements": _by_subdomain(scores, alone[rule])}
        for rule in sorted(alone, key=lambda rule: -scores.mean(alone[rule]))
    }


def _add_if_useful(lab: Lab, cases: list[Case], rules: tuple, rule: LearnedRule, *, everywhere: bool) -> tuple:
    """Return the rules with one more if that makes proofs cheaper on average, and with `everywhere` nowhere dearer."""
    more = (*rules, rule)
    scores = lab.test([rules, more], cases)
    if scores.mean(more) <= scores.mean(rules):
        return rules
    before, after = _by_subdomain(scores, rules), _by_subdomain(scores, more)
    if everywhere and any(after[name] < before[name] - lab.gate.tolerance for name in before):
        return rules
    lab.derive(more, rules)
    return more


def _by_subdomain(scores: Scores, rules: tuple) -> dict[str, float]:
    return {name: float(gains.mean()) for name, gains in scores.improvements(rules).items() if len(gains)}


def _note_utility(lab: Lab, counts: dict[str, int], rules: list[dict[str, Any]]) -> None:
    largest = max((abs(gain) for rule in rules for gain in rule["improvements"].values()), default=0) or 1
    rows = []
    for rule in sorted(rules, key=lambda rule: not rule["chosen"]):
        gains = [rule["improvements"].get(name) for name in lab.subdomains]
        cells = ["-" if gain is None else Cell(lab.units.signed(gain), shade=gain / largest) for gain in gains]
        rows.append([Cell(rule["rule"], code=True), "yes" if rule["chosen"] else "no", rule["explains"], *cells])
    table = Table(["rule", "chosen", "cases explained", *lab.subdomains], rows)
    untested = Paragraph(f"Rules that the budget left untested: {counts['untested']:,}.", small=True)
    lead = "A rule saves work where it applies, and costs work wherever it is tried. These are from the search's cases."
    section = Section("Utility of the rules", [table, untested if counts["untested"] else None], lead=lead)
    lab.note("utility", counts | {"rules": rules}, show=PageOnly(section))


def _note_proof(lab: Lab, proof: Proof, rule: LearnedRule) -> None:
    whole = proof.to_dict()
    nodes, kept = whole["nodes"], whole["nodes"][:_MOST_NOTED_STEPS]
    steps = zip(str(proof).split("\n"), nodes[:_MOST_SHOWN_STEPS], strict=False)
    tree = "\n".join(f"{line}  (operational)" if node["operational"] else line for line, node in steps)
    hidden = len(nodes) - _MOST_SHOWN_STEPS
    blocks = [
        Code("", tree),
        Paragraph(f"Not shown: {hidden:,} more of the steps.", small=True) if hidden > 0 else None,
        Code("The rule learned from it", str(rule)),
    ]
    lead = "Each goal stands above those that prove it. The operational ones become the conditions of the rule."
    data = whole | {"nodes": kept, "omitted": len(nodes) - len(kept), "rule": str(rule)}
    lab.note("proof", data, show=PageOnly(Section("Proof tree", blocks, lead=lead)))

"""Why the rule is what it is: the note "decisions", and what the result shows of it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

import learnkit as lk
from learnkit.display import Blocks, Cell, PageOnly, Paragraph, Section, Table
from learnkit.spaces import DecisionRule

from .kind import Kind
from .learner import Learner

_TITLE = "Why this rule"
_OPTIONS_SHOWN = 4
_DIFFERENCES_SHOWN = 4
_CLEAR_AGREEMENT = 0.3


def note_fallback(lab: lk.Lab, reason: str) -> None:
    show = Section(_TITLE, Paragraph(f"{reason}, so the strategy 'population' took over."))
    lab.note("decisions", {"fallback": reason}, show=show)


def note_findings(lab: lk.Lab, learner: Learner, rule: Any) -> None:
    terms, differences = [], []
    old_rules = lab.incumbent.rules if lab.space.contains(lab.incumbent) else None
    for place, (kind, worth) in enumerate(zip(learner.kinds, learner.worths, strict=True)):
        name = rule.kinds[place] if rule.kinds else None
        terms += [{"kind": name, **row} for row in _term_credits(kind, rule.rules[place], worth)]
        if old_rules:
            differences += [{"kind": name, **one} for one in _differences(kind, old_rules[place], rule.rules[place])]
    note = {
        "rule": str(rule),
        "method": learner.temporal.name,
        "agreement": learner.temporal.agreement,
        "trust": learner.trust,
        "terms": terms,
        "differences": differences,
    }
    examples = [_difference_blocks(one) for one in differences[:_DIFFERENCES_SHOWN]]
    show = Section(_TITLE, [Paragraph(_summary(note)), _term_blocks(lab, terms), PageOnly(examples)])
    lab.note("decisions", note, show=show)


def _term_credits(kind: Kind, rule: DecisionRule, worth: np.ndarray) -> list[dict[str, Any]]:
    """For each term, heaviest first: by subdomain, the estimated improvement that would be lost without it.

    That is the mean value of the rule's choices, less that of the choices which it would make without the term.
    """
    space, parts = kind.space, kind.space.parts(rule)
    rows: list[dict[str, Any]] = []
    for part in parts:
        without, credit = space.keep(rule, set(parts) - {part}, None), {}
        for name, sample in kind.samples.items():
            taken, instead = (sample.options[sample.choices(one.priorities(sample.options))] for one in (rule, without))
            credit[name] = float(np.mean(kind.contrasts(taken, instead) @ worth))
        rows.append({"term": str(space.keep(rule, {part}, None)), "credit": credit})
    return sorted(rows, key=lambda row: -sum(row["credit"].values()))


def _differences(kind: Kind, old: DecisionRule, new: DecisionRule) -> list[dict[str, Any]]:
    """For each subdomain where the rules differ: how often they do, and a decision where the new one minds."""
    found = []
    for name, sample in kind.samples.items():
        priorities = new.priorities(sample.options)
        left, taken = sample.choices(old.priorities(sample.options)), sample.choices(priorities)
        if not len(differing := np.flatnonzero(left != taken)):
            continue
        # The upper quartile is telling without being a freak.
        decision = differing[np.argsort((priorities[taken] - priorities[left])[differing])[3 * len(differing) // 4]]
        first, count = sample.starts[decision], sample.counts[decision]
        best_first = first + np.argsort(-priorities[first : first + count], kind="stable")
        rows = list(dict.fromkeys([taken[decision], left[decision], *best_first]))[:_OPTIONS_SHOWN]
        share, options = len(differing) / len(left), sample.options[rows]
        found.append({"subdomain": name, "share": share, "count": count, "features": new.features, "options": options})
    return found


def _summary(note: Mapping[str, Any]) -> str:
    agreement = note["agreement"]
    if agreement is None:
        return "No feedback told the runs apart, so their results alone gave the credit."
    if abs(agreement) < _CLEAR_AGREEMENT:
        link = f"The feedback hardly follows the results (correlation {agreement:.2f})."
    elif agreement < 0:
        link = f"The feedback runs against the results (correlation {agreement:.2f}), so its sign was reversed."
    else:
        link = f"The feedback follows the results (correlation {agreement:.2f})."
    if not note["trust"]:
        return f"{link} Its timing did not predict the results, so in the end they alone gave the credit."
    return f"{link} Each decision was credited with it by {note['method']}, and the results bore that out."


def _term_blocks(lab: lk.Lab, terms: list[dict[str, Any]]) -> Blocks:
    if not terms:
        return None
    largest = max((abs(credit) for term in terms for credit in term["credit"].values()), default=0) or 1
    rows = []
    for term in terms:
        label = f"{term['kind']}: {term['term']}" if term["kind"] else term["term"]
        credits = [term["credit"].get(name) for name in lab.subdomains]
        cells = ["" if one is None else Cell(lab.units.signed(one), shade=one / largest) for one in credits]
        rows.append([Cell(label, code=True), *cells])
    reading = Paragraph("Each term's credit is the improvement that would be lost without it, as a rough estimate:")
    return [reading, Table(["term", *lab.subdomains], rows)]


def _difference_blocks(found: Mapping[str, Any]) -> Blocks:
    labels = [Cell("new choice", tone="good"), Cell("old choice", tone="unsure"), *["another"] * _OPTIONS_SHOWN]
    rows = [[label, *(f"{value:.4g}" for value in row)] for label, row in zip(labels, found["options"], strict=False)]
    rules = f"the rules for {found['kind']}" if found["kind"] else "the rules"
    lead = (
        f"In {found['subdomain']}, {rules} differ on {found['share']:.0%} of the decisions sampled. "
        f"This is one of those, which had {found['count']:,} options:"
    )
    return [Paragraph(lead), Table(["option", *found["features"]], rows)]

"""What a refused run leaves its user: what can be used now, and the cheapest way to a verdict."""

import shlex
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from learnkit.engine.store.record import unsettled
from learnkit.evaluation.rules import rule_of
from learnkit.phrases import counted, enumeration, signed
from learnkit.problem.problem import takes_seed
from learnkit.results.findings import Findings


def usable(result: Findings) -> dict[str, list[str]]:
    """After a refusal: the text of each hypothesis that is proven somewhere or is the guess, with its labels."""
    if result.accepted:
        return {}
    places: dict[str, list[str]] = {}
    for name, (hypothesis, found) in result._proofs.items():
        places.setdefault(result.describe(hypothesis), []).append(f"{name} ({signed(found.mean)})")
    gate, rule = result.gate, rule_of(result.gate)
    claim = f"no more than {gate.tolerance:g} worse" if gate.tolerance else "better"
    basis = f"at a risk of {result.risk:.3g}" if rule.risk() < 1 else f"by the {rule.describe(1)}, which bounds no risk"
    answers = {text: [f"Proven {claim} in {enumeration(names)}, {basis}."] for text, names in places.items()}
    if figures := result._guess_figures:
        chance, gain = figures
        worse = f"more than {gate.tolerance:g} worse" if gate.tolerance else "worse"
        hope = f"about {signed(gain)}, and a {min(chance, 0.99):.0%} chance that none gets {worse} (both optimistic)"
        label = f"Best guess for all subdomains, with no guarantee: {hope}."
        answers.setdefault(result.describe(result.guess), []).append(label)
    return answers


def next_steps(result: Findings) -> list[str]:
    """What a user could do about a refusal, the cheapest way to a verdict first."""
    if result.accepted or not result.verdict.subdomains:
        return []
    lines = [*_retest(result), *_tolerance(result)]
    for other in result.alternatives:
        won = ", ".join(name for name, found in other.subdomains.items() if found.status == "won")
        lines.append(f"An alternative won in {won}: {one_line(result, other.hypothesis)}")
    if result.split:
        groups = " | ".join(", ".join(group) for group in result.split)
        lines.append(f"These groups may do better with a hypothesis each (see learn_subspaces): {groups}")
    return lines


def one_line(result: Findings, hypothesis: Any) -> str:
    return textwrap.shorten(result.describe(hypothesis), 200, placeholder=" …")


def _retest(result: Findings) -> Iterator[str]:
    plan, subdomains = result._retest, result.verdict.subdomains
    hopeless = {name: one for name, one in unsettled(result.verdict).items() if one.n > 1 and not one.retest_cases}
    flat = [name for name, one in hopeless.items() if one.status != "lost" and not one.blocked_by]
    if flat:  # Where it lost, or a constraint blocks it, the verdict says so.
        yield f"More cases are unlikely to get the nearest miss accepted: it gains too little in {enumeration(flat)}."
    if result.journal and not any(one.n for one in subdomains.values()):
        yield "The gate judged no case. Run confirm with the same journal, and more time, to put the finalist to it."
    if plan is None:
        return
    aim = "To prove it elsewhere" if hopeless else "For a verdict"
    if result.journal is None:  # Nothing remembers its proofs, or which cases it has met.
        cases = {name: found.retest_cases for name, found in subdomains.items() if found.retest_cases}
        yield (
            f"{aim}, give the nearest miss to confirm with fresh cases: about {_counts(cases)}. "
            "A journal would keep its proofs and unspent cases for that."
        )
        return
    add = f"Add {_counts(plan.to_add, 'case')}, then" if plan.to_add else "The problem has them;"
    budget = result.evaluations + plan.evaluations
    again = f" --budget {budget}" if result._stages[-1].kind == "retest" else ""  # Else it would only be replayed.
    command = f"learnkit confirm TARGET --journal {shlex.quote(str(result.journal))}{again}"
    how = f"run confirm with the same journal ({command})"
    if result.problem and result.problem.evaluate is None:
        how = f"open the Run again with budget={budget}"
    yield (
        f"{aim}, retest the nearest miss on fresh cases: about {_counts(plan.cases)}, which is "
        f"{counted(plan.evaluations, 'run')}. {add} {how}. {_price(result)}"
    )
    if plan.to_add and result.problem and takes_seed(result.problem.evaluate):
        yield "Or add --fresh-seeds (Gate(fresh_seeds=True)) in place of cases, for a verdict on the known instances."


def _tolerance(result: Findings) -> Iterator[str]:
    if tolerance := result.verdict.supported_tolerance:
        line = f"These cases would support a tolerance of {tolerance:g}."
        if result.journal and result._stages[-1].version > 1:
            line += f" With the same journal, --tolerance {tolerance:g} accepts it with no new run. {_price(result)}"
        yield line.strip()


def _price(result: Findings) -> str:
    added = rule_of(result.gate).risk()
    return f"That raises the risk to {min(result.risk + added, 1):.3g}." if added < 1 else ""


def _counts(cases: Mapping[str, int], noun: str = "") -> str:
    return enumeration(f"{counted(count, noun) if noun else f'{count:,}'} in {name}" for name, count in cases.items())

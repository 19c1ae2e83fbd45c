"""What a run leaves its user besides an accepted hypothesis: what can be used now, and the way to a verdict."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from learnkit.engine.store.record import Kind, unsettled
from learnkit.evaluation.rules import rule_of
from learnkit.phrases import counted, enumeration
from learnkit.problem.problem import takes_seed
from learnkit.report.hypotheses import one_line
from learnkit.results.findings import Findings


def usable(result: Findings) -> list[tuple[Any, str]]:
    """Each hypothesis but `best` that is proven somewhere or is the guess, with sentences that say so."""
    places: dict[int, list[str]] = {}
    hypotheses = {id(result.guess): result.guess}
    for name, (hypothesis, found) in result.proofs.items():
        if hypothesis is not result.best:
            hypotheses[id(hypothesis)] = hypothesis
            places.setdefault(id(hypothesis), []).append(f"{name} ({result.units.signed(found.mean)})")
    gate, rule = result.gate, rule_of(result.gate)
    claim = f"no more than {result.units.size(-gate.tolerance)} worse" if gate.tolerance else "better"
    basis = f"at a risk of {result.risk:.3g}" if rule.risk() < 1 else f"by the {rule.describe(1)}, which bounds no risk"
    labels = {key: [f"Proven {claim} in {enumeration(names)}, {basis}."] for key, names in places.items()}
    if not result.accepted and result.guess_outlook:
        labels.setdefault(id(result.guess), []).append(_guess(result, *result.guess_outlook))
    return [(hypotheses[key], " ".join(sentences)) for key, sentences in labels.items()]


def _guess(result: Findings, chance: float, gain: float) -> str:
    tolerance = result.gate.tolerance
    worse = f"more than {result.units.size(-tolerance)} worse" if tolerance else "worse"
    hope = f"the chance that none gets {worse} is {min(chance, 0.99):.0%}"
    if result.guess is not result.verdict.hypothesis:  # The gate's table has the figures of that one.
        hope = f"it gives {result.units.change(gain)}, and {hope}"
    return f"Best guess for all subdomains, with no guarantee. By an optimistic estimate, {hope}."


def news(result: Findings) -> Iterator[str]:
    """What the latest call on a journal added, and what stands from earlier calls."""
    found = result.news
    if result.repeated:
        checked = f"{counted(result.rechecked, 'stored result')} came out the same when measured again."
        unchecked = "Its results could not be checked by measuring again."
        yield f"This verdict is repeated from the journal. {checked if result.rechecked else unchecked}"
    for name, gap in found.behind.items():
        yield (
            f"In {name}, the accepted hypothesis is worse than the one that is proven there "
            f"({result.units.change(gap)}). result.proven and --save-proven keep the better one."
        )
    if found.further and found.new and not found.newly_accepted:
        yield f"Newly proven in {enumeration(found.new)}."
    if found.standing and (found.new or not result.accepted):
        yield f"What was proven earlier stands in {enumeration(found.standing)}."
    if found.waiting:
        yield (
            f"What was proven in {enumeration(found.waiting)} has not yet beaten the new incumbent, so use the "
            "incumbent there. Add cases to let it try."
        )
    if found.unsearched:
        yield f"The confirmation cases of {enumeration(found.unsearched)} are spent, so add cases to search there."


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


def _retest(result: Findings) -> Iterator[str]:
    plan, subdomains = result.retest, result.verdict.subdomains
    hopeless = {name: one for name, one in unsettled(result.verdict).items() if one.n > 1 and not one.retest_cases}
    flat = [name for name, one in hopeless.items() if one.status != "lost" and not one.blocked_by]
    if flat:  # Where it lost, or a constraint blocks it, the verdict says so.
        yield f"More cases are unlikely to get the nearest miss accepted: it gains too little in {enumeration(flat)}."
    if result.journal and not any(one.n for one in subdomains.values()):
        yield "The gate judged no case. Run confirm with the same journal, and more time, to put the finalist to it."
    if plan is None:
        return
    aim = "To prove it where it may still win" if hopeless else "For a verdict"
    if result.journal is None:  # Nothing remembers its proofs, or which cases it has met.
        cases = {name: found.retest_cases for name, found in subdomains.items() if found.retest_cases}
        yield (
            f"{aim}, give the nearest miss to confirm with fresh cases: about {_counts(cases)}. "
            "A journal would keep its proofs and unspent cases for that."
        )
        return
    add = f"Add {_counts(plan.to_add, 'case')}, then" if plan.to_add else "The problem has them;"
    budget = result.evaluations + plan.evaluations
    repeated = result.latest_stage and result.latest_stage.kind is Kind.RETEST
    again = f" --budget {budget}" if repeated else ""  # With no new budget, that retest would only be replayed.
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
        size = f" ({result.units.size(-tolerance)} worse)" if result.units.relative else ""
        line = f"These cases would support a tolerance of {tolerance:g}{size}."
        if result.journal and result.latest_stage and result.latest_stage.reviewable:
            line += f" With the same journal, --tolerance {tolerance:g} accepts it with no new run. {_price(result)}"
        yield line.strip()


def _price(result: Findings) -> str:
    added = rule_of(result.gate).risk()
    return f"That raises the risk to {min(result.risk + added, 1):.3g}." if added < 1 else ""


def _counts(cases: Mapping[str, int], noun: str = "") -> str:
    return enumeration(f"{counted(count, noun) if noun else f'{count:,}'} in {name}" for name, count in cases.items())

"""A selector as blocks to show."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from learnkit.display import Blocks, Cell, Estimate, Facts, Items, Page, PageOnly, Section, Table, Units
from learnkit.evaluation import Verdict
from learnkit.evaluation.normalization import Measure
from learnkit.evaluation.wording import guarantee
from learnkit.phrases import counted, enumeration, listing
from learnkit.report.hypotheses import Described, brief
from learnkit.report.verdicts import tone
from learnkit.selection.rules import Rule

_LONGEST_NAME = 24


def selector_page(
    selector: Described, data: Mapping[str, Any], rules: Sequence[Rule], refused: Sequence[Rule], guess: Sequence[Rule]
) -> Page:
    measure = Measure(**data["measure"])
    units = Units(measure.normalization, measure.maximize, measure.name)
    names = _names(selector, [*rules, *refused, *guess])
    proven, turned_down = _verdicts(rules, names), _verdicts(refused, names)
    evidence = {
        f"{name}'s {cases.removeprefix('its ')}": found
        for name, verdict in proven.items()
        for cases, found in verdict.subdomains.items()
    }
    terms = [
        f"The incumbent is {_incumbent(selector)}.",
        guarantee(evidence, measure, data["tolerance"]),
        f"{counted(data['evaluations'], 'evaluation')}. The risk of a wrong proof is {_risk(data)}.",
    ]
    if data["categories"] and (rules or guess):
        terms.append(f"A case with a new value of {listing(data['categories'])} gets the incumbent.")
    texts = {name: brief(selector, hypothesis) for name, hypothesis in names.values()}
    legend = [[name, Cell(text, code=True)] for name, text in texts.items() if name != text]
    blocks = [
        PageOnly(Facts({"rules proven": f"{len(rules)} of {len(rules) + len(refused)}"})),
        _rule_table(rules, names),
        _verdict_table(proven, units),
        Items(filter(None, terms)),
        Section(
            "Not proven",
            [
                PageOnly(_rule_table(refused, names, default=False)),
                _verdict_table(turned_down, units),
                _reasons(refused, names),
            ],
        ),
        Section("The guess", _rule_table(guess, names), lead="It is fitted to all the cases, and has no guarantee."),
        Section(
            "The hypotheses",
            Table(["name", "hypothesis"], legend, "<<"),
            lead="Parameters are shown where they differ from the incumbent's.",
        ),
        Items(data["remarks"], prefix="Note: "),
    ]
    headline = _headline(proven, len(rules), len(refused), units)
    return Page(kind="Selector", headline=headline, tone="good" if rules else "unsure", blocks=blocks)


Names = Mapping[int, tuple[str, Any]]
"""For the id of each hypothesis: its name, and the hypothesis."""


def _names(selector: Described, rules: Sequence[Rule]) -> Names:
    """Hypotheses go by their own texts if all are short, and otherwise by letters."""
    distinct = {id(rule.hypothesis): rule.hypothesis for rule in rules}
    texts = [brief(selector, hypothesis) for hypothesis in distinct.values()]
    if len(set(texts)) < len(texts) or any(
        len(text) > _LONGEST_NAME or "," in text or not text.isprintable() for text in texts
    ):
        texts = [_letter(number) for number in range(len(texts))]
    return {key: (text, hypothesis) for text, (key, hypothesis) in zip(texts, distinct.items(), strict=True)}


def _letter(number: int) -> str:
    turn, place = divmod(number, 26)
    return chr(ord("A") + place) + str(turn or "")


def _verdicts(rules: Sequence[Rule], names: Names) -> dict[str, Verdict]:
    """By the name of the hypothesis. One that was judged apart for several rules has them side by side."""
    found: dict[str, Verdict] = {}
    for rule in rules:
        letter = names[id(rule.hypothesis)][0]
        if rule.verdict:
            earlier = found[letter].subdomains if letter in found else {}
            found[letter] = attrs.evolve(rule.verdict, subdomains={**earlier, **rule.verdict.subdomains})
    return found


def _headline(proven: Mapping[str, Verdict], rules: int, refused: int, units: Units) -> str:
    if proven:
        gains = [f"{units.change(verdict.mean)} with {name}" for name, verdict in proven.items()]
        where = "Where they apply" if rules > 1 else "Where it applies"
        return f"Proven: {counted(rules, 'rule')}. {where}, against the incumbent: {enumeration(gains)}."
    if refused:
        return "The incumbent stays: no rule was proven on the unseen cases. More cases may prove one."
    return "The incumbent stays: the search ended with no rule to test. A larger budget or more cases may find one."


def _rule_table(rules: Sequence[Rule], names: Names, *, default: bool = True) -> Blocks:
    """One condition a row."""
    rows = []
    for rule in rules:
        first, *others = [*map(str, rule.conditions)] or ["always"]
        rows.append([names[id(rule.hypothesis)][0], first])
        rows += [["", f"and {condition}"] for condition in others]
    if default and rules and all(rule.conditions for rule in rules):
        rows.append(["incumbent", "otherwise"])
    return Table(["use", "when"], rows, "<<")


def _verdict_table(verdicts: Mapping[str, Verdict], units: Units) -> Blocks:
    rows = []
    for letter, verdict in verdicts.items():
        for name, found in verdict.subdomains.items():
            low, high = found.interval
            drawn = Estimate(units.number(found.mean), units.number(low), units.number(high), tone=tone(verdict))
            interval = f"{units.signed(low)} to {units.signed(high)}"
            label = letter if len(verdict.subdomains) == 1 else f"{letter} in {name}"
            rows.append([label, drawn, f"{found.n:,}", units.signed(found.mean), interval, f"{found.pwin:.3f}"])
    return Table(["hypothesis", "", "unseen cases", "improvement", "95% interval", "Pwin"], rows)


def _reasons(rules: Sequence[Rule], names: Names) -> Blocks:
    return Items(f"{names[id(rule.hypothesis)][0]}: {rule.verdict.reason}" for rule in rules if rule.verdict)


def _risk(data: Mapping[str, Any]) -> str:
    own = data.get("own risk", data["risk"])
    return f"{data['risk']:.3g} in all" + (
        f", of which this call added {own:.3g}" if own != data["risk"] and own else ""
    )


def _incumbent(selector: Described) -> str:
    return textwrap.shorten(selector.describe(selector.incumbent).partition("\n")[0], 100, placeholder=" …")

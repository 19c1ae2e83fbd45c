"""A strategy that explains another's best hypothesis, and offers the shortest one that keeps the gain."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import attrs

from learnkit.checks import check_number, field_check
from learnkit.credit.attribution.ablation import Ablation, Unexplainable, identity, search_cases
from learnkit.credit.attribution.display import credit_section, units_of
from learnkit.display import Blocks, Code, PageOnly, Paragraph, Section, Units, as_text
from learnkit.engine.search.lab import Lab
from learnkit.engine.search.scores import Scores
from learnkit.errors import LearnkitError
from learnkit.evaluation import Verdict
from learnkit.learning.result import Result
from learnkit.spaces.codec import belongs, describe
from learnkit.spaces.protocols import Decomposable, require

_FOR_CREDIT = 0.55  # of the explanation's budget; most of the rest goes to the shortest hypothesis
_FOR_SHORTEST = 0.8  # of what is then left, which under a time limit is only an estimate


@attrs.frozen
class Explained:
    """Runs `strategy`, then spends a `share` of the search budget on Shapley credit for its best hypothesis.

    The finalists are that hypothesis and the shortest one found that keeps a share `keep` of its gain. The strategy's
    runners-up are dropped, so that whatever the gate accepts is explained. `credit.explanation(result)` tells it all.
    """

    strategy: Any = "population"
    share: float = attrs.field(default=0.25, kw_only=True, validator=field_check(check_number, above=0, below=1))
    keep: float = attrs.field(default=0.9, kw_only=True, validator=field_check(check_number, above=0, most=1))

    def search(self, lab: Lab) -> Iterator[list[Any]]:
        """Run the inner strategy in the `lab`, then share credit among its winner's parts. `learn` calls this."""
        require(lab.space, Decomposable, "An explanation")
        if not _later_round(lab):  # else the earlier round's explanation stands until there is a new one
            _note(lab, {"missing": "The search found no candidate."})
        shortlist = yield from lab.delegate(self.strategy, 1 - self.share)
        incumbent = identity(lab.space, lab.incumbent) if belongs(lab.space, lab.incumbent) else None
        candidates = [
            each for each in shortlist if each is not lab.incumbent and identity(lab.space, each) != incumbent
        ]
        if candidates:
            yield from self._explain(Ablation(lab, candidates[0]))

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "explained", "strategy": self.strategy, "share": self.share, "keep": self.keep}

    def _explain(self, ablation: Ablation) -> Iterator[list[Any]]:
        """The budget may end at any test, so each stage first notes why the explanation would then stop there."""
        lab, best = ablation.lab, ablation.hypothesis
        least, left = ablation.least_budget(ablation.fewest_subsets("shapley")), lab.remaining
        lack = f"Its {len(ablation.parts)} parts need at least {least:,} evaluations, and {left:,} were left."
        advice = "Raise the budget, or call credit.structural(result)."
        _note(lab, {"missing": f"{lack if left < least else 'The time ran out.'} {advice}"})
        if left < least:
            return
        try:
            credit = ablation.credit("shapley", max(least, int(_FOR_CREDIT * left)))
        except Unexplainable as error:
            _note(lab, {"missing": str(error)})
            return
        note: dict[str, Any] = credit.to_dict() | {"hypothesis": _described(lab, best), "keep": self.keep}
        if _later_round(lab):
            note["basis"] += " The gain is over the winner of an earlier round."
        _note(lab, note | {"shortest": {"missing": "Too little budget was left to look for a shorter one."}})
        yield [best]
        ranked = [part for part in credit.overall if part in ablation.parts]
        if count := ablation.cases_for(2 * len(ranked), int(_FOR_SHORTEST * lab.remaining)):
            shorter, found = self._shortest(ablation, ranked, count)
            _note(lab, note | {"shortest": found})
            yield [best, *shorter]

    def _shortest(self, ablation: Ablation, ranked: list[Hashable], count: int) -> tuple[list[Any], dict[str, Any]]:
        """Take parts by their credit until the gain is there, then drop any of them that others stand in for."""
        lab, best = ablation.lab, ablation.hypothesis
        cases = search_cases(lab, count)
        if not (gain := lab.test([best], cases).mean(best)) > 0:
            return [], {"missing": "It showed no gain for a shorter one to keep."}

        def suffices(parts: list[Hashable]) -> bool:
            short = ablation.keeping(parts)
            return self._keeps_gain(lab.test([best, short], cases), best, short)

        kept = next((ranked[:size] for size in range(1, len(ranked)) if suffices(ranked[:size])), ranked)
        for part in kept[::-1]:
            if suffices(fewer := [other for other in kept if other != part]):
                kept = fewer
        if kept == ranked:
            return [], {"missing": f"No shorter one was found that keeps {self.keep:.0%} of the gain."}
        short = ablation.keeping(kept)
        lab.derive(short, best)
        share = lab.test([short], cases).mean(short) / gain
        return [short], _described(lab, short) | {"parts": list(map(str, kept)), "of": len(ranked), "share": share}

    def _keeps_gain(self, scores: Scores, best: Any, short: Any) -> bool:
        """It must also stand a chance at the gate: so half of the gain in each subdomain, and the constraints met."""
        whole, left = scores.improvements(best), scores.improvements(short)
        means = [(gains.mean(), left[name].mean()) for name, gains in whole.items() if len(gains)]
        best_shortfall, short_shortfall = (scores.mean(each) - scores.merit(each) for each in (best, short))
        return (
            scores.mean(short) >= self.keep * scores.mean(best)
            and all(kept >= min(gain, gain / 2) for gain, kept in means)
            and short_shortfall <= best_shortfall
        )


def _later_round(lab: Lab) -> bool:
    return lab.incumbent is not lab.problem.incumbent


def _note(lab: Lab, note: Mapping[str, Any]) -> None:
    """Keep the explanation as far as it has got. It is shown on the page only, since `explanation` prints it."""
    if "missing" in note:
        section = Section("Credit by part", Paragraph(f"No explanation. {note['missing']}"))
    else:
        whole = Section("The hypothesis that is explained", Code("", note["hypothesis"]["text"]), folded=True)
        section = credit_section(note, whole, _shortest_block(note["shortest"]))
    lab.note("credit", note, show=PageOnly(section))


def _shortest_block(shortest: Mapping[str, Any], ending: str = "") -> Blocks:
    if "missing" in shortest:
        return Paragraph(shortest["missing"])
    kept = f"{len(shortest['parts'])} of the {shortest['of']} parts and {shortest['share']:.0%} of the gain"
    return Code(f"The shortest hypothesis found keeps {kept} on search cases{ending}", shortest["text"])


def _described(lab: Lab, hypothesis: Any) -> dict[str, Any]:
    return {"text": describe(lab.space, hypothesis), "key": identity(lab.space, hypothesis)}


def explanation(result: Result) -> str:
    """From an `Explained` run's `result`: the parts' credit, the shortest hypothesis, and whether that passed."""
    if (note := getattr(result, "notes", {}).get("credit")) is None:
        raise LearnkitError(
            "This run has no explanation. Learn with credit.Explained(strategy), or call credit.structural(result)."
        )
    if "missing" in note:
        return f"No explanation. {note['missing']}"
    whole, shortest, units = note["hypothesis"], note["shortest"], units_of(note)
    blocks: list[Blocks] = []
    if (verdict := _verdict(result, whole)) is not result.verdict:
        blocks.append(Code(f"The search's best hypothesis, which {_fate(result, verdict, units)}", whole["text"]))
    ending = "" if "missing" in shortest else f". It {_fate(result, _verdict(result, shortest), units)}"
    return as_text([*blocks, credit_section(note), _shortest_block(shortest, ending)])


def _verdict(result: Result, described: Mapping[str, Any]) -> Verdict | None:
    """A result read from a journal has no space, and its hypotheses are known by their text."""

    def fits(hypothesis: Any) -> bool:
        if result.problem is None:
            return result.describe(hypothesis) == described["text"]
        return identity(result.problem.space, hypothesis) == described["key"]

    return next(
        (each for each in (result.verdict, *result.verdicts) if each.subdomains and fits(each.hypothesis)), None
    )


def _fate(result: Result, verdict: Verdict | None, units: Units) -> str:
    if verdict is None:
        return "did not reach the gate"
    if verdict.accepted:
        chosen = ", and is the result" if verdict is result.verdict else ""
        return f"passed the gate, with an improvement of {units.signed(verdict.mean)}{chosen}"
    blocked = [
        f"{name} {each.status}" for name, each in verdict.subdomains.items() if each.status in ("lost", "undecided")
    ]
    return f"did not pass the gate ({', '.join(blocked) or verdict.reason.rstrip('.')})"

"""The kinds of stage: on what terms each meets the gate, and what its verdicts change."""

import attrs

from learnkit.engine.confirmation import retest
from learnkit.engine.confirmation.step import run_gate
from learnkit.engine.confirmation.succession import new_champions
from learnkit.engine.confirmation.terms import Ruling, Terms
from learnkit.engine.session.opening import Session
from learnkit.engine.store.record import Champion, Kind, Stage, all_champions, standing
from learnkit.evaluation import SubdomainVerdict, Verdict

_UNTESTED = SubdomainVerdict(n=0, mean=0.0, pwin=0.5, status="undecided", interval=(0.0, 0.0))


@attrs.frozen
class Confirm:
    """A search's finalists, or the user's candidates, meet the gate. The other kinds say how they differ."""

    session: Session
    stage: Stage

    def settle(self) -> None:
        """Get the verdicts, and record them with the standing winner and the champions that follow."""
        terms = self.terms()
        ruling = self.ruling(terms)
        champions = self.kept_champions(ruling) | new_champions(self.session.store, self.stage, terms, ruling)
        self.session.stages.conclude(self.stage, ruling.deciding, self.standing(ruling.winner), champions)

    def terms(self) -> Terms:
        stages, entries = self.session.stages, self.session.store.entries
        champions = {name: one for name, one in stages.champions.items() if name in self.stage.subdomains}
        return Terms(
            fresh={name: stages.fresh(self.stage, name) for name in self.stage.tested},
            earlier=dict.fromkeys(self.stage.untested, _UNTESTED),
            champions={name: entries[one.hypothesis] for name, one in champions.items()},
        )

    def ruling(self, terms: Terms) -> Ruling:
        return run_gate(self.session, self.stage, terms)

    def standing(self, winner: Verdict | None) -> Verdict | None:
        return winner or standing(self.session.stages.past)

    def kept_champions(self, ruling: Ruling) -> dict[str, Champion]:
        return all_champions(self.session.stages.past)


class Audit(Confirm):
    """The standing winner meets the problem's incumbent in subdomains that were added after it passed.

    It gains them, or it is withdrawn. Either way it stays the champion of those where it is proven.
    """

    def terms(self) -> Terms:
        return attrs.evolve(super().terms(), earlier={}, known_better=True)

    def standing(self, winner: Verdict | None) -> Verdict | None:
        accepted = standing(self.session.stages.past)
        if accepted is None or winner is None:
            return None
        return attrs.evolve(accepted, subdomains={**accepted.subdomains, **winner.subdomains})


class Retest(Confirm):
    """A near miss runs on fresh cases, where it is not yet proven."""

    def terms(self) -> Terms:
        terms, earlier = super().terms(), retest.carried(self.session)
        fresh = {name: cases for name, cases in terms.fresh.items() if name not in earlier}
        for name, advised in retest.advised_sizes(self.session).items():
            if name in fresh:  # It leaves part of the cases to a search only if it can spare them.
                fresh[name].size = max(fresh[name].size, min(advised, self.session.stages.fresh_count(name)))
        if self.stage.allowance is None:  # With no limit, it costs what the advice said.
            for name, wanted in retest.sample_sizes(self.session).items():
                if name in fresh:
                    fresh[name].size = min(fresh[name].size, wanted)
        return attrs.evolve(terms, fresh=fresh, earlier=earlier)


class Review(Confirm):
    """A near miss is judged again on its old cases, under a tolerance."""

    def terms(self) -> Terms:
        return attrs.evolve(super().terms(), fresh={})

    def ruling(self, terms: Terms) -> Ruling:
        return retest.review(self.session)


class Handover(Confirm):
    """The problem has another incumbent. Nothing runs, and what was accepted against the old one stands no longer."""

    def standing(self, winner: Verdict | None) -> Verdict | None:
        return None


class Defence(Confirm):
    """A champion from before a handover meets the new incumbent, in its own subdomains.

    Where it shows a gain without a proof, it waits for more cases. Where it shows none, it is given up.
    """

    def kept_champions(self, ruling: Ruling) -> dict[str, Champion]:
        found = ruling.against_incumbent[0].subdomains
        beaten = [name for name, one in found.items() if one.status == "lost" or (one.n and one.mean <= 0)]
        return {name: one for name, one in super().kept_champions(ruling).items() if name not in beaten}


KINDS = {
    Kind.CONFIRM: Confirm,
    Kind.SEARCH: Confirm,
    Kind.AUDIT: Audit,
    Kind.RETEST: Retest,
    Kind.REVIEW: Review,
    Kind.HANDOVER: Handover,
    Kind.DEFENCE: Defence,
}

"""One candidate's way through the gate: improvements go in, look by look, and a verdict comes out."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from learnkit.evaluation import wording
from learnkit.evaluation.claim import EARLY_LOSS, Claim
from learnkit.evaluation.evidence import Evidence
from learnkit.evaluation.gate import Gate, fewest_cases
from learnkit.evaluation.looks import Look
from learnkit.evaluation.objective import Objective, PairedResults, Totals
from learnkit.evaluation.power import cases_to_decide, cases_to_retest
from learnkit.evaluation.rules import rule_of
from learnkit.evaluation.statistics import bearable_loss, margin_of_error, pwin, round_up, unseen_share
from learnkit.evaluation.verdict import SLICE, TOTAL, Slice, Status, SubdomainVerdict, Verdict

SliceFinder = Callable[[str, float, float], Slice | None]
"""From a subdomain, a margin and a level to a slice that loses more than the margin, if one is shown at that level."""

_RETEST_POWER = 0.8
_SLICE_SHARE_OF_GAIN = 0.25  # A slice may lose this share of the subdomain's mean gain.
_ROUNDING = 1e-9


def judge(
    gate: Gate,
    improvements: Mapping[str, ArrayLike],
    *,
    results: Mapping[str, PairedResults] | None = None,
    hypothesis: Any = None,
    **settings: Any,
) -> Verdict:
    """Judge improvements that already exist, by subdomain, in one look. The `settings` are those of `Trial`."""
    trial = Trial(gate, improvements, **settings)
    trial.look_once(improvements, results)
    return trial.verdict(hypothesis)


def tolerated(verdict: Verdict, gate: Gate, objective: Objective) -> Verdict:
    """A refused verdict as it stands under a gate whose tolerance its cases support.

    The totals are checked again, since the verdict may come from a gate that ignored them.
    """
    cleared: dict[str, Any] = dict.fromkeys(("blocked_by", "slice", "cases_needed", "retest_cases"))
    found = {}
    for name, one in verdict.subdomains.items():
        passing = attrs.evolve(one, status=one.status if one.passed else "no worse", proven=True, **cleared)
        found[name] = _checked_for_total(passing, gate, objective)
    accepted = all(one.proven for one in found.values())
    needed = None if accepted else round_up(max(objective.total_loss(one.totals) for one in found.values()))
    reason = wording.reason(found, objective.measure, gate.tolerance, {}, accepted=accepted)
    return attrs.evolve(verdict, accepted=accepted, reason=reason, subdomains=found, supported_tolerance=needed)


def _raises_total(totals: Totals | None, gate: Gate, objective: Objective) -> bool:
    return gate.totals and objective.total_loss(totals) > gate.tolerance


def _checked_for_total(found: SubdomainVerdict, gate: Gate, objective: Objective) -> SubdomainVerdict:
    if found.passed and _raises_total(found.totals, gate, objective):
        return attrs.evolve(found, status="undecided", proven=False, blocked_by=TOTAL)
    return found


class Trial:
    """The claims that a candidate must make good in every subdomain.

    The risk is divided among `rivals`, but not among subdomains: all must pass, so one weak subdomain is the worst
    case. Only "better somewhere", which any one subdomain can meet, divides it further. A worse total or a losing
    slice is a veto: it takes a subdomain's pass away, and leaves the tests of the others as they are.

    Args:
        margins: the constraints. Arrays have a row a case, and a column for the objective and then for each of these.
        before: what was seen before confirmation, which feeds only the guard.
        earlier: the findings of an earlier attempt in further subdomains, which are not tested again.
        independent: whether the subdomains have no case in common.
        known_better: whether the candidate has already been shown to be better somewhere.
        shares_tails: whether a bad tail in one subdomain warns the others. Not so if each has its own hypothesis.
    """

    def __init__(
        self,
        gate: Gate,
        subdomains: Iterable[str],
        *,
        objective: Objective | None = None,
        rivals: int = 1,
        margins: Mapping[str, float] | None = None,
        before: Mapping[str, np.ndarray] | None = None,
        earlier: Mapping[str, SubdomainVerdict] | None = None,
        independent: bool = True,
        known_better: bool = False,
        shares_tails: bool = True,
    ) -> None:
        names, margins, before = list(subdomains), margins or {}, before or {}
        self._gate, self._rule, self._objective = gate, rule_of(gate), objective or Objective()
        self._constraints, self._independent = list(margins), independent
        self._earlier = {name: _checked_for_total(one, gate, self._objective) for name, one in (earlier or {}).items()}
        self._known_better = known_better or any(one.proven and one.status == "won" for one in self._earlier.values())
        self._level, self._level_somewhere = self._rule.level(rivals), self._rule.level(rivals * len(names))
        self._failures: dict[str, str] = {}
        self._withheld: set[str] = set()
        self._results: dict[str, PairedResults] = {}
        self._raised_totals: set[str] = set()
        self._lost_totals: set[str] = set()
        self._slices: dict[str, Slice] = {}
        nothing = np.empty((0, 1 + len(margins)))
        self._evidence = [
            Evidence(
                {name: before.get(name, nothing)[:, column] for name in [*names, *before]},
                worst_loss=None if column else gate.worst_loss,
                shares_tails=shares_tails,
            )
            for column in range(1 + len(margins))
        ]
        limits = list(enumerate([gate.tolerance, *margins.values()]))
        self._claims = {name: [self._claim(name, column, margin) for column, margin in limits] for name in names}
        self._better = {name: self._claim(name, 0, 0.0) if gate.tolerance else self._claims[name][0] for name in names}

    def _claim(self, name: str, column: int, margin: float) -> Claim:
        is_constraint = column > 0
        return Claim(
            rule=rule_of(attrs.evolve(self._gate, worst_loss=None)) if is_constraint else self._rule,
            evidence=self._evidence[column],
            subdomain=name,
            margin=margin,
            fewest=fewest_cases(self._gate),
            ties_suffice=is_constraint and margin == 0,
        )

    def look(
        self, samples: Mapping[str, tuple[np.ndarray, Look]], results: Mapping[str, PairedResults] | None = None
    ) -> None:
        """Take a look at each of these subdomains, given all of its confirmation cases so far, and their `results`."""
        for name, found in (results or {}).items():
            self._note_results(name, found)
        loss_ranges = {name: self._objective.loss_range(found) for name, found in self._results.items()}
        for column, evidence in enumerate(self._evidence):
            columns = {name: sample[:, column] for name, (sample, _) in samples.items()}
            evidence.update(columns, {} if column else loss_ranges)
        for name, claims in self._claims.items():
            self._check_promise(name)
            for claim in dict.fromkeys([*claims, self._better[name]]):  # With no tolerance, the last is the first.
                if name in samples:
                    claim.judge(samples[name][1])
                else:  # Another subdomain may have shown a bad tail.
                    claim.revise()

    def look_once(
        self, improvements: Mapping[str, ArrayLike], results: Mapping[str, PairedResults] | None = None
    ) -> None:
        """Take the only look, at the objective's improvements."""
        samples = {name: np.asarray(values, dtype=float).reshape(-1, 1) for name, values in improvements.items()}
        self.look({name: (one, Look(cases=len(one), share=1.0, last=True)) for name, one in samples.items()}, results)

    def look_for_slices(self, find: SliceFinder) -> None:
        """After the last look, veto the subdomains in which a loss hides."""
        for name in self._claims:
            sample = self._evidence[0].sample[name]
            if name in self._failures or sample.size < fewest_cases(self._gate):
                continue
            mean = float(sample.mean())
            evident_loss = margin_of_error(sample, self._level) - mean  # A loss that the whole may have is not hidden.
            margin = max(self._gate.tolerance, _SLICE_SHARE_OF_GAIN * mean, evident_loss)
            if found := find(name, margin, self._gate.risk / len(self._claims)):
                self._slices[name] = found

    def fail(self, subdomain: str, detail: str) -> None:
        """The candidate failed on a case. That loses the subdomain, but the others' tests go on."""
        self._failures.setdefault(subdomain, detail)

    def withhold(self, subdomain: str) -> None:
        """Leave a subdomain undecided, whatever its cases say."""
        self._withheld.add(subdomain)

    def open_subdomains(self) -> list[str]:
        """Those where more cases could still change something.

        Each subdomain that ends without passing makes Hochberg's step stricter, which can reopen one that had won.
        """
        ended = sorted((self._p_value(name) for name in self._claims if self._ended(name)), reverse=True)
        failed = next((rank for rank, p in enumerate(ended) if p < self._level / (rank + 1)), len(ended))
        seeks_better = not failed and not self._is_better()

        def is_open(name: str) -> bool:
            unproven = self._p_value(name) >= self._level / (failed + 1) or self._is_vetoed(name)
            return unproven or (seeks_better and not self._better[name].ended)

        return [name for name in self._claims if not self._ended(name) and is_open(name)]

    def proven(self) -> set[str]:
        """The subdomains where the candidate can be used, all at one risk."""
        p_values = {name: self._p_value(name) for name in self._claims}
        found = self._rule.proven(p_values, self._level, independent=self._independent)
        return {name for name in found if not self._is_vetoed(name)}

    @property
    def passed(self) -> bool:
        earlier_stand = all(one.proven for one in self._earlier.values())
        return all(map(self._passes, self._claims)) and earlier_stand and self._is_better()

    @property
    def hopeless(self) -> bool:
        """Whether no further look could get it accepted."""
        if any(self._ended(name) and not self._passes(name) for name in self._claims):
            return True
        return not self._is_better() and all(claim.ended for claim in self._better.values())

    def verdict(self, hypothesis: Any = None) -> Verdict:
        proven, passed = self.proven(), self.passed
        power = _RETEST_POWER ** (1 / max(len(self._claims) - len(proven), 1))
        found = {name: self._summary(name, name in proven, None if passed else power) for name in self._claims}
        for name, one in self._earlier.items():
            found[name] = one if one.proven or not one.passed else attrs.evolve(one, status="undecided")
        return Verdict(
            hypothesis=hypothesis,
            accepted=passed,
            reason=wording.reason(
                found, self._objective.measure, self._gate.tolerance, self._failures, accepted=passed
            ),
            subdomains=found,
            supported_tolerance=None if passed else self._supported_tolerance(),
        )

    def _note_results(self, name: str, results: PairedResults) -> None:
        self._results[name] = results
        self._raised_totals.discard(name)
        self._lost_totals.discard(name)
        if _raises_total(results.totals, self._gate, self._objective):
            self._raised_totals.add(name)
            enough = results.new.size >= fewest_cases(self._gate)
            if enough and self._objective.total_pwin(results) < self._rule.level(EARLY_LOSS):
                self._lost_totals.add(name)

    def _check_promise(self, name: str) -> None:
        promised, worst = self._gate.worst_loss, self._evidence[0].worst(name)
        if promised and worst < -promised * (1 + _ROUNDING):
            self.fail(name, f"its improvement there was {worst:.4g}, which worst_loss={promised:g} rules out")

    def _p_value(self, name: str) -> float:
        """All of a subdomain's claims must be met, so its p-value is their largest."""
        barred = name in self._failures or name in self._withheld
        return 1.0 if barred else max(claim.p_value for claim in self._claims[name])

    def _is_vetoed(self, name: str) -> bool:
        return name in self._raised_totals or name in self._slices

    def _passes(self, name: str) -> bool:
        return self._p_value(name) < self._level and not self._is_vetoed(name)

    def _is_lost(self, name: str) -> bool:
        refuted = any(claim.refuted for claim in self._claims[name])
        return refuted or name in self._failures or name in self._lost_totals or name in self._slices

    def _ended(self, name: str) -> bool:
        """A lost total ends a subdomain only once its mean is settled, so that a tolerance can be offered."""
        if name in self._failures or name in self._withheld or name in self._slices:
            return True
        only_total_lost = name in self._lost_totals and self._p_value(name) < self._level_somewhere
        return only_total_lost or any(claim.ended for claim in self._claims[name])

    def _won(self, name: str) -> bool:
        return self._better[name].p_value < (self._level_somewhere if self._gate.tolerance else self._level)

    def _is_better(self) -> bool:
        return self._known_better or any(map(self._won, self._claims))

    def _status(self, name: str) -> Status:
        if self._is_lost(name):
            return "lost"
        if not self._passes(name):
            return "undecided"
        return "won" if self._won(name) else "no worse"

    def _summary(self, name: str, proven: bool, power: float | None) -> SubdomainVerdict:
        """`power` is that wanted of a retest here, if there is to be one."""
        sample, status = self._evidence[0].sample[name], self._status(name)
        mean, *constraints = (float(one.sample[name].mean()) if sample.size else 0.0 for one in self._evidence)
        half = margin_of_error(sample, 0.025) if sample.size > 1 else 0.0
        blocked_by, unmet = self._obstacle(name)
        can_retest = status != "lost" and blocked_by != TOTAL
        loss_limit, loss_share = self._exception(name, status) if self._rule.sequential else (None, None)
        return SubdomainVerdict(
            n=sample.size,
            mean=mean,
            pwin=pwin(sample) if sample.size else 0.5,
            status=status,
            interval=(mean - half, mean + half),
            constraints=dict(zip(self._constraints, constraints, strict=True)),
            blocked_by=blocked_by,
            cases_needed=cases_to_decide(unmet, self._level) if unmet and status == "undecided" else None,
            improvements=sample.tolist(),
            proven=proven,
            retest_cases=self._retest_cases(name, status, power) if power and can_retest else None,
            totals=self._results[name].totals if name in self._results else None,
            loss_limit=loss_limit,
            loss_share=loss_share,
            slice=self._slices.get(name),
        )

    def _obstacle(self, name: str) -> tuple[str | None, Claim | None]:
        """What keeps a subdomain from passing, if not its mean; and the unmet claim that is furthest from passing."""
        claims = zip([None, *self._constraints], self._claims[name], strict=True)
        unmet = [(measure, claim) for measure, claim in claims if claim.p_value >= self._level]
        measure, claim = max(unmet, key=lambda pair: (pair[1].refuted, pair[1].ended), default=(None, None))
        if name in self._failures or (claim and claim.refuted):
            return measure, claim
        if name in self._slices:
            return SLICE, None
        if (name in self._raised_totals and not claim) or (name in self._lost_totals and self._mean(name) > 0):
            return TOTAL, None
        return measure, claim

    def _mean(self, name: str) -> float:
        sample = self._evidence[0].sample[name]
        return float(sample.mean()) if sample.size else 0.0

    def _exception(self, name: str, status: Status) -> tuple[float, float]:
        """The losses that a proof here does not cover: beyond what size, and under what share of the cases.

        Gaffke's p-value only grows as its lower limit falls, so a proof holds for whatever guard the cases led to. The
        guard is as bad as every case seen, which bounds the share of worse ones.
        """
        if self._gate.worst_loss:
            return self._gate.worst_loss, 0.0
        claim = self._better[name] if status == "won" else self._claims[name][0]
        sample, level = claim.evidence.sample[name], self._level_somewhere * claim.share
        bearable = bearable_loss(sample + claim.margin, level)
        limit = max(bearable + claim.margin, -claim.evidence.guards[name])
        greatest = self._objective.greatest_loss(self._results[name]) if name in self._results else np.inf
        return (greatest, 0.0) if limit >= greatest else (limit, unseen_share(sample.size, level))

    def _retest_cases(self, name: str, status: Status, power: float) -> int | None:
        counts = [cases_to_retest(claim, self._gate, self._rule.level(1), power) for claim in self._claims[name]]
        if status == "no worse" and not self._is_better():
            counts.append(cases_to_retest(self._better[name], self._gate, self._rule.level(len(self._claims)), power))
        return max(filter(None, counts)) if all(counts) else None

    def _supported_tolerance(self) -> float | None:
        """The least tolerance that the objective's cases would pass, if nothing else stands in the way."""
        objectives = [claims[0] for claims in self._claims.values()]
        constraints = [claim for claims in self._claims.values() for claim in claims[1:]]
        if (
            self._failures
            or self._withheld
            or not all(one.proven for one in self._earlier.values())
            or not (self._known_better or any(one.p_value < self._level_somewhere for one in self._better.values()))
            or any(self._evidence[0].sample[name].size < fewest_cases(self._gate) for name in self._claims)
            or any(claim.p_value >= self._level for claim in constraints)
        ):
            return None
        losses = [claim.least_margin(self._level) for claim in objectives if claim.p_value >= self._level]
        losses += [self._objective.total_loss(self._results[name].totals) for name in self._raised_totals]
        losses += [-found.mean for found in self._slices.values()]
        return round_up(max(1e-6, 1.001 * max(losses, default=0.0), self._gate.tolerance))

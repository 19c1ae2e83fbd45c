"""One candidate's way through the gate: improvements go in, look by look, and a verdict comes out."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from learnkit.evaluation.claim import Claim, Evidence
from learnkit.evaluation.gate import Gate, Look, fewest_cases
from learnkit.evaluation.statistics import cases_to_decide, margin_of_error, pwin, round_up
from learnkit.evaluation.verdict import Status, SubdomainVerdict, Verdict

_SMALL_SAMPLE = 30


def judge(gate: Gate, improvements: Mapping[str, ArrayLike], *, rivals: int = 1, hypothesis: Any = None) -> Verdict:
    """Judge results that already exist, by subdomain, in one look. The risk is divided among `rivals` candidates."""
    trial = Trial(gate, improvements, rivals=rivals)
    samples = {name: np.asarray(values, dtype=float).reshape(-1, 1) for name, values in improvements.items()}
    trial.look({name: (sample, Look(cases=len(sample), share=1.0, last=True)) for name, sample in samples.items()})
    return trial.verdict(hypothesis)


class Trial:
    """The claims that a candidate must make good in every subdomain.

    Arrays have a row a case, and a column for the objective and then for each constraint in `margins`. `before` holds
    what was seen before confirmation, which feeds only the guard and the cap. The risk is divided among `rivals`, but
    not among subdomains: all must pass, so one weak subdomain is the worst case. Only "better somewhere", which any
    one subdomain can meet, divides it further.
    """

    def __init__(
        self,
        gate: Gate,
        subdomains: Iterable[str],
        *,
        rivals: int = 1,
        margins: Mapping[str, float] | None = None,
        before: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        names, margins, before = list(subdomains), margins or {}, before or {}
        self._gate = gate
        self._constraints = list(margins)
        self._failure: tuple[str, str] | None = None
        self._evidence = [
            Evidence(
                before={name: before[name][:, column] if name in before else np.empty(0) for name in names},
                sample={name: np.empty(0) for name in names},
            )
            for column in range(1 + len(margins))
        ]

        def claim(name: str, column: int, margin: float, risk: float) -> Claim:
            evidence, lenient = self._evidence[column], column > 0 and margin == 0
            return Claim(gate=gate, evidence=evidence, subdomain=name, margin=margin, risk=risk, ties_suffice=lenient)

        risk, limits = gate.risk / rivals, list(enumerate([gate.tolerance, *margins.values()]))
        self._claims = {name: [claim(name, column, margin, risk) for column, margin in limits] for name in names}
        self._better = {
            name: claim(name, 0, 0.0, risk / len(names)) if gate.tolerance else self._claims[name][0] for name in names
        }

    def look(self, samples: Mapping[str, tuple[np.ndarray, Look]]) -> None:
        """Take a look at each of these subdomains, given all of its confirmation cases so far."""
        for name, (sample, _) in samples.items():
            for column, evidence in enumerate(self._evidence):
                evidence.sample[name] = sample[:, column]
        for name, (_, look) in samples.items():
            for claim in self._claims[name]:
                claim.judge(look)
            self._better[name].judge(look)

    def fail(self, subdomain: str, detail: str) -> None:
        self._failure = (subdomain, detail)

    def open_subdomains(self) -> list[str]:
        """Those where more cases could still change something."""
        if self._failure:
            return []
        better = self._is_better()
        return [
            name
            for name, claims in self._claims.items()
            if all(claim.state in ("open", "met") for claim in claims)
            and (any(claim.state == "open" for claim in claims) or (not better and self._better[name].state == "open"))
        ]

    @property
    def passed(self) -> bool:
        return all(self._status(name) in ("won", "no worse") for name in self._claims) and self._is_better()

    @property
    def hopeless(self) -> bool:
        return (
            self._failure is not None
            or any(claim.state in ("refuted", "undecided") for claims in self._claims.values() for claim in claims)
            or all(claim.state in ("refuted", "undecided") for claim in self._better.values())
        )

    def verdict(self, hypothesis: Any = None) -> Verdict:
        found = {name: self._summary(name) for name in self._claims}
        small = [name for name, one in found.items() if one.passed and one.n < _SMALL_SAMPLE]
        warning = (
            f"Under {_SMALL_SAMPLE} cases decided {_listed(small)}, so the risk assumes roughly symmetric results."
        )
        return Verdict(
            hypothesis=hypothesis,
            accepted=self.passed,
            reason=self._reason(found),
            subdomains=found,
            supported_tolerance=None if self.passed else self._supported_tolerance(),
            warnings=[warning] if small and self._gate.delta is None else [],
        )

    def _is_better(self) -> bool:
        return any(claim.state == "met" for claim in self._better.values())

    def _status(self, name: str) -> Status:
        states = {claim.state for claim in self._claims[name]}
        if "refuted" in states or (self._failure and self._failure[0] == name):
            return "lost"
        if states != {"met"}:
            return "undecided"
        return "won" if self._better[name].state == "met" else "no worse"

    def _summary(self, name: str) -> SubdomainVerdict:
        sample, status = self._evidence[0].sample[name], self._status(name)
        means = [float(evidence.sample[name].mean()) if sample.size else 0.0 for evidence in self._evidence]
        half = margin_of_error(sample, 0.025) if sample.size > 1 else 0.0
        unmet = [
            pair for pair in zip([None, *self._constraints], self._claims[name], strict=True) if pair[1].state != "met"
        ]
        blocked_by, needed = None, None
        if unmet:
            blocked_by, claim = min(unmet, key=lambda pair: (pair[1].state != "refuted", pair[1].state == "open"))
            if status == "undecided" and not self._failure:
                lacking = fewest_cases(self._gate) - sample.size
                tied = not (claim.evidence.sample[name] + claim.margin).any()  # then no number of cases would
                needed = lacking if lacking > 0 else None if tied else cases_to_decide(claim.tested(), claim.level)
        return SubdomainVerdict(
            n=sample.size,
            mean=means[0],
            pwin=pwin(sample) if sample.size else 0.5,
            status=status,
            interval=(means[0] - half, means[0] + half),
            constraints=dict(zip(self._constraints, means[1:], strict=True)),
            blocked_by=blocked_by,
            cases_needed=needed,
            improvements=sample.tolist(),
        )

    def _supported_tolerance(self) -> float | None:
        """The least tolerance that the objective's cases would pass, if nothing else stands in the way."""
        claims = [claims[0] for claims in self._claims.values()]
        if (
            self._failure
            or not self._is_better()
            or any(sample.size < fewest_cases(self._gate) for sample in self._evidence[0].sample.values())
            or any(claim.state != "met" for claims in self._claims.values() for claim in claims[1:])
        ):
            return None
        shortfall = max(margin_of_error(claim.tested(), claim.level) - claim.tested().mean() for claim in claims)
        return round_up(max(shortfall * 1.001 + self._gate.tolerance, 1e-6))

    def _reason(self, found: Mapping[str, SubdomainVerdict]) -> str:
        if self._failure:
            return f"It failed on a case of {self._failure[0]}: {self._failure[1]}"
        if self.passed:
            if tied := [name for name, one in found.items() if one.status == "no worse"]:
                return f"It is no more than {self._gate.tolerance:g} worse in {_listed(tied)}, and won elsewhere."
            return "It won in every subdomain."
        clauses = []
        for status, words in (("lost", "lost in"), ("undecided", "is undecided in")):
            blocked = {name: one.blocked_by for name, one in found.items() if one.status == status}
            if names := [f"{name} (on {measure})" if measure else name for name, measure in blocked.items()]:
                clauses.append(f"{words} {_listed(names)}")
        if not clauses:
            return f"It is nowhere more than {self._gate.tolerance:g} worse, but was not shown to be better anywhere."
        return f"It {', and '.join(clauses)}."


def _listed(names: list[str], most: int = 6) -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))

"""What structural credit looks like: mappings from part to credit that also say how it was found."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import attrs

from learnkit.credit.attribution.display import credit_section
from learnkit.display import Cell, Displayed, Page, Paragraph, Table, Units, as_text
from learnkit.values import finite_or_none


@attrs.frozen(kw_only=True, eq=False)
class PartCredit(Mapping[Hashable, float]):
    """A mapping from part to credit.

    Attributes:
        errors: the standard error of each credit, infinite where the data cannot give one.
        method: the name of the method that gave them.
        exact: whether they were computed in full, and not estimated from a sample of subsets.
        evaluations: how many evaluations it took.
    """

    _credits: Mapping[Hashable, float]
    errors: Mapping[Hashable, float]
    method: str
    exact: bool
    evaluations: int

    def __getitem__(self, part: Hashable) -> float:
        return self._credits[part]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._credits)

    def __len__(self) -> int:
        return len(self._credits)

    def __str__(self) -> str:
        how = f"{self.method}, {'exact' if self.exact else 'estimated'}"
        rows = [
            [Cell(part, code=True), f"{self[part]:.4g}", f"± {self.errors[part]:.2g}" if self.errors[part] else ""]
            for part in self
        ]
        return as_text([Paragraph(f"Credit by {how}; evaluations: {self.evaluations:,}"), Table(["", "", ""], rows)])


@attrs.frozen(kw_only=True, eq=False)
class StructuralCredit(Displayed, Mapping[str, PartCredit]):
    """A mapping from subdomain to the credit of a hypothesis's parts, in units of improvement.

    Attributes:
        overall: the mean over the subdomains.
        gain: by subdomain, the improvement of the whole hypothesis.
        base: by subdomain, the improvement with no part kept, where the method measures that.
        basis: a sentence on what the figures rest on.
    """

    _subdomains: Mapping[str, PartCredit]
    overall: PartCredit
    gain: Mapping[str, float]
    base: Mapping[str, float] = attrs.field(factory=dict)
    basis: str
    _units: Units

    def __getitem__(self, subdomain: str) -> PartCredit:
        return self._subdomains[subdomain]

    def __iter__(self) -> Iterator[str]:
        return iter(self._subdomains)

    def __len__(self) -> int:
        return len(self._subdomains)

    def to_dict(self) -> dict[str, Any]:
        """JSON values; an unknown standard error is None."""
        parts = [
            {
                "part": str(part),
                "credit": credit,
                "error": finite_or_none(self.overall.errors[part]),
                "credits": {name: found[part] for name, found in self.items()},
                "errors": {name: finite_or_none(found.errors[part]) for name, found in self.items()},
            }
            for part, credit in self.overall.items()
        ]
        how = {"method": self.overall.method, "exact": self.overall.exact, "evaluations": self.overall.evaluations}
        how |= {"normalization": self._units.normalization, "maximize": self._units.maximize}
        return how | {"basis": self.basis, "parts": parts, "gain": dict(self.gain), "base": dict(self.base)}

    def to_page(self) -> Page:
        """The table of credit by part and subdomain."""
        headline = "What earned the gain."
        if any(credit > 0 for credit in self.overall.values()):
            best = max(self.overall, key=self.overall.__getitem__)
            headline += f" The most credit goes to {best}, with {self._units.signed(self.overall[best])}."
        return Page(kind="Structural credit", headline=headline, blocks=credit_section(self.to_dict()))

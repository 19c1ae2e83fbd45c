"""What structural credit looks like: a mapping from part to credit that also says how it was found."""

from collections.abc import Hashable, Iterator, Mapping, Sequence

import attrs


@attrs.frozen(kw_only=True, eq=False)
class PartCredit(Mapping[Hashable, float]):
    """A mapping from part to credit. `errors` are standard errors, infinite where the data cannot give one."""

    credits: Mapping[Hashable, float]
    errors: Mapping[Hashable, float]
    method: str
    exact: bool
    evaluations: int

    def __getitem__(self, part: Hashable) -> float:
        return self.credits[part]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.credits)

    def __len__(self) -> int:
        return len(self.credits)

    def __str__(self) -> str:
        rows = [
            [str(part), f"{credit:+.4g}", f"± {self.errors[part]:.2g}" if self.errors[part] else ""]
            for part, credit in self.items()
        ]
        how = "exact" if self.exact else "estimated"
        return "\n".join([f"Credit by {self.method}, {how}, from {self.evaluations:,} evaluations", *aligned(rows)])


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Indented lines of a table whose first column is text and whose others are numbers."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(["", row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in rows]

"""What a proposer is told. All of it comes from search cases."""

import re
import reprlib
from collections.abc import Mapping
from typing import Any

import attrs

from learnkit.problem.secrets import without_secrets

from . import replies

_MOST_SHOWN = 2000  # A failed text may be long nonsense, so only so many characters are shown.
_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 200


@attrs.frozen(kw_only=True)
class Parent:
    """A hypothesis to build on.

    Attributes:
        text: the hypothesis, as the space's `parse` reads it.
        improvements: its mean improvement over the incumbent in each subdomain, where more is better.
        worst_subdomain: where that is least.
        worst_case: the search case of that subdomain on which it gains least, or None if that is not known.
        is_incumbent: whether it is the hypothesis to beat.
    """

    text: str
    improvements: Mapping[str, float]
    worst_subdomain: str
    worst_case: Any = None
    is_incumbent: bool = False


@attrs.frozen(kw_only=True)
class Failure:
    """A proposal that could not be read or run, and the message that says why."""

    text: str
    message: str


@attrs.frozen(kw_only=True)
class Brief:
    """The argument of `propose`. `str(brief)` is a ready prompt.

    Attributes:
        number: how many proposals came before this one, in this run and the journal's earlier ones.
        task: what the hypotheses are for.
        syntax: how they are written, if the space says so.
        parents: the best hypothesis, then the best in each subdomain, then others for variety.
        failures: the latest proposals that failed, the last one last.
    """

    number: int
    task: str
    syntax: str
    parents: tuple[Parent, ...]
    failures: tuple[Failure, ...]

    def __str__(self) -> str:
        blocks = [self.task or "We are improving a heuristic.", self.syntax and f"How it is written: {self.syntax}"]
        if self.parents:
            blocks.append(
                "These versions have been tested. Each figure is the mean improvement over the version in use on one "
                "kind of case: more is better, and below zero is worse."
            )
        blocks += [f"Version {n}. {_record(each)}\n{self._fenced(each.text)}" for n, each in enumerate(self.parents, 1)]
        for each in self.failures:
            blocks.append(f"This attempt failed: {each.message}\n{self._fenced(each.text[:_MOST_SHOWN])}")
        blocks.append(
            "Write one new version that is better on every kind of case. It will be judged on other cases, so do not "
            f"fit it to these. Reply with the whole new version in one block between lines of {self._fence}."
        )
        return without_secrets("\n\n".join(filter(None, blocks)))

    def extract(self, reply: str) -> str:
        """The answer in a reply: its longest fenced block that the prompt did not show, or else the whole reply."""
        return self.candidates(reply)[0]

    def candidates(self, reply: str) -> list[str]:
        """The texts in a reply that may be its answer, the likeliest first."""
        if not any(each.text.lstrip().startswith("<") for each in self.parents):  # Their own tags are no reasoning.
            reply = replies.without_tagged_reasoning(reply)
        shown = [parent.text for parent in self.parents] + [failure.text for failure in self.failures]
        return replies.candidates(reply, self._fence, shown)

    @property
    def _fence(self) -> str:
        """Longer than any in the parents, whose own fences are part of their text."""
        return "`" * max([3, *(len(run) + 1 for each in self.parents for run in re.findall("`+", each.text))])

    def _fenced(self, text: str) -> str:
        return f"{self._fence}\n{text.rstrip()}\n{self._fence}"


def _record(parent: Parent) -> str:
    if parent.is_incumbent:
        return "This is the version in use."
    figures = ", ".join(f"{name} {gain:+.3g}" for name, gain in parent.improvements.items())
    case = "" if parent.worst_case is None else f", on the case {_SHORT.repr(parent.worst_case):.400}"
    return f"Improvements: {figures}. It does worst in {parent.worst_subdomain}{case}."

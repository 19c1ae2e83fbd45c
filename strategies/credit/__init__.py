"""Learning a decision rule by credit assignment: from what each decision earned, to edits of the rule's terms."""

import copy
from collections.abc import Iterator
from typing import Any

import attrs

import learnkit as lk
from learnkit import credit
from learnkit.spaces import Decisions

from .search import Search

__all__ = ["Credit"]


@attrs.frozen
class Credit:
    """Learns a rule of the space `Decisions` from the decisions and the feedback inside each run.

    A temporal method credits single decisions, which are drawn at random, with the feedback that followed them. The
    results of perturbed rules show how far that credit can be trusted, and stand in for it where it cannot be.
    `result.notes["decisions"]` says what was found.

    Attributes:
        method: the temporal method: one of `learnkit.credit`'s by name, such as "td-lambda:lam=0.9", or an object or
            class with `update` and `effects`. The default is generalized advantage estimation with a least-squares
            critic, "gae:least_squares=true,lam=0.8,rate=0.03".
    """

    method: Any = attrs.field(default=None)

    @method.validator
    def _check_method(self, *_: Any) -> None:
        self._fresh_method()

    def search(self, lab: lk.Lab) -> Iterator[list[Any]]:
        """Yield the rule after each round."""
        if not isinstance(lab.space, Decisions):
            raise lk.LearnkitError(
                f"The strategy 'credit' learns rules of the space Decisions, not of {type(lab.space).__name__}. "
                "Choose another strategy, such as 'population'."
            )
        return Search(lab, self._fresh_method()).run()

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "credit", "method": self.method}

    def _fresh_method(self) -> Any:
        given = self.method
        if given is None:
            return credit.GAE(least_squares=True, lam=0.8, rate=0.03)
        if isinstance(given, str):
            return credit.method(given)
        method = given() if callable(given) and (isinstance(given, type) or not hasattr(given, "update")) else given
        if not (hasattr(method, "update") and hasattr(method, "effects")):
            raise lk.LearnkitError(
                f"{given!r:.80} is not a temporal method. Give a name, or an object with update and effects."
            )
        return copy.deepcopy(method)

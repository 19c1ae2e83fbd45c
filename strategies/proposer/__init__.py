"""Search by proposals: a language model, or any other function, writes the hypotheses, and the lab tests them."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, Self

import attrs

import learnkit as lk
from learnkit.checks import check_count, check_number, field_check

from .asking import ProposerUnavailable
from .brief import Brief
from .chat import ChatModel
from .search import Search

__all__ = ["Brief", "ChatModel", "Proposer", "ProposerUnavailable"]


@attrs.frozen(kw_only=True)
class Proposer:
    """Tests the texts that a function proposes, and shows it the best so far. It needs a space with `parse`.

    Args:
        propose: takes a `Brief`, whose `str` is a ready prompt, and returns one text or several. It runs in a thread,
            and may be `async`. If it raises, hangs, repeats itself or returns nonsense, only that proposal is lost.
        model: in place of `propose`, the name of a chat model, for `ChatModel(model, base_url)`.
        base_url: the address of that model's OpenAI-compatible endpoint.
        proposals: the most calls of `propose`, over all the runs of a journal. A resumed run makes none again.
        concurrency: how many calls are made at once.
        timeout: the seconds after which a call is given up.
        task: what the texts are for, in words for the prompt; by default the docstring of `evaluate`.
    """

    # To a journal, these may change without making it another search.
    _propose: Callable[[Brief], Any] | None = None
    _model: str | None = None
    _base_url: str | None = attrs.field(default=None, repr=False)
    _timeout: float = 300.0
    _task: str | None = None

    proposals: int = attrs.field(default=100, validator=field_check(check_count, least=0))
    concurrency: int = attrs.field(default=1, validator=field_check(check_count, most=256))

    def __attrs_post_init__(self) -> None:
        check_number("timeout", self._timeout, above=0, most=1e6)
        if (self._propose is None) == (self._model is None):
            raise lk.LearnkitError("The strategy 'proposer' needs either propose=FUNCTION or model=NAME (--model).")
        if self._base_url is not None and self._model is None:
            raise lk.LearnkitError("base_url is the address of a model. Name the model, or leave it out.")
        if not callable(self._function):
            raise lk.LearnkitError(f"propose must be a function that takes a brief; got {self._propose!r:.80}.")

    def __deepcopy__(self, _: Any) -> Self:
        """Each search gets a copy of its strategy, but `propose` may hold a client or a lock, which is to be shared."""
        return self

    @functools.cached_property
    def _function(self) -> Any:
        return self._propose if self._model is None else ChatModel(self._model, self._base_url, timeout=self._timeout)

    def search(self, lab: lk.Lab) -> Iterator[list[Any]]:
        """Test proposals in the `lab`, and yield the best hypothesis so far after each batch. `learn` calls this."""
        if not hasattr(lab.space, "parse"):
            raise lk.LearnkitError(
                f"The strategy 'proposer' needs the rule space to have parse(text), which {type(lab.space).__name__} "
                "lacks. Add it, or use the space Text."
            )
        return Search(lab, self._function, self._task, self._timeout).run(self.proposals, self.concurrency)

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "proposer", "proposals": self.proposals, "concurrency": self.concurrency}

"""Calling the proposer, several calls at once, so that none can stop the run and none is paid for twice."""

import concurrent.futures
import contextvars
import inspect
import itertools
import queue
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import learnkit as lk
from learnkit.problem import event_loop
from learnkit.problem.secrets import without_secrets

from .brief import Brief
from .texts import Texts

Reply = dict[str, Any]
"""What a call came to, as the journal holds it: `{"texts": [...]}`, or `{"error": message}`."""

_MOST_TEXTS = 100  # Further texts in one reply are ignored.
_LONGEST = 1_000_000  # A text may have so many characters, so that a runaway reply cannot fill the journal.
LONGEST_MESSAGE = 500

# So many failed requests in a row end the search. A server that has answered before gets more chances.
_FAILURES_AT_FIRST = 3
_FAILURES_LATER = 10


class ProposerUnavailable(lk.LearnkitError):
    """Raised by `propose` when no call can succeed, as with a wrong key. It ends the search, and costs no proposal."""


class RequestFailed(lk.LearnkitError):
    """The server gave an error in place of a reply. The cause may be this one prompt, or may strike every request."""


class GivenUp(BaseException):
    """Ends a call that nobody waits for. It is no `Exception`, so a client does not take it as a reason to retry."""


_given_up: contextvars.ContextVar[concurrent.futures.Future[None]] = contextvars.ContextVar("given up")
"""In the thread of a call, a future that is done once the search has stopped waiting for it."""


def stop_if_given_up() -> None:
    """Call this within `propose`, before each request."""
    given_up = _given_up.get(None)
    if given_up is not None and given_up.done():
        raise GivenUp


class Asker:
    """Keeps each reply in the journal under the number of its proposal, which is fixed before the call is made.

    A resumed search asks for the same numbers again, and so gets the same replies in the same order. A failed request
    is journalled only when another is answered after it. So a server that fails every request costs no proposal.

    Attributes:
        earlier: the replies to the journal's earlier searches.
        failed: the failed requests since the last answer, which are not journalled yet.
        halt: the reason why no more calls can be made, once there is one.
    """

    def __init__(self, lab: lk.Lab, propose: Callable[[Brief], Any], timeout: float, texts: Texts) -> None:
        self._lab, self._propose, self._timeout, self._texts = lab, propose, timeout, texts
        self._memo = lab.memo("proposals")
        self.failed: dict[str, Reply] = {}
        self._answered = False
        keys = sorted(tuple(map(int, key.split())) for key in self._memo)
        self.earlier: list[Reply] = [self._memo[f"{stage} {number}"] for stage, number in keys if stage != lab.stage]
        self.halt: lk.LearnkitError | None = None

    def ask(self, briefs: Sequence[Brief], *, last: bool) -> list[Reply]:
        """The replies, in the order of the briefs. After a `halt`, some are missing. `last` marks the last batch."""
        waiting = {brief.number: brief for brief in briefs if self._key(brief) not in self._memo}
        arrivals: queue.SimpleQueue[tuple[Brief, Any]] = queue.SimpleQueue()
        given_up: concurrent.futures.Future[None] = concurrent.futures.Future()
        for brief in waiting.values():
            # A pool would wait at exit for a call that hangs, which a daemon thread does not.
            threading.Thread(target=self._call, args=(brief, given_up, arrivals), daemon=True, name="proposer").start()
        try:
            self._collect(waiting, arrivals)
        finally:
            while not arrivals.empty():  # Ctrl-C must not lose the replies that are in.
                brief, outcome = arrivals.get()
                if brief.number in waiting and isinstance(outcome, list):
                    self._keep(brief, outcome)
            given_up.set_result(None)
        keys = [self._key(brief) for brief in briefs]
        replies = [self.failed.get(key) or self._memo[key] for key in keys if key in self.failed or key in self._memo]
        self._weigh_failures(replies, last)
        return replies

    def _collect(self, waiting: dict[int, Brief], arrivals: queue.SimpleQueue[tuple[Brief, Any]]) -> None:
        patience = min(self._timeout, self._lab.seconds_left)
        end = time.monotonic() + patience
        while waiting:
            try:
                brief, outcome = arrivals.get(timeout=max(end - time.monotonic(), 0))
            except queue.Empty:
                break
            del waiting[brief.number]
            self._keep(brief, outcome)
        if waiting and patience < self._timeout:
            self.halt = lk.LearnkitError("The search's time ran out while it waited for a proposal.")
            return
        for number in list(waiting):
            self._memo[self._key(waiting.pop(number))] = {"error": f"No reply came within {self._timeout:g} seconds."}

    def _keep(self, brief: Brief, outcome: list[list[str]] | BaseException) -> None:
        """`outcome` is an error, or the candidates for the answer of each text that was returned."""
        if isinstance(outcome, KeyboardInterrupt):
            raise outcome
        if isinstance(outcome, ProposerUnavailable):
            self.halt = ProposerUnavailable(without_secrets(str(outcome)))
        elif isinstance(outcome, RequestFailed):
            self.failed[self._key(brief)] = _error_reply(outcome)
        elif isinstance(outcome, BaseException):
            self._memo[self._key(brief)] = _error_reply(outcome)
        else:
            self._memo[self._key(brief)] = {"texts": [self._texts.first_usable(found) for found in outcome]}

    def _weigh_failures(self, replies: Sequence[Reply], last: bool) -> None:
        """Journal the failed requests if the server has answered another, and halt if it seems to answer none."""
        answered_now = any("texts" in reply for reply in replies)
        self._answered |= answered_now
        if answered_now or (last and self._answered):
            self._memo.update(self.failed)
            self.failed = {}
        limit = _FAILURES_LATER if self._answered else _FAILURES_AT_FIRST
        if self.failed and not self.halt and (last or len(self.failed) >= limit):
            *_, latest = self.failed.values()
            self.halt = ProposerUnavailable(f"The server fails every request. {latest['error']}")

    def _call(
        self, brief: Brief, given_up: concurrent.futures.Future[None], arrivals: queue.SimpleQueue[tuple[Brief, Any]]
    ) -> None:
        _given_up.set(given_up)
        try:
            returned = self._propose(brief)
            if inspect.isawaitable(returned):
                running = event_loop.start(returned)
                given_up.add_done_callback(lambda _: running.cancel())
                returned = running.result()
            arrivals.put((brief, [brief.candidates(without_secrets(text)) for text in _texts(returned)]))
        except BaseException as error:  # It may even be SystemExit, from a library that gives up.
            arrivals.put((brief, error))

    def _key(self, brief: Brief) -> str:
        return f"{self._lab.stage} {brief.number}"


def _error_reply(error: BaseException) -> Reply:
    cause = str(error) if isinstance(error, lk.LearnkitError) else f"{type(error).__name__}: {error}"
    return {"error": without_secrets(cause)[:LONGEST_MESSAGE]}


def _texts(returned: Any) -> list[str]:
    several = isinstance(returned, Iterable) and not isinstance(returned, str | bytes | Mapping)
    texts = list(itertools.islice(returned, _MOST_TEXTS)) if several else [returned]
    if not texts or not all(isinstance(text, str) for text in texts):
        shown = without_secrets(repr(returned))[:80]
        raise lk.LearnkitError(f"propose must return a text or a list of texts; it returned {shown}.")
    if max(map(len, texts)) > _LONGEST:
        raise lk.LearnkitError(f"propose returned a text of over {_LONGEST:,} characters.")
    return sorted(texts) if isinstance(returned, set | frozenset) else texts

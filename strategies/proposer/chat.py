"""A ready proposer: a chat model behind any OpenAI-compatible endpoint."""

import ipaddress
import os
import re
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import learnkit as lk
from learnkit.checks import check_count, check_number
from learnkit.errors import import_extra
from learnkit.problem.secrets import without_secrets

from .asking import ProposerUnavailable, RequestFailed, stop_if_given_up
from .brief import Brief
from .replies import without_reasoning

_KEY = "OPENAI_API_KEY"
_WITHHELD = (
    f"{_KEY} was not sent, because http:// would show it to the network. Use https://, or a tunnel to localhost."
)

# Servers differ in their words for these reasons to finish.
_CUT_OFF = re.compile("length|max_", re.IGNORECASE)
_REFUSED = re.compile("filter|safety|refusal|recitation", re.IGNORECASE)
_BROKEN = re.compile("error|abort|cancel|time|insufficient", re.IGNORECASE)


class ChatModel:
    """A `propose` function that sends the brief to a chat model, through the `openai` package (the extra "openai").

    The key is read from the environment variable OPENAI_API_KEY, and is taken out of every message and reply. It is
    not sent to an http:// address, unless that is on this machine.

    Args:
        model: the model's name at the endpoint.
        base_url: the endpoint, such as "http://localhost:8080/v1". By default OPENAI_BASE_URL, or else OpenAI's own.
        timeout: the seconds to wait for one request.
        retries: how often the package repeats a request after a rate limit, a server's error or a lost connection. It
            waits longer each time, or as long as the server asks.
        **options: further fields of each request, such as `temperature` or `max_completion_tokens`.
    """

    def __init__(
        self, model: str, base_url: str | None = None, *, timeout: float = 300.0, retries: int = 4, **options: Any
    ) -> None:
        check_number("timeout", timeout, above=0)
        check_count("retries", retries, least=0)
        if not isinstance(model, str) or not model.strip():
            raise lk.LearnkitError(f"model is the name of a chat model; got {model!r:.80}.")
        base_url = base_url if base_url is not None else os.environ.get("OPENAI_BASE_URL") or None
        if base_url is not None and not re.match(r"https?://[^/\s]", str(base_url)):
            raise lk.LearnkitError("The base URL must begin with http:// or https://, as in http://localhost:8080/v1.")
        key = os.environ.get(_KEY, "").strip()
        if not key and not base_url:
            raise lk.LearnkitError(f"Set {_KEY} to your key, or give the base URL of a server that needs none.")
        if not (key.isascii() and key.isprintable()):
            raise lk.LearnkitError(f"{_KEY} has a character that no key has. Copy the key again.")
        self.model, self._options = model, options
        in_the_clear = str(base_url).startswith("http://")
        local = in_the_clear and _is_this_machine(str(base_url))
        self._key_is_withheld = bool(key) and in_the_clear and not local
        self._openai = import_extra("openai", "openai", "A chat model")
        self._client = self._openai.OpenAI(
            api_key=key if key and not self._key_is_withheld else "none",  # The package insists on one.
            base_url=base_url,
            timeout=timeout,
            max_retries=retries,
            http_client=self._openai.DefaultHttpxClient(
                trust_env=not local,  # A proxy from the environment would take the key off this machine.
                event_hooks={"request": [lambda request: stop_if_given_up()]},
            ),
        )

    def __repr__(self) -> str:
        return f"ChatModel({self.model!r})"

    def __call__(self, brief: Brief) -> list[str]:
        """The model's reply; or its replies, with the option `n`. One that is empty or cut off is an error."""
        completion = self._completion(str(brief))
        if not getattr(completion, "choices", None):
            said = getattr(completion, "error", None) or "Check that the base URL is that of its API."
            raise RequestFailed(f"The server's answer holds no reply. {without_secrets(str(said))}")
        texts, faults = [], []
        for choice in completion.choices:
            try:
                texts.append(_answer(choice))
            except lk.LearnkitError as fault:
                faults.append(fault)
        if not texts:
            raise faults[-1]
        return texts

    def _completion(self, prompt: str) -> Any:
        messages = [{"role": "user", "content": prompt.encode(errors="replace").decode()}]
        try:
            return self._client.chat.completions.create(model=self.model, messages=messages, **self._options)
        except Exception as error:
            fault = self._fault(error)
        raise fault  # Raised outside the handler, it does not carry the original error, which may quote the key.

    def _fault(self, error: Exception) -> lk.LearnkitError:
        said = without_secrets(str(error))[:300]
        if advice := self._advice(error):
            return ProposerUnavailable(f"The server refuses {self.model!r}: {said!r}. {advice}")
        if isinstance(error, self._openai.APIConnectionError) and type(error.__cause__).__name__ == "ConnectError":
            url = self._client.base_url
            return ProposerUnavailable(f"No server answers at {url.netloc.decode()}. Start it, or check the base URL.")
        if isinstance(error, self._openai.APITimeoutError):  # The server has worked on it, and may charge for it.
            return lk.LearnkitError(f"{type(error).__name__}: {said}")
        return RequestFailed(f"{type(error).__name__}: {said}")

    def _advice(self, error: Exception) -> str | None:
        """What to do about an error that every request would get. None for any other."""
        status = getattr(error, "status_code", None)
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return _WITHHELD if self._key_is_withheld else f"Check {_KEY}."
        if status == HTTPStatus.PAYMENT_REQUIRED or getattr(error, "code", None) == "insufficient_quota":
            return "Check the account's credit and quota."
        if status == HTTPStatus.NOT_FOUND:
            return "Check the model's name, and the base URL with its /v1."
        return None


def _is_this_machine(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
        if host == "localhost":
            return True
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified


def _answer(choice: Any) -> str:
    """The text of one of the model's replies, without its reasoning."""
    reason = str(choice.finish_reason)
    if _CUT_OFF.search(reason):
        raise lk.LearnkitError("The reply was cut off at the limit on tokens.")
    if _REFUSED.search(reason) or getattr(choice.message, "refusal", None):
        raise lk.LearnkitError("The model, or its content filter, refused to reply.")
    if _BROKEN.search(reason):
        raise lk.LearnkitError(f"The reply was cut off by the server, for the reason {reason!r:.40}.")
    text = without_reasoning(_text(getattr(choice.message, "content", None)))
    if not text.strip():
        raise lk.LearnkitError("The reply is empty.")
    return without_secrets(text)


def _text(content: Any) -> str:
    """Some servers send a list of chunks, in which those of other types hold reasoning or images."""
    if isinstance(content, list):
        return "".join(map(_text, content))
    if isinstance(content, dict) and content.get("type", "text") in ("text", "output_text"):
        return _text(content.get("text"))
    return content if isinstance(content, str) else ""

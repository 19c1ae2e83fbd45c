"""The space whose hypotheses are plain texts, such as a function's source code or a prompt."""

from typing import Any

import attrs

from learnkit.checks import check_count, field_check
from learnkit.errors import LearnkitError


@attrs.frozen(kw_only=True)
class Text:
    """Any text of up to `max_length` characters. A hypothesis is a `str`, and `evaluate` gives it its meaning.

    The space cannot make hypotheses itself, so it is searched by the strategy "proposer".
    """

    max_length: int = attrs.field(default=100_000, validator=field_check(check_count))

    def contains(self, hypothesis: Any) -> bool:
        """Return whether the `hypothesis` is a text within the limit."""
        return isinstance(hypothesis, str) and len(hypothesis) <= self.max_length

    def parse(self, text: str) -> str:
        """The text as it is, if it is within the limit."""
        if len(self.encode(text)) > self.max_length:
            raise LearnkitError(f"The text has {len(text):,} characters; max_length is {self.max_length:,}.")
        return self.encode(text)

    def encode(self, hypothesis: str) -> str:
        """Return the `hypothesis` itself, which is what journals and saved files hold."""
        if not isinstance(hypothesis, str):
            raise LearnkitError(f"A hypothesis of Text is a str; got {hypothesis!r:.80}.")
        return hypothesis

    def decode(self, data: Any) -> str:
        """Return the text that `encode` turned into `data`."""
        return self.parse(data)

    def describe(self, hypothesis: str) -> str:
        """Return the `hypothesis`, with any control characters but tabs and line breaks made visible."""
        return "".join(c if c.isprintable() or c in "\t\n" else repr(c)[1:-1] for c in hypothesis.replace("\r\n", "\n"))

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "text", "max_length": self.max_length}

"""The cursor that the readers of formulas, rules and theories move along their text."""

from collections.abc import Iterable
from typing import NamedTuple


class Token(NamedTuple):
    kind: str
    text: str
    start: int

    def __str__(self) -> str:
        """As a message names it."""
        return "the end" if self.kind == "end" else repr(self.text[:40])


class Cursor:
    """`token` is the next one to be read. After the last comes one of the kind "end", at the position `end`."""

    def __init__(self, tokens: Iterable[Token], end: int) -> None:
        self.tokens = [*tokens, Token("end", "", end)]
        self.token = self.tokens[0]
        self._position = 0

    @property
    def at_end(self) -> bool:
        return self.token.kind == "end"

    def peek(self) -> Token:
        """The token after the next."""
        return self.token if self.at_end else self.tokens[self._position + 1]

    def advance(self) -> Token:
        """Move past the next token, and return it."""
        passed = self.token
        if passed.kind != "end":
            self._position += 1
            self.token = self.tokens[self._position]
        return passed

    def take(self, *texts: str) -> str | None:
        """Move past the next token if it is one of these, and say which."""
        return self.advance().text if self.token.text in texts else None

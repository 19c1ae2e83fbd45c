"""Hypotheses as the texts that a proposer reads and writes."""

from typing import Any

from learnkit.spaces import describe, encode

from .brief import Failure


class Texts:
    """Translates between a space's hypotheses and texts, and remembers which have been seen."""

    def __init__(self, space: Any) -> None:
        self._space = space
        self._seen: set[str] = set()

    def read(self, text: str) -> Any:
        """The hypothesis that a text stands for, or a `Failure`."""
        if not text.strip():
            return Failure(text=text, message="It is empty.")
        try:
            hypothesis = self._space.parse(text)
        except Exception as error:  # A user's own `parse` may raise anything.
            return Failure(text=text, message=str(error) or type(error).__name__)
        if not self.belongs(hypothesis):
            return Failure(text=text, message="It is too large for the space, or has a number out of range.")
        return hypothesis

    def first_usable(self, texts: list[str]) -> str:
        """The first text that stands for a hypothesis not seen before; if there is none, the first."""
        if len(texts) == 1:
            return texts[0]
        for text in texts:
            hypothesis = self.read(text)
            if not isinstance(hypothesis, Failure) and self.write(hypothesis).strip() not in self._seen:
                return text
        return texts[0]

    def write(self, hypothesis: Any) -> str:
        """The text from which `read` would make the hypothesis."""
        if hasattr(self._space, "unparse"):
            return str(self._space.unparse(hypothesis))
        stored = encode(self._space, hypothesis) if hasattr(self._space, "encode") else hypothesis
        return stored if isinstance(stored, str) else describe(self._space, hypothesis)

    def belongs(self, hypothesis: Any) -> bool:
        """Whether it is of the space, as a hand-written incumbent may not be."""
        return bool(self._space.contains(hypothesis)) if hasattr(self._space, "contains") else True

    def is_new(self, hypothesis: Any) -> bool:
        """Whether it is of the space and is seen here for the first time."""
        if not self.belongs(hypothesis):
            return False
        count = len(self._seen)
        self._seen.add(self.write(hypothesis).strip())
        return len(self._seen) > count

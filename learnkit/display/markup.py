"""Building HTML in which every string is text unless it was made here."""

import html
import re
from collections.abc import Iterable
from typing import TypeAlias

# These are shown as escapes: control characters and bidirectional marks can hide text, and no file holds a surrogate.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LONGEST = 20_000


class Html(str):
    """Markup, which is not escaped again."""


Content: TypeAlias = str | Iterable["Content"] | None


def tag(name: str, /, *children: Content, **attributes: object) -> Html:
    """An element. `name` is written as in CSS, `p.small.muted`; an attribute that is None is left out."""
    element, *classes = filter(None, name.split("."))
    given = {"class": " ".join(classes) or None} | attributes
    pairs = (f' {key.replace("_", "-")}="{_escape(str(value))}"' for key, value in given.items() if value is not None)
    return Html(f"<{element}{''.join(pairs)}>{join(children)}</{element}>")


def join(content: Content) -> Html:
    """Return any nesting of content as one piece of markup, in which plain strings are escaped."""
    if isinstance(content, Html):
        return content
    return Html(_escape(content) if isinstance(content, str) else "".join(map(join, content or ())))


def clip(text: str, length: int = 200, lines: int = 1_000) -> str:
    """The start of a long text, marked as such."""
    start = "\n".join(text[:length].split("\n")[:lines])
    return text if start == text else f"{start} …"


def _escape(text: str) -> str:
    return html.escape(_UNSEEN.sub(lambda found: ascii(found[0])[1:-1], clip(text, _LONGEST)))

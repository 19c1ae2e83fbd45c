"""Pieces of messages: lists of names, counts, and what to choose instead."""

import difflib
from collections.abc import Iterable

_MOST_OFFERED = 20
_MOST_SEARCHED = 1000  # difflib is slow


def listing(names: Iterable[str], most: int = 8) -> str:
    """The first few names, and how many more there are."""
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def enumeration(names: Iterable[str], most: int = 6) -> str:
    """Names for the middle of a sentence, such as `a, b and c`."""
    names = list(names)
    if len(names) > most:
        return listing(names, most - 1)
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(number: int, thing: str) -> str:
    """Such as `1 run` or `2,165 runs`."""
    return f"{number:,} {thing}" if number == 1 else f"{number:,} {thing}s"


def offer(wanted: str, names: Iterable[str]) -> str:
    """The end of a message about a name that was not found."""
    names = list(names)
    close = difflib.get_close_matches(wanted, names[:_MOST_SEARCHED], n=1)
    guess = f'Did you mean "{close[0]}"? ' if close else ""
    return printable(f"{guess}Choose from: {listing(names, _MOST_OFFERED)}.")


def printable(text: str) -> str:
    """With control characters escaped, so that a user's name cannot act on the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)

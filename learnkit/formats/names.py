"""Finding a name that someone typed again."""

import re
import unicodedata
from collections.abc import Iterable


def fold(name: str) -> str:
    """A name without its letter case, spaces, `_`, `-` and the `#` of a header that is written as a remark."""
    return re.sub(r"^#(?=.)|[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def match_name(wanted: str, names: Iterable[str]) -> str | None:
    """The name itself, else the only one that differs from it in nothing but letter case and spacing."""
    names, folded = list(names), fold(wanted)
    if wanted in names:
        return wanted
    alike = [name for name in names if fold(name) == folded]
    return alike[0] if len(alike) == 1 else None

"""Finding a name that someone typed again."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

_INVISIBLE = str.maketrans({"\xa0": " ", "\u202f": " ", "\u200b": None, "\ufeff": None})


def cleaned(cells: Sequence[str]) -> Sequence[str]:
    """Without what the eye cannot see: spaces at the ends, and the several ways to write one accent or one space."""
    text = "".join(cells)
    if not text.isascii():
        return [unicodedata.normalize("NFC", cell.translate(_INVISIBLE)).strip() for cell in cells]
    return list(map(str.strip, cells)) if " " in text or "\t" in text or "\n" in text else cells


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

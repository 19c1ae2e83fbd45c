"""Putting an exported file together."""

import textwrap
from collections.abc import Iterable, Sequence

from learnkit.exporting.languages import PYTHON, Language

WIDTH = 100

_NO_FUSED_ARITHMETIC = """\
// A fused multiply and add rounds differently, which would break ties differently.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")
#else
#pragma STDC FP_CONTRACT OFF
#endif"""


def file_text(language: Language, about: str, imports: Iterable[str], blocks: Iterable[str]) -> str:
    """A whole file: a comment, the lines that import or include, and the definitions."""
    # Python reads an encoding from a comment in the first two lines, so those hold none of the user's text.
    heading = language.comment(f"Written by learnkit, which it does not need.\n\n{about}")
    pragmas = "" if language is PYTHON else _NO_FUSED_ARITHMETIC
    head = "\n\n".join(filter(None, ["\n".join(heading), "\n".join(imports), pragmas]))
    gap = "\n\n\n" if language is PYTHON else "\n\n"
    return gap.join([head, *(block.strip("\n") for block in blocks)]) + "\n"


def function(language: Language, head: str, parameters: Sequence[str], body: Iterable[str]) -> str:
    """A definition. `head` is all that comes before the parameters, such as `def rule` or `double rule`."""
    signature = call(head, parameters or ([] if language is PYTHON else ["void"]))
    lines = textwrap.indent("\n".join(body), "    ")
    return f"{signature}:\n{lines}" if language is PYTHON else f"{signature}\n{{\n{lines}\n}}"


def call(head: str, arguments: Sequence[str]) -> str:
    """`head(arguments)`, with a line for each argument if one line would be too long."""
    text = f"{head}({', '.join(arguments)})"
    if len(text) <= WIDTH or not arguments:
        return text
    return f"{head}(\n" + textwrap.indent(",\n".join(arguments), "    ") + "\n)"


def renamed(names: Iterable[str], identifiers: Iterable[str]) -> str:
    """For the opening comment: a line for each parameter that could not keep its name."""
    return "".join(f"\n{new} stands for {old!r}." for old, new in zip(names, identifiers, strict=True) if old != new)

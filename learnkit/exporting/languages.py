"""How names, values and comments are written in each language, so that a user's text stays data."""

import builtins
import keyword
import math
import re
import string
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable
from importlib import resources
from typing import Any

from learnkit.errors import LearnkitError
from learnkit.phrases import printable

LARGEST_EXACT = 2**53
"""A double holds every whole number up to this."""

_LONGEST_NAME = 60  # C99 lets a compiler ignore all but the first 63 characters.

# The keywords of C23, C++ and GNU C, and the lower-case macros that a compiler or a standard header may define.
_C_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t char8_t class co_await
    co_return co_yield compl complex concept const const_cast consteval constexpr constinit continue decltype default
    delete do double dynamic_cast else enum errno explicit export extern false float for friend goto i386 if imaginary
    inline int linux long math_errhandling mips mutable namespace new noexcept noreturn not not_eq nullptr operator or
    or_eq private protected public register reinterpret_cast requires restrict return short signed size_t sizeof sparc
    static static_assert static_cast stderr stdin stdout struct sun switch template this thread_local throw true try
    typedef typeid typename typeof typeof_unqual union unix unsigned using virtual void volatile wchar_t while xor
    xor_eq
"""
# What the headers that exports include declare, where that is a likely name for a rule or is called by an export.
_C_LIBRARY = """
    abort abs acos asin atan atan2 calloc cbrt ceil copysign cos cosh div erf exit exp exp2 expm1 fabs floor fmax fmin
    fmod free gamma hypot index isinf isnan j0 j1 log log10 log1p log2 main malloc memmove nan pow rand random realloc
    remainder round select sin sinh sqrt strcmp system tan tanh time trunc y0 y1 INFINITY NAN NULL
"""


class Language(ABC):
    """One of the languages that hypotheses are exported to."""

    name: str
    suffix: str
    keywords: frozenset[str]
    library: frozenset[str]
    """Names that a function must not hide, though a parameter may."""

    @abstractmethod
    def comment(self, text: str) -> list[str]:
        """The lines of a comment that shows any text, and that the text cannot break out of."""

    @abstractmethod
    def literal(self, value: Any) -> str:
        """An expression for a constant. Raises `LearnkitError` if the language has none."""

    def call(self, function: str, *arguments: Any) -> str:
        """An expression that calls a function on constants."""
        return f"{function}({', '.join(map(self.literal, arguments))})"

    def identifiers(self, names: Iterable[str], taken: Collection[str] = ()) -> list[str]:
        """A distinct identifier for each name. A name that is one already stays as it is."""
        names = list(names)
        used = {*self.keywords, *taken}
        intact = {name for name in names if self._cleaned(name) == name} - used
        used |= intact
        found = []
        for place, name in enumerate(names, 1):
            identifier = stem = self._cleaned(name) or f"x{place}"
            count = 1
            while name not in intact and identifier in used:
                identifier = f"{stem}_{count}" if count > 1 else f"{stem}_"
                count += 1
            used.add(identifier)
            found.append(identifier)
        return found

    def check_function_name(self, name: Any) -> None:
        """Refuse a name that the exported function cannot have."""
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
            raise LearnkitError(f"A function's name is an ASCII letter, then letters, digits or _; got {name!r:.80}.")
        if name in self.keywords or name in self.library:
            raise LearnkitError(f"{name!r} has a meaning in {self.name.title()}. Give the function another name.")

    def template(self, package: str, stem: str, **values: Any) -> str:
        """This language's version of a package's file `STEM.py.in` or `STEM.c.in`, with its `$` fields filled in."""
        text = resources.files(package).joinpath(f"{stem}{self.suffix}.in").read_text(encoding="utf-8")
        return string.Template(text).substitute(values)

    def _cleaned(self, name: str) -> str:
        """ASCII only, since Python takes some different letters for the same. Leading `_` is left to helpers."""
        unaccented = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
        word = "_".join(re.findall(r"[A-Za-z0-9]+", unaccented))[:_LONGEST_NAME]
        return f"x{word}" if word[:1].isdigit() else word


class _Python(Language):
    name, suffix = "python", ".py"
    keywords = frozenset(keyword.kwlist)
    library = frozenset([*dir(builtins), "math"])

    def comment(self, text: str) -> list[str]:
        return [f"# {printable(line)}".rstrip() for line in text.split("\n")]

    def literal(self, value: Any) -> str:
        if value is None or isinstance(value, bool):
            return repr(value)
        if isinstance(value, float) and not math.isfinite(value):
            return f'float("{float(value)}")'
        for kind in (int, float, str, bytes):
            if isinstance(value, kind):
                return kind.__repr__(value)
        if isinstance(value, tuple | list | dict):
            return collection_in_python(value, self.literal)
        raise LearnkitError(f"{value!r:.80} cannot be written in Python. Use texts, numbers, tuples, lists or dicts.")


def collection_in_python(items: tuple[Any, ...] | list[Any] | dict[Any, Any], literal: Callable[[Any], str]) -> str:
    """A tuple, list or dict as an expression, in which `literal` writes each item."""
    if isinstance(items, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in items.items()) + "}"
    listed = ", ".join(map(literal, items))
    if isinstance(items, list):
        return f"[{listed}]"
    return f"({listed},)" if len(items) == 1 else f"({listed})"


class _C(Language):
    name, suffix = "c", ".c"
    keywords = frozenset(_C_KEYWORDS.split())
    library = frozenset(_C_LIBRARY.split())

    def comment(self, text: str) -> list[str]:
        # A backslash at the end, or the trigraph ??/ for it, would draw the next line into the comment.
        lines = (re.sub(r"\?(?=\?)", "? ", printable(line)).rstrip() for line in text.split("\n"))
        return [f"// {line}.".rstrip() if line.endswith("\\") else f"// {line}".rstrip() for line in lines]

    def literal(self, value: Any) -> str:
        if isinstance(value, str):
            if "\0" in value:
                raise LearnkitError(f"{value!r:.80} has a NUL, which ends a text in C. Export to Python instead.")
            data = value.encode(errors="surrogatepass")
            plain = set(range(32, 127)) - set(b'"\\?')
            return '"' + "".join(chr(byte) if byte in plain else f"\\{byte:03o}" for byte in data) + '"'
        if isinstance(value, list):
            return f"(double[]){{{', '.join(map(self.literal, value))}}}"
        if isinstance(value, int) and abs(value) > LARGEST_EXACT:
            raise LearnkitError(f"A double in C cannot hold {value!r:.80} exactly. Export to Python instead.")
        if isinstance(value, int | float):
            return repr(float(value)).replace("inf", "INFINITY").replace("nan", "NAN")
        raise LearnkitError(f"{value!r:.80} cannot be written in C, which takes texts and numbers.")

    def _cleaned(self, name: str) -> str:
        return super()._cleaned(name).lower()  # A name with capitals may be a macro, such as NAN or M_PI.


PYTHON: Language = _Python()
C: Language = _C()
LANGUAGES = {language.name: language for language in (PYTHON, C)}

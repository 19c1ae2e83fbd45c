"""Hypotheses as source code that needs no learnkit.

Each space writes its own with the help of a `Language`, and has it `verified` against the hypothesis.
"""

from typing import Any

from learnkit.errors import LearnkitError
from learnkit.exporting.checking import AWKWARD_NUMBERS, Check, verified
from learnkit.exporting.languages import LANGUAGES, PYTHON, C, Language

__all__ = ["AWKWARD_NUMBERS", "LANGUAGES", "PYTHON", "C", "Check", "Language", "check_export", "export", "verified"]


def export(space: Any, hypothesis: Any, language: str = "python", name: str = "rule") -> str:
    """The source of a function that computes the hypothesis without learnkit.

    Args:
        space: the hypothesis's rule space: `Formula`, `Decisions`, `Rules`, `Trees`, that of the job shop or of bin
            packing, or any other with a method `export(hypothesis, language, name)`.
        hypothesis: what to export, such as `result.best`. Of a selector, the rules of `choose` are exported.
        language: "python", or "c" for C99.
        name: the function's name. Further functions, such as one that computes the features, begin with it.

    Returns:
        The text of a whole file. A formula's function takes the features in order.

    Raises:
        LearnkitError: if the hypothesis cannot be written in the language, or if the file gives another result than
            the hypothesis when it is run.
    """
    language = language.lower() if isinstance(language, str) else language
    if hasattr(hypothesis, "as_rules"):
        space, hypothesis = hypothesis.as_rules()
    _check_request(space, language, name)
    return str(space.export(hypothesis, language, name))


def check_export(space: Any, language: str, name: str = "rule") -> None:
    """Refuse an export that would fail, as far as that can be told before a search has found the hypothesis."""
    _check_request(space, language, name)
    if hasattr(space, "check_export"):
        space.check_export(language, name)


def _check_request(space: Any, language: str, name: str) -> None:
    if not isinstance(language, str) or language not in LANGUAGES:
        raise LearnkitError(f"There is no export to {language!r:.80}. Choose {' or '.join(map(repr, LANGUAGES))}.")
    LANGUAGES[language].check_function_name(name)
    if not callable(getattr(space, "export", None)):
        raise LearnkitError(
            f"A {type(space).__name__} cannot be exported as code. Save its hypothesis as JSON, "
            "or give the space a method export(hypothesis, language, name)."
        )

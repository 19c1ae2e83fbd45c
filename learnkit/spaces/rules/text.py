"""Reading rules from text, one a line: `if sky = sun and heat > 20 then yes`, and last `else no`."""

import contextlib
import difflib
import json
import math
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from learnkit.errors import LearnkitError
from learnkit.spaces.conjunctions.attributes import Interval
from learnkit.spaces.conjunctions.conditions import KEYWORDS, Condition, NoneOf, OneOf, Within, caseless
from learnkit.spaces.rules.lists import DecisionList, Production

_TOKEN = re.compile(
    r"""\s*(?: (?P<comment>\#.*) | (?P<json>"(?:[^"\\]|\\.)*") | (?P<quoted>'[^']*'|`[^`]*`|“[^”]*”|‘[^’]*’)
    | (?P<sign><=|>=|==|!=|<>|[=<>≤≥≠{},]) | (?P<word>[^\s=!<>≤≥≠{},"]+) | (?P<stray>\S) )""",
    re.VERBOSE,
)
_SPELLINGS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "otherwise": "else"}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class _Token(NamedTuple):
    kind: str  # "word", "quoted", or the keyword or sign itself
    text: str


def read_rules(text: str, attributes: Mapping[str, Any], labels: Sequence[Hashable]) -> DecisionList:
    rules: list[Production] = []
    default = None
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff")), 1):
        try:
            reader = _Line(line, attributes, labels)
            if not reader.tokens:
                continue
            if default is not None:
                raise LearnkitError("nothing can follow the 'else' line. Move that line to the end")
            if reader.at_rule():
                rules.append(reader.rule())
            if reader.take("else") or reader.take_word("always"):
                default = reader.label()
            reader.finish()
        except LearnkitError as error:
            raise LearnkitError(f"Line {number} of the rules ({line.strip()!r:.120}): {error}.") from None
    if default is None:
        raise LearnkitError(f"The rules need a last line such as 'else {labels[0]}' for examples that meet none.")
    return DecisionList(rules, default)


def _tokens(line: str) -> list[_Token]:
    tokens = []
    for match in _TOKEN.finditer(line.rstrip()):
        kind = str(match.lastgroup)
        text = match[kind]
        if kind == "stray":
            raise LearnkitError(f"{text!r} is out of place. Put double quotes around a name or value that has it")
        if kind in ("json", "quoted"):
            tokens.append(_Token("quoted", _unquoted(text)))
        elif kind == "sign" or (kind == "word" and text.lower() in KEYWORDS):
            tokens.append(_Token(_SPELLINGS.get(text.lower(), text.lower()), text))
        elif kind == "word":
            tokens.append(_Token("word", text))
    return tokens


def _unquoted(text: str) -> str:
    with contextlib.suppress(ValueError):
        return str(json.loads(text))
    return text[1:-1]


def _find(text: str, known: Iterable[Any], what: str) -> Any:
    """The known name or value that is written so, or that alone differs only in letter case."""
    by_text = {str(item): item for item in known}
    if text in by_text:
        return by_text[text]
    alike = [item for name, item in by_text.items() if caseless(name) == caseless(text)]
    if len(alike) == 1:
        return alike[0]
    close = difflib.get_close_matches(text, by_text, n=1)
    raise LearnkitError(
        f"{text!r} is not {what}. " + (f"Perhaps {close[0]!r} is meant" if close else f"Use {', '.join(by_text):.200}")
    )


def _compared(name: str, sign: str, text: str) -> Within:
    try:
        number = float(text.replace("−", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise LearnkitError(f"{name!r} is numeric, and {text!r} is not a number such as 2.5")
    low, high = -math.inf if "<" in sign else number, math.inf if ">" in sign else number
    return Within(name, low, high, open_low=sign == ">", open_high=sign == "<")


def _both(a: Any, b: Any) -> Condition:
    both = a & b if isinstance(a, Within) == isinstance(b, Within) else None
    if both is None or (both.empty if isinstance(both, Within) else not both.values):
        raise LearnkitError(f"no example meets both {a} and {b}. For either of them, write two rules")
    return both


class _Line:
    def __init__(self, line: str, attributes: Mapping[str, Any], labels: Sequence[Hashable]) -> None:
        self.tokens = _tokens(line)[::-1]
        self._attributes, self._labels = attributes, labels

    def at_rule(self) -> bool:
        if [token.kind for token in self.tokens[-2:]] == ["if", "else"]:
            self.tokens.pop()
        return self.take("if") is not None

    def rule(self) -> Production:
        conditions: dict[str, Any] = {}
        if not self.take_word("anything", before="then"):
            while True:
                for condition in self._conditions():
                    name = condition.attribute
                    conditions[name] = _both(conditions[name], condition) if name in conditions else condition
                if not self.take("and"):
                    break
        if self.take("or"):
            raise LearnkitError("write each side of an 'or' as a rule of its own, or use 'in {a, b}'")
        self._expect("then")
        return Production(conditions.values(), self.label())

    def label(self) -> Hashable:
        text = self._text("a label")
        if self.take("="):  # as in "then play = yes"
            text = self._text("a label")
        return _find(text, self._labels, "a label")

    def finish(self) -> None:
        if self.tokens:
            raise LearnkitError(f"{self.tokens[-1].text!r} is out of place. Write 'if … and … then …' or 'else …'")

    def take(self, *kinds: str) -> str | None:
        return self.tokens.pop().kind if self.tokens and self.tokens[-1].kind in kinds else None

    def take_word(self, word: str, before: str | None = None) -> bool:
        """Take a word that is a keyword only in this place."""
        if len(self.tokens) < 2 or (self.tokens[-1].kind, self.tokens[-1].text.lower()) != ("word", word):
            return False
        return before in (None, self.tokens[-2].kind) and bool(self.tokens.pop())

    def _conditions(self) -> list[Condition]:
        first = self._text("an attribute")
        sign = self._expect("=", "!=", "<", "<=", ">", ">=", "in", "not", "is", "under")
        if sign not in _MIRRORED:
            name = _find(first, self._attributes, "an attribute")
            numeric = isinstance(self._attributes[name], Interval)
            return [self._numeric(name, sign) if numeric else self._nominal(name, sign)]
        second = self._text("a number")
        last_sign = self.take(*_MIRRORED)
        if last_sign or (first not in self._attributes and second in self._attributes):
            first, sign, second = second, _MIRRORED[sign], first
        name = _find(first, self._attributes, "an attribute")
        if not isinstance(self._attributes[name], Interval):
            raise LearnkitError(f"{name!r} is not numeric. Test it with '=', '!=' or 'in {{a, b}}'")
        bounds = [(sign, second), *([(last_sign, self._text("a number"))] if last_sign else [])]
        return [_compared(name, *bound) for bound in bounds]

    def _numeric(self, name: str, sign: str) -> Condition:
        if sign == "is" and (word := self.take("missing", "known")):
            return OneOf(name, [None]) if word == "missing" else Within(name)
        if sign not in ("=", "is"):
            raise LearnkitError(f"{name!r} is numeric. Test it with <, <=, =, >=, >, 'is missing' or 'is known'")
        return _compared(name, "=", self._text("a number"))

    def _nominal(self, name: str, sign: str) -> Condition:
        if sign == "under":
            kinds = getattr(self._attributes[name], "kinds", {})
            kind = _find(self._text("a kind"), kinds or self._attributes[name].values, f"a kind of {name!r}")
            return OneOf(name, kinds[kind], kind) if kinds else OneOf(name, [kind])
        if sign == "is" and self.take("known"):
            return NoneOf(name, [None])
        negated = sign in ("!=", "not") or (sign == "is" and self.take("not"))
        if sign == "not":
            sign = self._expect("in")
        values = self._set(name) if sign == "in" else [self._value(name)]
        return NoneOf(name, values) if negated else OneOf(name, values)

    def _set(self, name: str) -> list[Hashable]:
        self._expect("{")
        values = []
        while not self.take("}"):
            values.append(self._value(name))
            self.take(",")
        return values

    def _value(self, name: str) -> Hashable:
        if self.take("missing"):
            return None
        return _find(self._text("a value"), self._attributes[name].values, f"a value of {name!r}")

    def _text(self, what: str) -> str:
        """One quoted text, or a run of bare words."""
        if self.tokens and self.tokens[-1].kind == "quoted":
            return self.tokens.pop().text
        words = []
        while self.tokens and self.tokens[-1].kind == "word":
            words.append(self.tokens.pop().text)
        if not words:
            raise LearnkitError(f"expected {what} {self._place()}. A keyword used as a name needs double quotes")
        return " ".join(words)

    def _expect(self, *kinds: str) -> str:
        if (kind := self.take(*kinds)) is None:
            raise LearnkitError(f"expected {' or '.join(map(repr, kinds))} {self._place()}")
        return kind

    def _place(self) -> str:
        return f"before {self.tokens[-1].text!r}" if self.tokens else "at the end"

"""Reading rules from text, one a line: `if sky = sun and heat > 20 then yes`, and last `else no`."""

import json
import math
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from learnkit.errors import LearnkitError
from learnkit.phrases import offer
from learnkit.spaces.conjunctions.attributes import Interval
from learnkit.spaces.conjunctions.conditions import KEYWORDS, Condition, NoneOf, OneOf, Within, caseless
from learnkit.spaces.rules.lists import DecisionList, Production
from learnkit.spaces.tokens import Cursor, Token

_TOKEN = re.compile(
    r"""(?P<comment>\#.*)
    | (?P<quoted>"(?:[^"\\]|\\.)*" | '[^']*' | `[^`]*` | “[^”]*” | ‘[^’]*’)
    | (?P<sign><= | >= | == | != | <> | [=<>≤≥≠{},])
    | (?P<word>[^\s=!<>≤≥≠{},"]+)
    | (?P<stray>\S)""",
    re.VERBOSE,
)
_SPELLINGS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "otherwise": "else"}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def read_rules(text: str, attributes: Mapping[str, Any], labels: Sequence[Hashable]) -> DecisionList:
    if not isinstance(text, str):
        raise LearnkitError(f"Rules are read from text, not from a {type(text).__name__}. Read a file's text first.")
    rules: list[Production] = []
    default = None
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff")), 1):
        try:
            reader = _Line(line, attributes, labels)
            if reader.at_end:
                continue
            if default is not None:
                raise LearnkitError("nothing can follow the 'else' line. Move that line to the end")
            if rule := reader.rule():
                rules.append(rule)
            default = reader.default()
        except LearnkitError as error:
            raise LearnkitError(
                f"Line {number} of the rules ({line.strip()!r:.120}): {str(error).rstrip('.')}."
            ) from None
    if default is None:
        raise LearnkitError(f"The rules need a last line such as 'else {labels[0]}' for examples that meet none.")
    return DecisionList(rules, default)


def _tokens(line: str) -> Iterator[Token]:
    """Signs and keywords come in their standard spelling. Quoted text keeps its quotes, so it is never one of them."""
    for found in _TOKEN.finditer(line):
        kind, text = str(found.lastgroup), found[0]
        if kind == "stray":
            raise LearnkitError(f"{text!r} is out of place. Put double quotes around a name or value that has it")
        if kind == "sign" or text.lower() in KEYWORDS:
            yield Token("sign", _SPELLINGS.get(text.lower(), text.lower()), found.start())
        elif kind != "comment":
            yield Token(kind, text, found.start())


def _unquoted(text: str) -> str:
    """Double quotes have JSON's escapes, where those make sense."""
    try:
        return str(json.loads(text))
    except ValueError:
        return text[1:-1]


def _find(text: str, known: Iterable[Any], what: str) -> Any:
    """The known name or value that is written so, or that alone differs only in letter case."""
    by_text = {str(item): item for item in known}
    if text in by_text:
        return by_text[text]
    alike = [item for name, item in by_text.items() if caseless(name) == caseless(text)]
    if len(alike) == 1:
        return alike[0]
    raise LearnkitError(f"{text!r} is not {what}. {offer(text, by_text)}")


def _compared(name: str, sign: str, text: str) -> Within:
    try:
        number = float(text.replace("−", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise LearnkitError(f"{name!r} is numeric, and {text!r} is not a number such as 2.5")
    low = -math.inf if "<" in sign else number
    high = math.inf if ">" in sign else number
    return Within(name, low, high, open_low=sign == ">", open_high=sign == "<")


def _both(a: Any, b: Any) -> Condition:
    both = a & b if isinstance(a, Within) == isinstance(b, Within) else None
    if both is None or (both.empty if isinstance(both, Within) else not both.values):
        raise LearnkitError(f"no example meets both {a} and {b}. For either of them, write two rules")
    return both


class _Line(Cursor):
    """A line holds a rule, a default, or the one and then the other."""

    def __init__(self, line: str, attributes: Mapping[str, Any], labels: Sequence[Hashable]) -> None:
        super().__init__(_tokens(line), len(line))
        self._attributes, self._labels = attributes, labels

    def rule(self) -> Production | None:
        if self.peek().text == "if":
            self.take("else")
        if not self.take("if"):
            return None
        conditions = self._body()
        if self.take("or"):
            raise LearnkitError("write each side of an 'or' as a rule of its own, or use 'in {a, b}'")
        self._expect("then")
        return Production(conditions, self._label())

    def default(self) -> Hashable | None:
        label = None
        if self.token.text.lower() in ("else", "always"):
            self.advance()
            label = self._label()
        if not self.at_end:
            raise LearnkitError(f"{self.token} is out of place. Write 'if … and … then …' or 'else …'")
        return label

    def _label(self) -> Hashable:
        text = self._text("a label")
        if self.take("="):  # as in "then play = yes"
            text = self._text("a label")
        return _find(text, self._labels, "a label")

    def _body(self) -> list[Condition]:
        """The conditions of a rule, those on one attribute joined into one."""
        if self.token.text.lower() == "anything" and self.peek().text == "then":
            self.advance()
            return []
        conditions: dict[str, Condition] = {}
        while not conditions or self.take("and"):
            for condition in self._conditions():
                name = condition.attribute
                conditions[name] = _both(conditions[name], condition) if name in conditions else condition
        return list(conditions.values())

    def _conditions(self) -> list[Condition]:
        first = self._text("an attribute")
        sign = self._expect("=", "!=", "<", "<=", ">", ">=", "in", "not", "is", "under")
        if sign not in _MIRRORED:
            name = _find(first, self._attributes, "an attribute")
            numeric = isinstance(self._attributes[name], Interval)
            return [self._numeric(name, sign) if numeric else self._nominal(name, sign)]
        return self._bounds(first, sign)

    def _bounds(self, first: str, sign: str) -> list[Condition]:
        """The rest of `wind < 20`, `5 < wind` or `5 < wind < 20`."""
        second = self._text("a number")
        last_sign = self.take(*_MIRRORED)
        if last_sign or (first not in self._attributes and second in self._attributes):
            first, sign, second = second, _MIRRORED[sign], first
        name = _find(first, self._attributes, "an attribute")
        if not isinstance(self._attributes[name], Interval):
            raise LearnkitError(f"{name!r} is not numeric. Test it with '=', '!=' or 'in {{a, b}}'")
        bounds: list[Condition] = [_compared(name, sign, second)]
        if last_sign:
            bounds.append(_compared(name, last_sign, self._text("a number")))
        return bounds

    def _numeric(self, name: str, sign: str) -> Condition:
        if sign == "is" and self.take("missing"):
            return OneOf(name, [None])
        if sign == "is" and (self.take("known") or (self.take("not") and self._expect("missing"))):
            return Within(name)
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
        if self.token.kind == "quoted":
            return _unquoted(self.advance().text)
        words = []
        while self.token.kind == "word":
            words.append(self.advance().text)
        if not words:
            hint = ". A keyword used as a name needs double quotes" if self.token.text in KEYWORDS else ""
            raise LearnkitError(f"expected {what}, found {self.token}{hint}")
        return " ".join(words)

    def _expect(self, *texts: str) -> str:
        if (text := self.take(*texts)) is None:
            raise LearnkitError(f"expected {' or '.join(map(repr, texts))}, found {self.token}")
        return text

"""Lists of rules as Python and C."""

import math
import random
from collections.abc import Mapping, Sequence
from typing import Any

from learnkit.exporting import PYTHON, C, Check, Language, layout, verified
from learnkit.spaces.conjunctions.conditions import Condition, NoneOf, Within, in_order
from learnkit.spaces.rules.lists import DecisionList, conditions_by_attribute, telling_values

_READ_IN_PYTHON = '''
def _read(example, attribute, missing):
    """An attribute's value, or `missing` for one that is absent, None, NaN or pandas' NA."""
    value = example.get(attribute)
    return missing if value is None or type(value).__name__ == "NAType" or value != value else value
'''
_EXAMPLES_PER_RULE = 12


class RulesWriter:
    """Writes the tests of a list of rules, and makes examples that check them.

    Attributes:
        numeric: for each attribute, in order, whether it is a number.
        tested: the variable of each attribute that the rules test.
    """

    def __init__(self, rules: DecisionList, language: Language, name: str, numeric: Mapping[str, bool]) -> None:
        self.rules, self.language, self.name, self.numeric = rules, language, name, numeric
        taken = {"example", "float", "isnan", "math", "strcmp"}
        self._variables = dict(zip(numeric, language.identifiers(numeric, taken), strict=True))
        self.tested = {key: self._variables[key] for key in conditions_by_attribute(rules)}

    def verified_source(self) -> str:
        """A file with the function `name`, which gives an example's label. It has passed the checks."""
        if self.language is PYTHON:
            reads = [
                f"{variable} = _read(example, {PYTHON.literal(key)}, {'math.nan' if self.numeric[key] else 'None'})"
                for key, variable in self.tested.items()
            ]
            source = self.source(reads, helpers=[_READ_IN_PYTHON])
        else:
            source = self.source([])
        return verified(source, self.language, [self.check(each, each) for each in self.examples()])

    def source(self, reads: Sequence[str], *, helpers: Sequence[str] = (), imports: Sequence[str] = ()) -> str:
        """The file. `reads` are the first lines of the function, which give the tested variables their values."""
        body = list(reads)
        if self.language is PYTHON:
            for rule in self.rules.rules:
                body.append(f"if {' and '.join(map(self._test, rule.conditions)) or 'True'}:")
                body.append(f"    return {PYTHON.literal(rule.label)}")
            body.append(f"return {PYTHON.literal(self.rules.default)}")
            main = layout.function(PYTHON, f"def {self.name}", ["example"], body)
            about = f"{self.rules}\n\nAn example is a mapping from attributes to values."
            return layout.file_text(PYTHON, about, sorted({"import math", *imports}), [*helpers, main])

        body += [f"(void){variable};" for key, variable in self._variables.items() if key not in self.tested]
        for rule in self.rules.rules:
            body.append(f"if ({' && '.join(map(self._test, rule.conditions)) or '1'})")
            body.append(f"    return {C.literal(str(rule.label))};")
        body.append(f"return {C.literal(str(self.rules.default))};")
        types = {True: "double ", False: "const char *"}
        parameters = [types[self.numeric[key]] + variable for key, variable in self._variables.items()]
        main = layout.function(C, f"const char *{self.name}", parameters, body)
        about = f"{self.rules}\n\nNominal values and labels are texts in UTF-8. "
        about += "A missing value is NULL, or NAN for a number."
        about += layout.renamed(self._variables, self._variables.values())
        return layout.file_text(C, about, ["#include <math.h>", "#include <string.h>"], [*helpers, main])

    def examples(self) -> list[dict[str, Any]]:
        """For each rule, some examples that meet it or nearly do, with numbers on and beside its thresholds."""
        rng = random.Random(0)
        values = {
            key: telling_values(conditions, self.numeric[key])
            for key, conditions in conditions_by_attribute(self.rules).items()
        }
        examples = [dict.fromkeys(values)]
        for rule in self.rules.rules * _EXAMPLES_PER_RULE:
            example = {key: rng.choice(options) for key, options in values.items()}
            spared = rng.choice([None, *rule.conditions])
            for condition in rule.conditions:
                meeting = list(filter(condition.holds, values[condition.attribute]))
                if meeting and condition is not spared:
                    example[condition.attribute] = rng.choice(meeting)
            examples.append(example)
        return examples

    def check(self, example: Mapping[str, Any], given: Mapping[str, Any]) -> Check:
        """The check that the export, when it is `given` these values, labels them as the rules label the `example`."""
        label = self.rules.predict(example)
        if self.language is PYTHON:
            return Check(PYTHON.call(self.name, dict(given)), label)
        arguments = []
        for key, is_number in self.numeric.items():
            if (value := given.get(key)) is None:
                arguments.append("NAN" if is_number else "NULL")
            else:
                arguments.append(C.literal(value if is_number else str(value)))
        return Check(f"{self.name}({', '.join(arguments)})", str(label))

    def _test(self, condition: Condition) -> str:
        """An expression that may be joined to others by `and`. A missing number is NaN, which fails any comparison."""
        python, variable = self.language is PYTHON, self.tested[condition.attribute]
        if isinstance(condition, Within):
            ends = [(condition.low, ">", condition.open_low), (condition.high, "<", condition.open_high)]
            limits = [(end, sign, is_open) for end, sign, is_open in ends if math.isfinite(end) or is_open] or ends[:1]
            tests = [
                f"{variable} {sign if is_open else sign + '='} {self.language.literal(end)}"
                for end, sign, is_open in limits
            ]
            return (" and " if python else " && ").join(tests)
        values = in_order(condition.values)
        negation = "" if not isinstance(condition, NoneOf) else "not " if python else "!"
        if self.numeric[condition.attribute]:  # All that a set can say of a number is whether it is missing.
            is_missing = f"math.isnan({variable})" if python else f"isnan({variable})"
            return negation + (is_missing if values else "0")
        if python:
            return f"{variable} {negation}in {PYTHON.literal(tuple(values))}"
        matches = " || ".join(f"!strcmp({variable}, {C.literal(str(each))})" for each in values if each is not None)
        if None in values:
            return f"{negation}(!{variable} || {matches or '0'})"
        return f"{negation}({variable} && ({matches or '0'}))"

"""Exporting rules that were learned from a table. The export reads a row's cells as the table's were read."""

import itertools
import math
import random
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from learnkit import values as value_rules
from learnkit.domains.tables import cells
from learnkit.domains.tables.cells import category_key, cell_of, read_category, read_number
from learnkit.exporting import LANGUAGES, PYTHON, C, layout, verified
from learnkit.exporting.to_python import PythonFile
from learnkit.spaces.conjunctions import conditions
from learnkit.spaces.conjunctions.conditions import Condition, Within, in_order
from learnkit.spaces.rules import DecisionList, Rules
from learnkit.spaces.rules.lists import conditions_by_attribute
from learnkit.spaces.rules.source import RulesWriter
from learnkit.values import BLANKS, is_plain_number, missing_cells, value_key

Spellings = Mapping[str, Mapping[str, Any]]
"""For each nominal column, what each of its cells was read as."""

# The texts that `pandas.read_csv` reads as NaN by default, even among other texts.
_NAN_IN_PANDAS = {"", "#N/A", "#NA", "-NaN", "-nan", "<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"}
_TRUTH_WORDS = {"1": "true", "0": "false"}
_LOOK_UP_IN_C = """
// The value that a cell spells, or NULL if it is missing. `pairs` holds spellings and their values, and ends in NULL.
static const char *{name}_Spelled(const char *cell, const char *const *pairs, int exact_case)
{{
    for (int loosely = 0; cell && loosely <= !exact_case; loosely++)
        for (const char *const *pair = pairs; *pair; pair += 2) {{
            const char *a = cell, *b = *pair;
            while (*a && (*a == *b || (loosely && (*a ^ 32) == *b && (*a | 32) >= 'a' && (*a | 32) <= 'z'))) a++, b++;
            if (*a == *b) return pair[1];
        }}
    return cell;
}}
"""


class TableRules(Rules):
    """A space of rules whose exports take a table's rows, as texts or as pandas reads them."""

    def __init__(
        self, attributes: Mapping[str, Any], labels: Iterable[Hashable], spellings: Spellings, exact_case: bool
    ) -> None:
        super().__init__(attributes, labels)
        self._spellings, self._exact_case = spellings, exact_case

    def journal_identity(self) -> dict[str, Any]:
        """To a journal it is plain `Rules`, since only its exports differ."""
        return super().journal_identity()

    def source_of(self, writer: RulesWriter) -> str:
        return _table_source(writer, self._spellings, self._exact_case)


def saved_rules_source(rules: DecisionList, language: str, exact_case: bool) -> str:
    """The export of rules whose table is not at hand. Its attributes are those that the rules test."""
    tested = conditions_by_attribute(rules)
    numeric = {key: any(isinstance(each, Within) for each in found) for key, found in tested.items()}
    return _table_source(RulesWriter(rules, LANGUAGES[language], "rule", numeric), {}, exact_case)


def _table_source(writer: RulesWriter, spellings: Spellings, exact_case: bool) -> str:
    columns = {
        key: _Column(found, spellings.get(key), exact_case)
        for key, found in conditions_by_attribute(writer.rules).items()
        if not writer.numeric[key]
    }
    source = _python_source(writer, columns) if writer.language is PYTHON else _c_source(writer, columns)
    rng = random.Random(0)
    checks = []
    for example in writer.examples():
        spelled = {key: column.some_spelling(example[key], rng) for key, column in columns.items()}
        checks.append(writer.check(example, example | spelled))
    return verified(source, writer.language, checks)


def _python_source(writer: RulesWriter, columns: Mapping[str, "_Column"]) -> str:
    file = PythonFile([cells.__name__, conditions.__name__, value_rules.__name__], [writer.name], prefix="_")
    reads = []
    for key, variable in writer.tested.items():
        cell = f"{file.define('cell_of', cell_of)}(example, {PYTHON.literal(key)})"
        if column := columns.get(key):
            values = file.define(f"values_of_{variable}", column.values)
            arguments = [cell, values, f"exact_case={column.exact_case}", f"among_numbers={column.among_numbers}"]
            reads.append(layout.call(f"{variable} = {file.define('read_category', read_category)}", arguments))
        else:
            reads.append(f"{variable} = {file.define('read_number', read_number)}({cell})")
    return writer.source(reads, helpers=file.blocks, imports=list(file.imports))


def _c_source(writer: RulesWriter, columns: Mapping[str, "_Column"]) -> str:
    helpers = [_LOOK_UP_IN_C.format(name=writer.name)] if columns else []
    reads = []
    for key, column in columns.items():
        variable = writer.tested[key]
        array = f"{writer.name}_Values_of_{variable}"
        pairs = [
            f"    {C.literal(text)}, {'NULL' if value is None else C.literal(str(value))},"
            for text, value in column.likely_texts().items()
        ]
        helpers.append("\n".join([f"static const char *const {array}[] = {{", *pairs, "    NULL,", "};"]))
        reads.append(f"{variable} = {writer.name}_Spelled({variable}, {array}, {int(column.exact_case)});")
    return writer.source(reads, helpers=helpers)


class _Column:
    """How the cells of a nominal column stand for the values that some conditions name.

    Attributes:
        values: what `read_category` looks a cell up in.
    """

    def __init__(self, tests: Sequence[Condition], seen: Mapping[str, Any] | None, exact_case: bool) -> None:
        self.exact_case = exact_case
        self._named = {None, *(value for each in tests if not isinstance(each, Within) for value in each.values)}
        named = {str(value): value for value in in_order(self._named - {None})}
        self._seen = {**({"": None} if seen is None else seen), **named}
        self.among_numbers = "NA" in missing_cells([*self._seen, "NA"])

        texts = {category_key(text, exact_case): value for text, value in self._seen.items()}
        texts = dict.fromkeys(sorted(BLANKS)) | texts | self._seen
        # The conditions treat all the values that they do not name alike, so those need no entry.
        self.values = {text: value for text, value in texts.items() if value in self._named or text in BLANKS}
        for number, candidates in self._as_pandas_reads().items():
            if self._named.intersection(candidates) or number is None:
                is_decided = len({tuple(test.holds(each) for test in tests) for each in candidates}) == 1
                self.values[number] = candidates[0] if is_decided else candidates

    def some_spelling(self, value: Any, rng: random.Random) -> Any:
        """One of the cells that stand for a value."""
        return rng.choice([text for text, its in self._seen.items() if its == value] or [value])

    def likely_texts(self) -> dict[str, Any]:
        """The spellings that C looks up, with their values: those that were seen, and their usual variants."""
        texts = [text for text in self.values if isinstance(text, str)]
        texts += sorted(_NAN_IN_PANDAS) if self.among_numbers else []
        for key in list(map(value_key, texts)):
            texts += [f"{key}.0", f"{key}.00", f"{key},0"] if key.removeprefix("-").isdigit() else []
            texts += [_TRUTH_WORDS[key]] if key in _TRUTH_WORDS else []
        cased = [text for text in texts if self.exact_case or not text.isascii()]  # C folds the case of ASCII itself.
        texts += itertools.chain(map(str.lower, cased), map(str.upper, cased), map(str.capitalize, cased))
        read = {text: read_category(text, self.values, self.exact_case, self.among_numbers) for text in texts}
        return {text: value for text, value in read.items() if value in self._named}

    def _as_pandas_reads(self) -> dict[Any, list[Any]]:
        """For each number that pandas may make of a cell, the values that it could stand for. None stands for NaN."""
        found: dict[Any, list[Any]] = {}
        for text, value in self._seen.items():
            key = value_key(text)
            if text in _NAN_IN_PANDAS:
                number = None
            elif is_plain_number(key) and math.isfinite(float(key.replace(",", "."))):
                number = int(key) if key.removeprefix("-").isdigit() else float(key.replace(",", "."))
            else:
                continue
            if value not in found.setdefault(number, []):
                found[number].append(value)
        return found

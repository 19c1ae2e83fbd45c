"""Tell which tool wrote a file from its content, and hand it to that tool's reader."""

import json
import os
import re
from pathlib import Path
from typing import Any

from learnkit.errors import LearnkitError
from learnkit.formats.json_text import GAP, json_values
from learnkit.formats.results import aslib, go, google_benchmark, hyperfine, pytest_benchmark
from learnkit.formats.results.data import data_table
from learnkit.formats.results.records import Output, output_runs
from learnkit.formats.results.runs import ReadOptions, Runs
from learnkit.formats.results.tabular import table_runs
from learnkit.formats.tables import Table
from learnkit.formats.tables.reading import Dialect, parse_table, workbook_or_text

_JSON_TOOLS = (
    ("hyperfine", hyperfine.is_hyperfine, hyperfine.hyperfine_output),
    ("pytest-benchmark", pytest_benchmark.is_pytest_benchmark, pytest_benchmark.pytest_benchmark_output),
    ("Google Benchmark", google_benchmark.is_google_benchmark, google_benchmark.google_output),
)
_SCREEN_OUTPUT = (
    (re.compile(r"Time \((?:mean ± σ|abs ≡)\):|\| Command \| Mean \["), "hyperfine", "--export-json"),
    (re.compile(r"^Name \(time in \w+\) ", re.MULTILINE), "pytest-benchmark", "--benchmark-json"),
)
_JSON_START = re.compile(GAP + r'(?:\{\s*["}]|\[\s*[{\[\]])')
_TOOL_JSON_START = re.compile(r'^\{\s*"(?:context|results|schema_version|benchmarks|machine_info|Time)"', re.MULTILINE)
_C_NUMBER = re.compile(r'":(?<!\\":)\s*(-?(?:inf|nan))(?=\s*[,}])')  # Older Google Benchmarks print these as C does.
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def read_results(path: str | os.PathLike[str], options: ReadOptions) -> Runs:
    """The runs in a file, or in the folder of an ASlib scenario."""
    file = Path(path)
    if (file / aslib.RUNS_FILE).is_file():
        file /= aslib.RUNS_FILE
    elif file.name == aslib.DESCRIPTION_FILE and file.with_name(aslib.RUNS_FILE).is_file():
        file = file.with_name(aslib.RUNS_FILE)
    content, source = workbook_or_text(file, options.dialect), str(file)
    found = content if isinstance(content, Table) else _parse_text(content, source, options.dialect)
    if isinstance(found, Table) and aslib.is_aslib(found):
        return aslib.aslib_runs(found, file.with_name(aslib.DESCRIPTION_FILE), options)
    return _runs(found, source, options)


def read_data(data: Any, options: ReadOptions) -> Runs:
    """Results held in Python: see `data_table` for the shapes. A tool's JSON, once loaded, will do too."""
    return _runs(_parse_data(data, options.name), options.name, options)


def _runs(found: Table | Output, source: str, options: ReadOptions) -> Runs:
    if isinstance(found, Table):
        if hyperfine.is_hyperfine_table(found):
            found = hyperfine.hyperfine_table(found)
        elif google_benchmark.is_google_table(found):
            found = google_benchmark.google_table(found)
        else:
            return table_runs(found, options)
    return output_runs(found, source, options)


def _parse_text(text: str, source: str, dialect: Dialect) -> Table | Output:
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    if start := _JSON_START.match(text) or _TOOL_JSON_START.search(text, 0, 10_000):  # A tool may print above its JSON.
        text = _C_NUMBER.sub(lambda found: '": ' + json.dumps(float(found[1])), text)
        return _parse_documents([value for _, value in json_values(text, source, start.start())], source)
    if google_benchmark.is_console(text[:100_000]):
        return google_benchmark.console_output(text)
    for sign, tool, flag in _SCREEN_OUTPUT:
        if sign.search(text, 0, 100_000):
            raise LearnkitError(f"{source} is {tool}'s rounded summary for reading. Run it with {flag} FILE instead.")
    if go.is_go(text):
        return go.go_output(text)
    return parse_table(google_benchmark.without_csv_preamble(text), source, dialect)


def _parse_documents(documents: list[Any], source: str) -> Table | Output:
    if not all(isinstance(document, dict) for document in documents):
        return data_table(documents[0] if len(documents) == 1 else documents, source)
    if "Action" in documents[0]:
        return go.go_output(go.go_events_text(documents))
    if len(documents) == 1:
        return _parse_data(documents[0], source)
    for key in ("results", "benchmarks"):
        if all(isinstance(document.get(key), list) for document in documents):
            return _parse_data(documents[0] | {key: [entry for one in documents for entry in one[key]]}, source)
    return data_table(documents, source)


def _parse_data(data: Any, source: str) -> Table | Output:
    for tool, wrote, parse in _JSON_TOOLS:
        if isinstance(data, dict) and wrote(data):
            try:
                return parse(data)
            except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
                problem = f"an entry lacks {error}" if isinstance(error, KeyError) else error
                raise LearnkitError(f"{source} is not as {tool} writes it: {problem}. Export it again.") from error
    return data_table(data, source)

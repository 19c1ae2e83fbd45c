"""Files of rules: versioned JSON, or text for a person to edit."""

from pathlib import Path
from types import SimpleNamespace

from learnkit.errors import LearnkitError, blaming
from learnkit.files import writing
from learnkit.formats.text import read_text
from learnkit.saving import load, save
from learnkit.spaces.rules.space import DecisionList, Rules, decode_rules

_MOST_BYTES = 16 * 2**20


def read_rules(path: Path, space: Rules | None) -> DecisionList:
    """JSON stands alone. Text does not say which of its values are numbers, so it needs the space."""
    text = read_text(path, limit=_MOST_BYTES)
    if text.lstrip().startswith("{"):
        return load(path, space or SimpleNamespace(decode=lambda data: decode_rules(data, {}, ())))
    if space is None:
        raise LearnkitError(
            f"{path} holds rules as text, which are read against the columns of a labelled table. "
            "Give that TABLE and its --target, or use the JSON that --save FILE.json writes."
        )
    with blaming(path):
        return space.parse(text)


def write_rules(path: Path, space: Rules, rules: DecisionList) -> None:
    if path.suffix.lower() == ".txt":
        with writing(path) as stream:
            print(rules, file=stream)
    else:
        save(path, space, rules)

"""The columns of a log: which has what role, and how each kind is read."""

import json
import math
import re
from collections.abc import Container, Mapping, Sequence
from unicodedata import normalize

import numpy as np

from learnkit.errors import LearnkitError
from learnkit.formats import Table
from learnkit.phrases import listing
from learnkit.values import value_key

# These are the names that Gymnasium, Minari, D4RL, RLlib, RLDS and bandit libraries use.
_NAMES = {
    "episode": "episode episode_id eps_id episodes trajectory",
    "step": "step t timestep",
    "state": "state observation obs context states observations",
    "features": "features",
    "action": "action actions arm",
    "reward": "reward rewards",
    "probability": "probability action_probability prob action_prob propensity propensity_score pscore "
    "behavior_probability behaviour_probability logging_probability probabilities propensities",
    "target": "target_probability target_prob target",
    "truncated": "truncated truncation truncations is_truncated TimeLimit.truncated timeout timeouts timed_out",
    "terminated": "terminated termination terminations is_terminated terminal terminals is_terminal",
    "done": "done dones is_done is_last",
}
_NOT_FEATURES = re.compile(
    r"returns?|next.*|time.*|index|unnamed.*|column \d+|is_first|(action_)?log_?p(robs?)?|", re.IGNORECASE
)
_FLAGS = {"1": True, "yes": True, "0": False, "no": False, "": False}
_NUMBER_START = re.compile(r"[-+−\[]?[.,]?\d|\[-")
_SAMPLE_ROWS = 200
_MOST_NUMBERED_STATES = 0.5  # Fractional states are measurements if more than this share of them are different.


def roles(table: Table, features: Container[str] = ()) -> dict[str, str]:
    """The column of each role that the log has. One that the user names among the `features` has no other role."""
    found = {role: table.find(*names.split()) for role, names in _NAMES.items()}
    columns = {role: name for role, name in found.items() if name is not None and name not in features}
    cut = columns.get("truncated", "")
    if cut.casefold().startswith("time") and not all(_flag(cell) is not None for cell in set(table.column(cut))):
        del columns["truncated"]  # This timeout is a number of seconds.
    return columns


def labels(table: Table, name: str) -> list[str]:
    """A column of names. `2.0` is `2`, since a program may write one number both ways."""
    cells = table.column(name)
    if "" in cells:
        raise LearnkitError(f"{table.where(cells.index(''))}: {name} is empty. Fill it in, or remove the episode.")
    plain = {cell: normalize("NFC", value_key(cell)) for cell in set(cells)}
    return [plain[cell] for cell in cells]


def flags(table: Table, name: str) -> np.ndarray:
    """A column of truth values."""
    cells = table.column(name)
    values = [_flag(cell) for cell in cells]
    if None in values:
        row = values.index(None)
        raise LearnkitError(f'{table.where(row)}: {name} is "{cells[row][:60]}", expected true or false.')
    return np.array(values, dtype=bool)


def _flag(cell: str) -> bool | None:
    return _FLAGS.get(value_key(cell.casefold()))


def probabilities(table: Table, name: str, *, taken: bool) -> np.ndarray:
    """A column of probabilities. That of an action which was `taken` cannot be 0."""
    chances = table.numbers(name)
    if (wrong := (chances < 0) | (chances > 1 + 1e-9) | (taken & (chances == 0))).any():
        row = int(wrong.argmax())
        if chances[row] == 0:
            advice = "The action was taken, so its probability is not zero; log it with more digits."
        else:
            advice = "Give a probability from 0 to 1."
        raise LearnkitError(f"{table.where(row)}: {name} is {chances[row]:g}. {advice}")
    return chances


def feature_matrix(
    table: Table, columns: Mapping[str, str], named: Sequence[str], notes: list[str]
) -> np.ndarray | None:
    """A row of features for each step, or None where the states are names or absent."""
    if named or "features" in columns:
        return np.hstack([_numbers(table, name) for name in named or [columns["features"]]])
    if "state" in columns:
        cells = table.column(columns["state"])
        if len(set(cells)) <= _MOST_NUMBERED_STATES * len(cells):
            return None
        try:
            matrix = _numbers(table, columns["state"])
        except LearnkitError:
            return None
        if (matrix == np.round(matrix)).all():
            return None
        notes.append("The states are real numbers that seldom repeat, so they are taken as features.")
        return matrix
    others = [name for name in table.names if name not in columns.values()]
    chosen = [name for name in others if not _NOT_FEATURES.fullmatch(name) and _mostly_numbers(table, name)]
    if unused := [name for name in others if name not in chosen]:
        notes.append(f"These columns are not used: {listing(unused)}.")
    if not chosen:
        return None
    notes.append(f"The features are {listing(chosen)}.")
    return np.hstack([_numbers(table, name) for name in chosen])


def _mostly_numbers(table: Table, name: str) -> bool:
    """A broken cell must not drop its column in silence, so a column counts if most of its cells have the look."""
    cells = table.column(name)[:: 1 + len(table) // _SAMPLE_ROWS]
    return 2 * sum(bool(_NUMBER_START.match(cell)) for cell in cells) > len(cells)


def _numbers(table: Table, name: str) -> np.ndarray:
    """A column of numbers, or of JSON lists or objects of them, with a row a step."""
    cells = table.column(name)
    if not cells[0].startswith(("[", "{")):
        return table.numbers(name)[:, None]
    vectors = [_vector(cell) for cell in cells]
    for row, vector in enumerate(vectors):
        if not vector or vector.keys() != vectors[0].keys():
            raise LearnkitError(
                f'{table.where(row)}: {name} is "{cells[row][:60]}". Give every step the same finite features.'
            )
    return np.array([list(vector.values()) for vector in vectors])


def _vector(cell: str) -> dict[str | int, float]:
    """The numbers of a JSON list by place, or of an object by sorted key. It is empty if the cell holds neither."""
    try:
        given = json.loads(cell)
        pairs = sorted(given.items()) if isinstance(given, dict) else enumerate(np.ravel(given))
        vector = {key: float(value) for key, value in pairs}
    except (ValueError, TypeError, RecursionError, OverflowError):
        return {}
    return vector if all(map(math.isfinite, vector.values())) else {}

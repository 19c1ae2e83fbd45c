"""From a table of steps to episodes."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, overload
from unicodedata import normalize

import attrs
import numpy as np

from learnkit.credit.laboratory.logs.lines import read_steps
from learnkit.credit.temporal.episode import Episode
from learnkit.errors import LearnkitError
from learnkit.formats import Table
from learnkit.phrases import listing
from learnkit.values import value_key

_NAMES = {
    "episode": ("episode", "episode_id", "eps_id", "trajectory"),
    "step": ("step", "t", "timestep"),
    "state": ("state", "observation", "obs"),
    "features": ("features",),
    "action": ("action",),
    "reward": ("reward",),
    "probability": ("probability", "action_probability", "prob", "action_prob", "propensity"),
    "target": ("target_probability", "target_prob", "target"),
    "truncated": ("truncated",),
}
_NOT_FEATURES = re.compile(r"done|terminated|terminal|return|next.*|time.*|index|unnamed.*|column \d+|", re.IGNORECASE)
_YES, _NO = {"1", "true", "yes"}, {"", "0", "false", "no"}
_MOST_NUMBERED_STATES = 0.5  # Fractional states are measurements if more than this share of them are different.


@attrs.frozen(kw_only=True, eq=False)
class Log(Sequence[Episode]):
    """The episodes of a file, in the order of their first rows.

    Attributes:
        names: each episode's name in the file.
        targets: for each episode, a target policy's probability of each action taken, if the file gives them.
        notes: how the file was read, where that was not plain.
    """

    episodes: tuple[Episode, ...] = attrs.field(repr=False)
    names: tuple[str, ...] = attrs.field(repr=False)
    targets: tuple[np.ndarray, ...] | None = attrs.field(default=None, repr=False)
    notes: tuple[str, ...] = ()

    @overload
    def __getitem__(self, place: int) -> Episode: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[Episode]: ...
    def __getitem__(self, place: Any) -> Any:
        return self.episodes[place]

    def __len__(self) -> int:
        return len(self.episodes)


def read_episodes(path: str | os.PathLike[str], *, features: Sequence[str] | None = None, **dialect: str) -> Log:
    """Read logged episodes from a table or from JSON lines, with a row a step.

    The columns are `episode`, `action`, `reward`, and `state` or `features`. A row may also have `step`, by which the
    rows are then ordered, `probability` and `target_probability` of the action taken, and `truncated`. States and
    actions are kept as text. `features` names the columns that describe a state by numbers; without it and without a
    `state` column, all the other numeric columns do. `encoding`, `separator` and `decimal` are `read_table`'s.
    """
    table = read_steps(path, **dialect)
    if not len(table):
        raise LearnkitError(f"{table.source} has no steps. Give a row for each: its episode, state, action and reward.")
    found = {role: table.find(*names) for role, names in _NAMES.items()}
    if missing := [role for role in ("episode", "action", "reward") if found[role] is None]:
        raise LearnkitError(
            f"{table.source} has no column {listing(missing)}. A log needs episode, action, reward, and state or "
            f"features; this one has {listing(table.names)}."
        )
    columns = {role: name for role, name in found.items() if name is not None}
    notes = list(table.notes)
    matrix = _features(table, columns, [features] if isinstance(features, str) else features, notes)
    states = labels(table, columns["state"]) if matrix is None else None
    actions, rewards = labels(table, columns["action"]), table.numbers(columns["reward"])
    notes += [*_near_twins(states or ()), *_near_twins(actions)]
    given = probabilities(table, columns["probability"], taken=True) if "probability" in columns else None
    targets = probabilities(table, columns["target"], taken=False) if "target" in columns else None
    cuts = _flags(table, columns["truncated"]) if "truncated" in columns else [False] * len(table)
    grouped = dict(_grouped(table, columns))
    episodes = [
        Episode(
            None if states is None else [states[row] for row in rows],
            [actions[row] for row in rows],
            rewards[rows],
            features=None if matrix is None else matrix[rows],
            probabilities=None if given is None else given[rows],
            truncated=cuts[rows[-1]],
        )
        for rows in grouped.values()
    ]
    return Log(
        episodes=tuple(episodes),
        names=tuple(grouped),
        targets=None if targets is None else tuple(targets[rows] for rows in grouped.values()),
        notes=tuple(notes),
    )


def labels(table: Table, name: str) -> list[str]:
    """A column of names. `2.0` is `2`, since a program may write one number both ways."""
    cells = table.column(name)
    if "" in cells:
        raise LearnkitError(f"{table.where(cells.index(''))}: {name} is empty. Fill it in, or remove the episode.")
    plain = {cell: normalize("NFC", value_key(cell)) for cell in set(cells)}
    return [plain[cell] for cell in cells]


def _near_twins(names: Sequence[str]) -> Iterator[str]:
    """A note on the first two names that may be one name typed in two ways."""
    seen: dict[str, str] = {}
    for name in dict.fromkeys(names):
        if (other := seen.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)) != name:
            yield f'"{other:.60}" and "{name:.60}" are taken as different. If they are the same, spell them alike.'
            return


def probabilities(table: Table, name: str, *, taken: bool) -> np.ndarray:
    """A column of probabilities. That of an action which was `taken` cannot be 0."""
    chances = table.numbers(name)
    if (wrong := (chances < 0) | (chances > 1 + 1e-9) | (taken & (chances == 0))).any():
        row = int(wrong.argmax())
        advice = (
            "The action was taken, so its probability is not zero; log it with more digits."
            * (chances[row] == 0).item()
        )
        raise LearnkitError(
            f"{table.where(row)}: {name} is {chances[row]:g}. {advice or 'Give a probability from 0 to 1.'}"
        )
    return chances


def _grouped(table: Table, columns: Mapping[str, str]) -> Iterator[tuple[str, list[int]]]:
    """Each episode's rows. Those of several episodes may be mixed, as when they were logged at the same time."""
    rows_of = defaultdict(list)
    for row, name in enumerate(labels(table, columns["episode"])):
        rows_of[name].append(row)
    steps = table.numbers(columns["step"]) if "step" in columns else np.arange(len(table))
    for name, rows in rows_of.items():
        rows.sort(key=steps.__getitem__)
        if len(twice := np.flatnonzero(np.diff(steps[rows]) == 0)):
            row = rows[twice[0] + 1]
            raise LearnkitError(
                f"{table.where(row)}: episode {name:.60} has step {steps[row]:g} twice. Remove one of the rows, or "
                "give each episode a name of its own."
            )
        yield name, rows


def _features(
    table: Table, columns: Mapping[str, str], named: Sequence[str] | None, notes: list[str]
) -> np.ndarray | None:
    """A row of features for each step, or None where the states are names."""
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
    if not chosen:
        raise LearnkitError(
            f"{table.source} has no column state, and no numeric columns to serve as features. It has "
            f"{listing(table.names)}."
        )
    unused = [name for name in others if name not in chosen]
    notes.append(f"The features are {listing(chosen)}." + (f" Not used: {listing(unused)}." if unused else ""))
    return np.hstack([_numbers(table, name) for name in chosen])


def _mostly_numbers(table: Table, name: str) -> bool:
    """A broken cell must not drop its column in silence, so a column counts if most of its cells have the look."""
    return 2 * sum(bool(re.match(r"[-+−\[]?[.,]?\d|\[-", cell)) for cell in table.column(name)) > len(table)


def _numbers(table: Table, name: str) -> np.ndarray:
    """A column of numbers, or of JSON lists or objects of them, with a row a step."""
    cells = table.column(name)
    if not cells[0].startswith(("[", "{")):
        return table.numbers(name)[:, None]
    rows, keys = [], None
    for row, cell in enumerate(cells):
        try:
            given = json.loads(cell)
            numbers = np.array([given[key] for key in sorted(given)] if isinstance(given, dict) else given, dtype=float)
            own = sorted(given) if isinstance(given, dict) else numbers.size
        except (ValueError, TypeError, RecursionError, OverflowError):
            numbers, own = np.array([np.nan]), None
        keys = own if keys is None else keys
        if own != keys or not numbers.size or not np.isfinite(numbers).all():
            raise LearnkitError(
                f'{table.where(row)}: {name} is "{cell[:60]}". Give every step the same features, as finite numbers.'
            )
        rows.append(numbers.ravel())
    return np.array(rows)


def _flags(table: Table, name: str) -> list[bool]:
    cells = [cell.casefold().removesuffix(".0") for cell in table.column(name)]
    for row, cell in enumerate(cells):
        if cell not in _YES and cell not in _NO:
            raise LearnkitError(f'{table.where(row)}: {name} is "{cell[:60]}", expected true or false.')
    return [cell in _YES for cell in cells]


def read_policy(path: str | os.PathLike[str], **dialect: str) -> dict[str, dict[str, float]]:
    """A policy from a table of state, action and probability. An action that is not listed has none."""
    table = read_steps(path, **dialect)
    state, action, chance = (
        table.find(*_NAMES[role]) or table.name(role) for role in ("state", "action", "probability")
    )
    policy: dict[str, dict[str, float]] = defaultdict(dict)
    rows = zip(
        labels(table, state), labels(table, action), probabilities(table, chance, taken=False).tolist(), strict=True
    )
    for row, (seen, taken, probability) in enumerate(rows):
        if policy[seen].setdefault(taken, probability) != probability:
            raise LearnkitError(f"{table.where(row)} gives {taken:.60} in {seen:.60} a second probability.")
    for seen, chances in policy.items():
        if abs(sum(chances.values()) - 1) > 0.02:
            raise LearnkitError(f"{path}: the probabilities in {seen:.60} add up to {sum(chances.values()):g}, not 1.")
    return dict(policy)

"""From a table of steps to episodes."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any
from unicodedata import normalize

import attrs
import numpy as np

from learnkit.credit.laboratory.logs.boundaries import is_bandit_log, spans
from learnkit.credit.laboratory.logs.columns import feature_matrix, labels, probabilities, roles
from learnkit.credit.laboratory.logs.lines import read_steps
from learnkit.credit.temporal.episode import Episode
from learnkit.errors import LearnkitError
from learnkit.formats import Table
from learnkit.phrases import listing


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

    def __getitem__(self, place: Any) -> Any:
        return self.episodes[place]

    def __len__(self) -> int:
        return len(self.episodes)


def read_episodes(path: str | os.PathLike[str], *, features: Sequence[str] | None = None, **dialect: str) -> Log:
    """Read logged episodes from a table or from JSON lines, with a row a step.

    The columns are `episode`, `action`, `reward`, and `state` or `features`. A row may also have `step`, by which the
    rows are then ordered, `probability` and `target_probability` of the action taken, and the flags `terminated`,
    `truncated` or `done`. With no `episode` and no flags, each row is an episode. States and actions are kept as
    text. `features` names the columns that describe a state by numbers; without it and without a `state` column, all
    the other numeric columns do. `encoding`, `separator` and `decimal` are `read_table`'s.
    """
    table = read_steps(path, **dialect)
    if not len(table):
        raise LearnkitError(f"{table.source} has no steps. Give a row for each: its episode, state, action and reward.")
    named = [table.name(name) for name in ([features] if isinstance(features, str) else features or [])]
    columns = roles(table, named)
    if missing := [role for role in ("action", "reward") if role not in columns]:
        raise LearnkitError(
            f"{table.source} has no column {listing(missing)}. A log needs action, reward, and state or features; "
            f"this one has {listing(table.names)}."
        )
    notes = list(table.notes)
    if is_bandit := is_bandit_log(table, columns):
        notes.append("There is no column episode or done, so each row is an episode of one step.")
    matrix = feature_matrix(table, columns, named, notes)
    states = _states(table, columns.get("state"), is_bandit=is_bandit) if matrix is None else None
    actions, rewards = labels(table, columns["action"]), table.numbers(columns["reward"])
    notes += [*_near_twins(states or ()), *_near_twins(actions)]
    given = probabilities(table, columns["probability"], taken=True) if "probability" in columns else None
    targets = probabilities(table, columns["target"], taken=False) if "target" in columns else None
    found = sorted(spans(table, columns), key=lambda span: min(span.rows))
    episodes = [
        Episode(
            None if states is None else [states[row] for row in rows],
            [actions[row] for row in rows],
            rewards[rows],
            features=None if matrix is None else matrix[rows],
            probabilities=None if given is None else given[rows],
            truncated=truncated,
        )
        for _, rows, truncated in found
    ]
    return Log(
        episodes=tuple(episodes),
        names=tuple(span.name for span in found),
        targets=None if targets is None else tuple(targets[span.rows] for span in found),
        notes=tuple(notes),
    )


def _states(table: Table, column: str | None, *, is_bandit: bool) -> list[str]:
    if column is not None:
        return labels(table, column)
    if is_bandit:  # A bandit needs no context.
        return ["any"] * len(table)
    raise LearnkitError(
        f"{table.source} has no column state, and no numeric columns to serve as features. It has "
        f"{listing(table.names)}."
    )


def _near_twins(names: Sequence[str]) -> Iterator[str]:
    """A note on the first two names that may be one name typed in two ways."""
    seen: dict[str, str] = {}
    for name in dict.fromkeys(names):
        if (other := seen.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)) != name:
            yield f'"{other:.60}" and "{name:.60}" are taken as different. If they are the same, spell them alike.'
            return


def read_policy(path: str | os.PathLike[str], **dialect: str) -> dict[str, dict[str, float]]:
    """A policy from a table of state, action and probability. An action that is not listed has none."""
    table = read_steps(path, **dialect)
    columns = roles(table)
    state, action, chance = (columns.get(role) or table.name(role) for role in ("state", "action", "probability"))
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

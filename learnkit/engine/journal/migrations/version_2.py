"""Journals of format version 2.

Their stages have no champions. They know a space or a strategy by a digest of its class name and its attributes, and
an option that JSON cannot hold by its place in the list.
"""

import contextlib
import json
import sqlite3
import types
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import attrs

from learnkit import digest
from learnkit.engine.journal.contents import Contents
from learnkit.engine.journal.fingerprint import PASSING_PACKAGES, is_temporary, names_in
from learnkit.engine.journal.task import Task, cases_digest
from learnkit.engine.store.store import Store
from learnkit.problem.cases import CasePool
from learnkit.problem.problem import Problem
from learnkit.spaces import Choice, Parameters
from learnkit.spaces.identity import identity_of, public_attributes, stated_identity, without_addresses

# Each of these kinds was a class of the same name in CamelCase, whose attributes were the keys of today's identity.
_KINDS = {
    *("parameters", "parameter file", "real", "integer", "choice", "dependent", "expression"),
    *("formula", "decisions", "dispatch rules", "packing rules", "trees", "network", "classifiers", "text", "theory"),
    *("conjunctions", "rules", "options", "taxonomy", "interval"),
    *("population", "tournament", "lexicase", "variation", "credit", "explained", "proposer", "explanation based"),
    *("actor critic", "classifier system", "rule lists", "hybrid rule lists"),
    *("depth first", "breadth first", "version space", "production rules", "one rule"),
}
_POPULATION_PARTS = ("size", "selection", "variation")


def upgrade(connection: sqlite3.Connection) -> None:
    """Bring the tables to version 3."""
    stages = [json.loads(text) for (text,) in connection.execute("SELECT json FROM stages ORDER BY number")]
    for number, stage in enumerate(stages):
        stage.pop("version", None)
        stage["call"].setdefault("total_cost", None)
        if stage["kind"] == "search":
            stage["attempts"] = stage["call"]["rounds"]
        if stage["kind"] == "audit":  # It listed only the subdomains that were added.
            stage["untested"] = [name for name in stages[number - 1]["subdomains"] if name not in stage["subdomains"]]
            stage["subdomains"] = [*stage["untested"], *stage["subdomains"]]
        stage["champions"] = {} if stage["verdicts"] is None else _champions(stages[: number + 1])
        connection.execute("UPDATE stages SET json = ? WHERE number = ?", (json.dumps(stage), number))
    has_evaluate = connection.execute("SELECT 1 FROM facts WHERE name = 'behaviours'").fetchone()
    if stages and not has_evaluate:  # It was driven by ask and tell, and did not record whether jobs are out.
        connection.execute("INSERT INTO facts VALUES ('asked', 'true')")


def _champions(stages: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """What `proven` gave: the standing winner, or else in each subdomain the proof of the largest gain."""
    last = stages[-1]
    if last["standing"]:
        return {name: _champion(last, last["standing"], name) for name in last["standing"]["subdomains"]}
    proofs = []
    for stage in stages:
        if stage["incumbent"] == 0:
            for verdict in stage["verdicts"] or ():
                proven = [name for name, found in verdict["subdomains"].items() if found["proven"]]
                proofs += [(name, _champion(stage, verdict, name)) for name in proven]
    return dict(sorted(proofs, key=lambda proof: proof[1]["evidence"]["mean"]))


def _champion(stage: dict[str, Any], verdict: dict[str, Any], subdomain: str) -> dict[str, Any]:
    return {
        "hypothesis": verdict["hypothesis"],
        "against": 0,
        "evidence": verdict["subdomains"][subdomain],
        "tolerance": stage["call"]["gate"]["tolerance"],
        "call": stage["call"]["number"],
    }


def is_locked(lock_file: Path) -> bool:
    """Whether a writer of this version is at work. It held SQLite's own lock on this file."""
    try:
        with contextlib.closing(sqlite3.connect(f"{lock_file.as_uri()}?mode=ro", uri=True, timeout=0)) as connection:
            connection.execute("SELECT 1 FROM sqlite_master")
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


def is_cap(suffix: str, cap: float | None) -> bool:
    """Whether the end of a job's id stands for this cap. It held only a digest of the cap."""
    return cap is not None and digest.digest(cap)[:4] == suffix


def with_named_options(space: Any, data: Any, description: str) -> Any:
    """A stored hypothesis whose options are found by its description, since their places may have changed.

    Saved files of the same release hold such data too. Raises a `ValueError` if an option cannot be told.
    """
    if not isinstance(space, Parameters) or not isinstance(data, dict):
        return data
    named, description = dict(data), without_addresses(f", {description}, ")
    for name, stored in data.items():
        choice = space.dimensions.get(name)
        if not (isinstance(choice, Choice) and isinstance(stored, dict) and stored.keys() == {"option"}):
            continue
        places = [place for place, option in enumerate(choice.options) if _item(name, option) in description]
        if stored["option"] not in places and len(places) != 1:
            raise ValueError(f"the option of {name} that it was stored with is not in the space")
        place = stored["option"] if stored["option"] in places else places[0]
        named[name] = choice.encode(choice.options[place])
    return named


def _item(name: str, option: Any) -> str:
    return without_addresses(f", {name}={getattr(option, '__name__', None) or option}, ")


def settings_of(value: Any) -> tuple[str, dict[str, Any]]:
    """The class name and the public attributes that an object had."""
    name, settings = _as_it_was(value) or (type(value).__qualname__, public_attributes(value))
    if "directed" in settings:
        settings = {key: one for key, one in settings.items() if one is not None or key not in _POPULATION_PARTS}
    return name, settings


def _as_it_was(value: Any) -> tuple[str, dict[str, Any]] | None:
    """The class name and the attributes of a built-in object; None for any other."""
    stated = stated_identity(value)
    if stated is None or stated.get("kind") not in _KINDS:
        return None
    kind = stated.pop("kind")
    name = stated.pop("subclass", kind.title().replace(" ", ""))
    stated |= stated.pop("subclass attributes", {})
    if kind == "population":
        stated = {**dict.fromkeys(_POPULATION_PARTS), "directed": False, **stated}
    return name, stated


class Writer(digest.Writer):
    """Writes built-in objects as they were. A `deep` one follows the globals of the first function that it meets.

    Attributes:
        met_built_in: whether it has written one. Its private attributes counted too, and they may have changed.
    """

    def __init__(self, *, bytecode: bool = True, deep: bool = False, steady: bool = False) -> None:
        super().__init__(bytecode=bytecode)
        self.met_built_in = False
        self._deep, self._steady = deep, steady
        self._home: dict[str, Any] | None = None

    def text(self, value: Any) -> str:
        return "<temporary>" if self._steady and is_temporary(value) else super().text(value)

    def function_parts(self, function: types.FunctionType) -> list[Any]:
        parts = super().function_parts(function)
        if self._steady and str(function.__module__).startswith("learnkit."):
            return [None, *parts[1:]]
        self._home = self._home or function.__globals__
        if self._deep and function.__globals__ is self._home:
            parts.append({name: self._home[name] for name in sorted(names_in(function.__code__) & self._home.keys())})
        return parts

    def object_text(self, value: Any) -> str:
        if self._steady and digest.package_of(type(value)) in PASSING_PACKAGES:
            return type(value).__qualname__
        return super().object_text(value)

    def instance_text(self, value: Any, attributes: dict[str, Any]) -> str:
        name = type(value).__qualname__
        if built_in := _as_it_was(value):
            self.met_built_in = True
            name, settings = built_in
            attributes = {key: item for key, item in attributes.items() if key.startswith("_")} | settings
        text = name + self.text(attributes)
        call = type(value).__call__ if self._deep and callable(value) else None
        return text + self.text(call) if isinstance(call, types.FunctionType) else text

    def unreadable_text(self, value: Any) -> str:
        return type(value).__qualname__ if self._deep else super().unreadable_text(value)


@attrs.frozen
class Translator:
    """Where an old digest in the `contents` is that of the problem, it puts today's beside it or in its place.

    Attributes:
        doubt: refuses the problem for a reason, unless the user trusts the journal.
    """

    writer: ClassVar[type[Writer]] = Writer
    bytecode: ClassVar[bool] = False  # Whether the functions in a space or a strategy counted by their bytecode.

    contents: Contents
    problem: Problem
    pools: Mapping[str, CasePool]
    doubt: Callable[[str], None]

    def cases(self) -> None:
        """Cases have the same ids and digests today."""

    def space(self) -> None:
        facts = self.contents.facts
        if "space" in facts:
            return
        writer = self.writer(bytecode=self.bytecode)
        recognized = any(writer.digest(form) in facts["spaces"] for form in self.space_forms())
        users_own = _as_it_was(self.problem.space) is None
        if not recognized and users_own and writer.met_built_in and self.problem.evaluate and not self.bytecode:
            # Its digest cannot be made again, so the verdicts' evaluations must show that nothing has changed.
            recognized, facts["code"] = True, {"evaluate": ["unknown"]}
        if recognized:
            facts["space"] = identity_of(self.problem.space)
            facts["space digests"] = [digest.digest(facts["space"])]

    def space_forms(self) -> list[tuple[str, dict[str, Any]]]:
        return [settings_of(self.problem.space)]

    def code(self, store: Store) -> None:
        """The fingerprint covered `evaluate` and the incumbent of that time, which is the first entry."""
        facts = self.contents.facts
        if "code" in facts or "behaviours" not in facts:
            return
        subject = (self.problem.evaluate, store.entries[0].hypothesis)
        if self.fingerprint(subject) in facts["behaviours"]:
            facts["code"] = {}
        elif not self.bytecode:  # This is the last translator, so the code is not what it was.
            unedited = self.fingerprint(subject, steady=True) in facts.get("steady", ())
            facts["code"] = {"evaluate": [] if unedited else facts.get("steady", [])}

    def calls(self, task: Task, store: Store) -> None:
        """Translate the digests that tell one call from another."""
        subject: Any = task.hypotheses
        if task.strategy is not None:
            settings = settings_of(task.strategy)
            subject = (settings, task.hypotheses) if task.hypotheses else settings
        old_task = self.writer(bytecode=self.bytecode).digest(subject)
        whole = digest.Writer()
        whole.longest_part = float("inf")
        old_cases = whole.digest({name: frozenset(pool.positions) for name, pool in self.pools.items()})
        today = {"task": {old_task: task.digest(store)}, "cases": {old_cases: cases_digest(self.pools)}}
        for stage in self.contents.stages:
            for name, translations in today.items():
                stage.call[name] = translations.get(stage.call[name], stage.call[name])

    def fingerprint(self, value: Any, *, steady: bool = False) -> str:
        with contextlib.suppress(digest.TooDeep):
            return self.writer(deep=True, steady=steady).digest(value)
        return ""

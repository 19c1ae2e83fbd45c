"""Journals of format version 1.

They lack two tables and a few fields of a stage. Their digests count a function by its bytecode, and write long values
and data frames in full, so some cases had other ids.
"""

import json
import math
import sqlite3
from collections import Counter
from typing import Any

import attrs

from learnkit.digest import package_of
from learnkit.engine.journal.migrations import version_2
from learnkit.evaluation import Gate
from learnkit.evaluation.trial import judge
from learnkit.problem.cases import CaseId, CasePool

_JOB_SHOP_FEATURES, _JOB_SHOP_SIZE = 14, 80  # The job shop's space was smaller. Its rules mean the same today.


def upgrade(connection: sqlite3.Connection) -> None:
    """Bring the tables to version 2. That version left old stages as they were, so this serves its files too."""
    connection.execute(
        "CREATE TABLE IF NOT EXISTS traces (hypothesis INTEGER, subdomain TEXT, id, repeat INTEGER, trace BLOB, "
        "PRIMARY KEY (hypothesis, subdomain, id, repeat))"
    )
    connection.execute("CREATE TABLE IF NOT EXISTS memos (name TEXT, key TEXT, json TEXT)")
    for number, text in connection.execute("SELECT number, json FROM stages").fetchall():
        stage = json.loads(text)
        if "version" in stage:
            continue
        for verdict in filter(None, [*(stage["verdicts"] or ()), stage["standing"]]):
            for found in verdict["subdomains"].values():
                found.setdefault("proven", verdict["accepted"])  # Nothing was proven short of an acceptance.
            if not verdict["accepted"] and verdict["subdomains"]:
                _add_retest_cases(verdict["subdomains"], Gate(**stage["call"]["gate"]))
        stage["reviewable"] = stage["verdicts"] is None  # Its supported tolerances had no test of "better somewhere".
        connection.execute("UPDATE stages SET json = ? WHERE number = ?", (json.dumps(stage), number))


def _add_retest_cases(subdomains: dict[str, dict[str, Any]], gate: Gate) -> None:
    """They were not stored, but the improvements that they follow from were."""
    judged = judge(gate, {name: found["improvements"] for name, found in subdomains.items()}).subdomains
    for name, found in subdomains.items():
        if found["mean"] + gate.tolerance > 0 and found["status"] != "lost":
            found["retest_cases"] = judged[name].retest_cases or found["n"] or None


class _Writer(version_2.Writer):
    longest_part = math.inf

    def object_text(self, value: Any) -> str:
        if package_of(type(value)).startswith("pandas") and hasattr(value, "to_dict"):
            return self.text((type(value).__qualname__, value.to_dict()))
        return super().object_text(value)


class Translator(version_2.Translator):
    writer = _Writer
    bytecode = True

    def cases(self) -> None:
        """Give cases the ids that they had, and let the journal adopt today's digests of their content."""
        for name, pool in self.pools.items():
            known = self.contents.cases.get(name, {})
            if pool.digests:
                self._restore_ids(pool, known)
            for label, case in pool.labelled():
                role, stored = known.get(label, (None, None))
                if role and stored and stored != pool.content_digests(case)[0] and stored == self._content(case.data):
                    known[label] = (role, None)

    def _restore_ids(self, pool: CasePool, known: dict[CaseId, Any]) -> None:
        old_ids = self.contents.facts.setdefault("old ids", {}).setdefault(pool.name, {})
        present = {old_ids.get(id_, id_) for id_ in pool.positions}
        if present - known.keys() and known.keys() - present:
            occurrences: Counter[str] = Counter()
            for id_ in pool.positions:
                content = _Writer().digest(pool.case(id_).data)
                old = f"{content}#{occurrences[content]}"
                occurrences[content] += 1
                if old in known and id_ not in known:
                    old_ids[id_] = old
        pool.rename(old_ids)

        with_code = {id_ for id_, position in pool.positions.items() if len(set(pool.digests[position])) > 1}
        unrecognized = with_code - known.keys()
        if self.contents.version == 1 and unrecognized and known.keys() - pool.positions.keys():
            self.doubt(
                f"it knows the cases of {pool.name!r} by their bytecode, which differs; resume it once under the "
                "Python that wrote it"
            )
            known |= dict.fromkeys(unrecognized, ("search", None))  # The search may have seen any of them.

    def _content(self, case: Any) -> str:
        return self.fingerprint(case) if callable(case) else _Writer().digest(case)

    def space_forms(self) -> list[tuple[str, dict[str, Any]]]:
        name, settings = version_2.settings_of(self.problem.space)
        if name != "DispatchRules":
            return [(name, settings)]
        formulas = settings["formulas"]
        smaller = attrs.evolve(formulas, features=formulas.features[:_JOB_SHOP_FEATURES], max_size=_JOB_SHOP_SIZE)
        return [(name, settings), (name, {"formulas": smaller})]

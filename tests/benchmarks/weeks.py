"""Twenty simulated weeks with one journal: new cases, families, options and incumbents, and a kill -9 in some.

The true cost of every hypothesis is known, so a champion that is replaced by a worse one can be counted.
Usage: python -m tests.benchmarks.weeks [HISTORIES]
"""

import contextlib
import json
import math
import multiprocessing
import os
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import learnkit as lk
from learnkit.digest import digest
from learnkit.spaces import Choice, Parameters, Real
from tests.problems import chance

WEEKS = 20
CASES_A_WEEK = 40
RUNS_A_FAMILY = 150
NOISE = 0.15
WEEK_OF_NEW_PARAMETER, DEFAULT = 10, 0.5
SPOT_CHECKS = 4  # in each family, each time that the journal is opened
KILL_CHANCE = 0.3


def true_log_cost(history, hypothesis, family):
    """The families like much the same settings, but not quite, so a gain in one can be a loss in another."""
    shared, own = chance(history), chance(history, family)
    best = {name: shared.uniform(0.1, 0.9) + own.gauss(0, 0.15) for name in "xyz"}
    distance = sum((hypothesis.get(name, DEFAULT) - best[name]) ** 2 for name in best)
    kind = hypothesis["kind"]
    return distance + chance(history, kind).gauss(0, 0.08) + chance(history, kind, family).gauss(0, 0.05)


def name_of(hypothesis, case_id):
    return json.dumps([sorted({"z": DEFAULT, **hypothesis}.items()), case_id])


def evaluate(history, log, hypothesis, case):
    family, _ = case
    call = name_of(hypothesis, f"{digest(case)}#0")
    if os.environ.get("SLOW"):  # The run must last long enough to be killed after some commits.
        time.sleep(0.01)
    with log.open("a") as file:
        print(time.time(), call, file=file)
    return math.exp(true_log_cost(history, hypothesis, family) + chance(history, call).gauss(0, NOISE))


def problem_of(history, week, incumbent, log):
    """A new family comes every fifth week, and a new option every third."""
    dimensions = {"x": Real(0, 1), "y": Real(0, 1), "kind": Choice(list(range(2 + week // 3)))}
    if week >= WEEK_OF_NEW_PARAMETER:
        dimensions["z"], incumbent = Real(0, 1), {"z": DEFAULT, **incumbent}
    subdomains = {}
    for number in range(2 + week // 5):
        weeks = week + 1 - 5 * max(number - 1, 0)
        subdomains[f"family {number}"] = [(f"family {number}", case) for case in range(CASES_A_WEEK * weeks)]
    return lk.Problem(Parameters(dimensions), incumbent, subdomains, partial(evaluate, history, log))


def run(problem, budget, journal, slow):
    os.environ["SLOW"] = "yes" if slow else ""
    lk.learn(problem, budget=budget, journal=journal, progress=False)


def run_in_a_process(problem, budget, journal, log, kill_after=None):
    """Kill it after so many calls. Returns its calls with their times, and the time of the kill if any."""
    log.write_text("")
    process = multiprocessing.get_context("fork").Process(target=run, args=(problem, budget, journal, kill_after))
    process.start()
    while process.is_alive() and not (kill_after and log.read_text().count("\n") >= kill_after):
        process.join(0.02 if kill_after else None)
    killed_at = time.time() if process.is_alive() else None
    process.kill()
    process.join()
    if process.exitcode and not killed_at:
        sys.exit("A week's run failed.")
    lines = [line.split(" ", 1) for line in log.read_text().splitlines() if line.endswith("]")]
    return [(float(moment), call) for moment, call in lines], killed_at


def stored_rows(journal):
    """For each evaluation in the journal: its name, and its stage and case if the gate made it."""
    query = "SELECT hypotheses.json, id, stage, confirming FROM evaluations JOIN hypotheses ON hypothesis = number"
    with contextlib.closing(sqlite3.connect(journal)) as connection:
        rows = connection.execute(query).fetchall()
    return [(name_of(json.loads(data), id_), (stage, id_) if gate else None) for data, id_, stage, gate in rows]


def live_through(history, folder):
    journal, log, draw = folder / "run.db", folder / "calls", chance(history, "kills")
    counts, made, in_last_second = Counter(), set(), set()
    incumbent, proven, rows = {"x": 0.95, "y": 0.05, "kind": 0}, {}, []
    for week in range(WEEKS):
        problem = problem_of(history, week, incumbent, log)
        budget = len(rows) + RUNS_A_FAMILY * len(problem.subdomains)
        kills = [draw.randint(1, budget - len(rows))] if draw.random() < KILL_CHANCE else []
        for kill_after in [*kills, None]:
            calls, killed_at = run_in_a_process(problem, budget, journal, log, kill_after)
            repeated = [call for _, call in calls if call in made]
            others = sum(call not in in_last_second for call in repeated)
            spot_checks = min(others, SPOT_CHECKS * len(problem.subdomains))
            counts.update(after_kill=len(repeated) - others, spot_checks=spot_checks, other=others - spot_checks)
            made.update(call for _, call in calls)
            if killed_at:
                counts["kills"] += 1
                in_last_second.update(call for moment, call in calls if moment > killed_at - 1)

        result, rows = lk.read_journal(journal, problem.space), stored_rows(journal)
        for family, old in proven.items():
            new = result.proven[family]
            if {"z": DEFAULT, **new} != {"z": DEFAULT, **old}:
                counts["replaced"] += 1
                counts["worse"] += true_log_cost(history, new, family) > true_log_cost(history, old, family)
        proven = dict(result.proven)
        if week % 4 == 3 and result.accepted:  # The winner is deployed, and so it is in use in every family.
            incumbent = dict(result.best)
            proven = dict.fromkeys(proven, incumbent)
            counts["deployed"] += 1

    counts.update(evaluations=len(rows), attempts=result.attempts)
    counts["lost"] = len(made - in_last_second - {name for name, _ in rows})
    confirmations = Counter(case for _, case in {use for _, use in rows if use})
    counts["confirmed twice"] += sum(count > 1 for count in confirmations.values())
    return counts


def main(histories=10):
    total = Counter()
    for history in range(int(histories)):
        with tempfile.TemporaryDirectory() as folder:
            total.update(live_through(history, Path(folder)))
    lines = {
        "weeks": WEEKS * int(histories),
        "kills": total["kills"],
        "changes of incumbent": total["deployed"],
        "evaluations": total["evaluations"],
        "attempts at the gate": total["attempts"],
        "champions replaced": total["replaced"],
        "by a truly worse one": total["worse"],
        "evaluations lost": total["lost"],
        "confirmation cases used twice": total["confirmed twice"],
        "repeated from a kill's last second": total["after_kill"],
        "repeated as spot checks": total["spot_checks"],
        "repeated otherwise": total["other"],
    }
    print("| | count |\n|---|---|")
    for name, count in lines.items():
        print(f"| {name} | {count:,} |")


if __name__ == "__main__":
    main(*sys.argv[1:])

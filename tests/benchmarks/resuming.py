"""Kill a run with -9 at 20 random moments, resume it each time, and compare with an unbroken run.

Then time ask and tell when the journal is opened again for each batch, at two budgets.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import learnkit as lk
from tests.problems import bowl, bowl_cost
from tests.support import ROOT

KILLS = 20
PROBLEM = """
import os, time
from tests.problems import bowl, bowl_cost

def evaluate(hypothesis, case):
    time.sleep(0.02)
    with open(os.path.join(os.path.dirname(__file__), "calls"), "a") as log:
        print(time.time(), repr((hypothesis, case)), file=log)
    return bowl_cost(hypothesis, case)

problem = bowl(evaluate=evaluate)
"""


def start(folder):
    (folder / "calls").touch()
    (folder / "slow.py").write_text(PROBLEM)
    words = [
        "learn",
        folder / "slow.py",
        "--budget",
        "2400",
        "--rounds",
        "2",
        "--workers",
        "2",
        "--journal",
        folder / "run.db",
    ]
    return subprocess.Popen([sys.executable, "-m", "learnkit", *words, "--json"], cwd=ROOT, stdout=subprocess.PIPE)


def kill_and_resume():
    draw, kills = random.Random(0), []
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        unbroken = json.loads(start(Path(one)).communicate()[0])
        log = Path(other, "calls")
        for _ in range(KILLS):
            with start(Path(other)) as run:
                size = log.stat().st_size
                while log.stat().st_size == size and run.poll() is None:
                    time.sleep(0.01)
                time.sleep(draw.uniform(0, 1.6))
                if run.poll() is None:
                    kills.append(time.time())
                run.kill()
        resumed = json.loads(start(Path(other)).communicate()[0])
        calls = [line.split(" ", 1) for line in log.read_text().splitlines()]
    last = {call: float(moment) for moment, call in calls}
    lost = [float(moment) for moment, call in calls if float(moment) < last[call]]
    ages = [min(kill - moment for kill in kills if kill > moment - 0.2) for moment in lost]
    print(
        "| kills | same result | evaluations | repeated | the oldest repeated, before its kill |\n|---|---|---|---|---|"
    )
    print(f"| {len(kills)} | {resumed == unbroken} | {len(last):,} | {len(lost)} | {max(ages, default=0):.2f} s |")


def reopen_for_each_batch(budget):
    """Returns the number of batches, and the CPU time."""
    problem, batches, began = bowl(evaluate=None), 0, time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        while True:
            with lk.Run(problem, budget=budget, journal=Path(folder, "run.db")) as run:
                if run.finished:
                    return batches, time.process_time() - began
                for job in run.ask(budget):
                    run.tell(job.id, bowl_cost(job.hypothesis, job.case))
            batches += 1


def time_reopening():
    reopen_for_each_batch(120)  # This pays for the imports.
    print("\n| budget | batches | CPU time |\n|---|---|---|")
    for budget in (120, 1200):
        batches, seconds = reopen_for_each_batch(budget)
        print(f"| {budget:,} | {batches} | {seconds:.2f} s |")


if __name__ == "__main__":
    kill_and_resume()
    time_reopening()

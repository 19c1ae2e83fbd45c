"""The share of a run's time that `report=` takes. Run: python -m tests.benchmarks.live_page"""

import tempfile
import time
import timeit
from pathlib import Path
from unittest import mock

import learnkit as lk
from learnkit.learning import live
from learnkit.spaces import Parameters, Real

SECONDS = 30


def problem(subdomains, delay):
    def evaluate(hypothesis, case):
        if delay:
            time.sleep(delay)
        return 1 + sum((value - 0.3) ** 2 for value in hypothesis.values()) + case % 7

    names = [f"x{number}" for number in range(10)]
    families = {f"family {number}": float for number in range(subdomains)}
    return lk.Problem(Parameters(dict.fromkeys(names, Real(0, 1))), dict.fromkeys(names, 0.9), families, evaluate)


def timed(function, seconds):
    def call(*args, **keywords):
        began = time.perf_counter()
        function(*args, **keywords)
        seconds.append(time.perf_counter() - began)

    return call


def listening_seconds():
    """What an evaluation pays when no page is due."""
    page = live.LivePage(None, None)
    page._due = float("inf")
    return min(timeit.repeat(lambda: page.on_observation(None, None, 0.0, None), number=10_000)) / 10_000


def measure(subdomains, delay):
    pages, writes = [], []
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(live.LivePage, "write", timed(live.LivePage.write, pages)),
        mock.patch.object(live, "write_page", timed(live.write_page, writes)),
    ):
        began = time.perf_counter()
        result = lk.learn(problem(subdomains, delay), seconds=SECONDS, report=Path(folder, "run.html"))
        whole = time.perf_counter() - began
    during = sum(pages) + result.evaluations * listening_seconds()
    print(
        f"{subdomains} subdomains, {1000 * delay:g} ms an evaluation: {result.evaluations:,} evaluations in "
        f"{whole:.0f} s; {len(pages)} live pages took {during / whole:.2%}, and the last page {writes[-1] / whole:.2%}"
    )


if __name__ == "__main__":
    for setting in ((4, 0.01), (4, 0), (40, 0)):
        measure(*setting)

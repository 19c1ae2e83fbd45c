"""The learners from episodes: python -m tests.benchmarks.learners [multiplexer] [corridor] [lists] [control]"""

import itertools
import statistics
import sys
import time

import numpy as np

import learnkit as lk
from learnkit import credit
from learnkit.domains import corridor, multiplexer, pole, truck

SEEDS = range(5)
MULTIPLEXERS = {6: (400, 5_000), 11: (800, 16_000), 20: (2_000, 55_000)}  # bits: rules held, most trials


def table(header, rows):
    for row in itertools.chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def solves(hypothesis, bits):
    """Whether a rule list is right on every one of the 2**bits inputs."""
    messages = np.arange(2**bits)
    address = bits.bit_length() - 1
    selected = sum((messages >> place & 1) << (address - 1 - place) for place in range(address))
    decided = np.zeros_like(messages)
    for mask, pattern, action in reversed(hypothesis.rules):
        decided[messages & mask == pattern] = action
    return bool((decided == messages >> (address + selected) & 1).all())


class UntilSolved:
    """Stops a classifier system at its first perfect snapshot, and notes the trials and the CPU time to there."""

    def __init__(self, bits, size):
        self.bits, self.size = bits, size

    def search(self, lab):
        budget, seconds, start = lab.remaining, 0.0, time.process_time()
        for shortlist in lk.strategy("classifier-system", size=self.size).search(lab):
            seconds += time.process_time() - start
            solved = solves(shortlist[0], self.bits)
            lab.note("run", {"trials": budget - lab.remaining, "seconds": seconds, "solved": solved})
            yield shortlist[:1]
            if solved:
                return
            start = time.process_time()


def peer_speed(bits, size, trials):
    """scikit-XCS's trials a CPU second, at its default settings, counting its exploiting trials too."""
    from skXCS import XCS

    signals = np.random.default_rng(0).integers(2, size=(2048, bits))
    answers = np.array([multiplexer.answer(tuple(signal)) for signal in signals.tolist()])
    start = time.process_time()
    XCS(learning_iterations=trials, N=size, random_state=0).fit(signals, answers)
    return trials / (time.process_time() - start)


def multiplexer_rows():
    for bits, (size, most) in MULTIPLEXERS.items():
        problem = multiplexer.problem(bits)
        runs = [lk.learn(problem, UntilSolved(bits, size), budget=2 * most, seed=seed).notes["run"] for seed in SEEDS]
        trials = [run["trials"] if run["solved"] else float("inf") for run in runs]
        speed = sum(run["trials"] for run in runs) / sum(run["seconds"] for run in runs)
        median = statistics.median(trials)
        peer = peer_speed(bits, size, min(median, most))
        yield (
            f"{bits} ({size:,})",
            f"{median:,}",
            f"{max(trials):,}",
            f"{speed:,.0f}",
            f"{peer:,.0f}",
            f"{speed / peer:.1f}",
        )


def corridor_rows():
    methods = [credit.LastDecision, credit.BucketBrigade, credit.Window, credit.ProfitSharing, credit.TDLambda]
    for method in [*methods, credit.Inferred]:
        strategy = lk.strategy("classifier-system", method=method)
        results = [lk.learn(corridor.problem(), strategy, budget=corridor.BUDGET, seed=seed) for seed in SEEDS]
        learned = [result.verdict.hypothesis or result.best for result in results]
        takes = [sum(policy(corridor.sight(thing)) == "take" for policy in learned) for thing in corridor.THINGS]
        yield method.__name__, *takes, sum(result.accepted for result in results)


def run_row(problem, strategy, budget):
    """Runs accepted, the median improvement of the best finalist, and the CPU seconds of the slowest run."""
    results, seconds = [], []
    for seed in SEEDS:
        start = time.process_time()
        results.append(lk.learn(problem, strategy, budget=budget, seed=seed))
        seconds.append(time.process_time() - start)
    gains = [np.mean([part.mean for part in result.verdict.subdomains.values()] or [0]) for result in results]
    accepted = sum(result.accepted for result in results)
    return strategy, f"{budget:,}", accepted, f"{statistics.median(gains):+.2f}", f"{max(seconds):.0f}"


def list_rows():
    for name, problem, budget in [
        ("6-bit multiplexer", multiplexer.problem(6), 40_000),
        ("corridor", corridor.problem(), 2000),
    ]:
        for strategy in ("rule-lists", "hybrid-rule-lists"):
            yield name, *run_row(problem, strategy, budget)


def control_rows():
    yield "pole", *run_row(pole.problem(), pole.STRATEGY, pole.BUDGET)
    yield "truck", *run_row(truck.problem(), truck.STRATEGY, truck.BUDGET)
    yield "pole", *run_row(pole.problem(), "actor-critic", 1500)
    yield "truck", *run_row(truck.problem(), "actor-critic", 5000)


def main(topics=()):
    runs = ["problem", "strategy", "budget", "accepted of 5", "median improvement", "most CPU s"]
    tables = {
        "multiplexer": (["bits (rules)", "median trials", "most", "trials/s", "scikit-XCS", "ratio"], multiplexer_rows),
        "corridor": (["method: runs of 5 that take", *corridor.THINGS, "accepted"], corridor_rows),
        "lists": (runs, list_rows),
        "control": (runs, control_rows),
    }
    for topic in topics or tables:
        header, rows = tables[topic]
        table(header, rows())


if __name__ == "__main__":
    main(sys.argv[1:])

"""The default search on programs with many parameters, on decision rules from the literature, and its own time."""

import argparse
import math
import time

import numpy as np

import learnkit as lk
from learnkit.spaces import Choice, Parameters, Real
from tests.benchmarks.tuning import open_arena


def many_parameters(seeds):
    tasks, contest = open_arena("many_parameters").MANY, open_arena("few_cases")
    for name, task in tasks.items():
        for tuner in ("learnkit", "one-at-a-time", "optuna"):
            print(name, tuner, contest.means(task, tuner, 1000, range(seeds)), flush=True)


def rules(seeds):
    classics = open_arena("classics")
    for name in ("tetris", "tetris-1500", "caches"):
        for learner in ("population", "cma-es"):
            print(name, learner, f"{np.mean(classics.scores(classics.CLASSICS[name], learner, range(seeds))):.4g}")


def own_time(seeds):
    """Milliseconds of CPU time for each evaluation, with four subdomains and a nearly free `evaluate`."""
    rng = np.random.default_rng(0)

    def evaluate(point, case):
        return (1 + sum((point[f"x{axis}"] - 0.7) ** 2 for axis in range(6))) * math.exp(rng.normal(0, 0.2))

    for count, dimension in ((6, Real(0, 1)), (100, Real(0, 1)), (100, Choice([0, 1]))):
        space = Parameters({f"x{axis}": dimension for axis in range(count)})
        subdomains = {name: lambda index, name=name: (name, index) for name in "abcd"}
        problem = lk.Problem(space, dict.fromkeys(space.dimensions, 0), subdomains, evaluate)
        for budget in (3000, 30_000):
            start = time.process_time()
            evaluations = lk.learn(problem, budget=budget, progress=False).evaluations
            each = 1000 * (time.process_time() - start) / evaluations
            print(f"{count} of {dimension}, budget {budget:,}: {evaluations:,} evaluations, {each:.2f} ms", flush=True)


PARTS = {"many": many_parameters, "rules": rules, "time": own_time}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    for part in args.parts:
        PARTS[part](args.seeds)

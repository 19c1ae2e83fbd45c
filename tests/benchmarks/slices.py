"""How often the gate finds a loss that hides inside a subdomain, and what looking for one costs."""

import functools
import math

import attrs
import numpy as np

import learnkit as lk
from learnkit.domains import binpacking
from tests.problems import Labels, Nominate, chance

CASES, RUNS, NOISE_FEATURES = range(400), 100, 20
PACKING_RULE = "3.12*crowding + 8.62*left + 5.31*narrow + 0.0583*order + 19.6*waste + 4.97*sqrt(order) + 8.8*item*left"
LENGTHS = range(30, 211, 30)


def make_problem(seed, factors, noise):
    """The candidate's cost is the first of the `factors` times the incumbent's, or the second where `size` is small."""
    names = ["size", *(f"noise{number}" for number in range(NOISE_FEATURES))]
    values = np.random.default_rng(seed).random((len(CASES), len(names)))
    rows = [dict(zip(names, row, strict=True)) for row in values.tolist()]

    def cost(hypothesis, case):
        luck = math.exp(chance(seed, hypothesis, case).gauss(0, noise / math.sqrt(2)))
        return luck * (factors[rows[case]["size"] < 0.2] if hypothesis else 1.0)

    return lk.Problem(Labels(), 0, {"all": CASES}, cost, features=rows.__getitem__)


def by_learn(problem, seed):
    return lk.learn(problem, Nominate([1]), seed=seed).verdict


def by_confirm(problem, seed):
    return lk.confirm(problem, [1], seed=seed).verdict


def by_compare(problem, seed):
    results = {name: {case: problem.evaluate(name, case) for case in CASES} for name in (0, 1)}
    features = problem.features and {case: problem.features(case) for case in CASES}
    return lk.compare(results, baseline=0, features=features).verdict


def shares(judge, make, runs, feature):
    """The shares of runs that are accepted without features and with them, and that name a slice by this feature."""
    blind = [judge(attrs.evolve(make(seed), features=None), seed) for seed in range(runs)]
    verdicts = [judge(make(seed), seed) for seed in range(runs)]
    slices = [verdict.subdomains["all"].slice for verdict in verdicts]
    named = [found is not None and feature in found.condition for found in slices]
    columns = [verdict.accepted for verdict in blind], [verdict.accepted for verdict in verdicts], named
    return " | ".join(f"{np.mean(column):.0%}" for column in columns)


def packing_problem(seed):
    """Lists of 30 to 210 items as one subdomain."""

    def make(index):
        return binpacking.generate("or", LENGTHS[index // 2 % len(LENGTHS)], seed * 10**6 + index)

    return attrs.evolve(binpacking.problem(), subdomains={"all": make})


def by_packing(problem, seed):
    return lk.confirm(problem, [binpacking.rule(PACKING_RULE)], seed=seed, budget=3000).verdict


def main():
    print("| candidate | noise | call | accepted without features | with them | slice named |\n" + "|---" * 6 + "|")
    rows = [
        ("30% better, but 40% worse on a fifth", (0.7, 1.4), 0.3, (by_learn, by_confirm, by_compare)),
        ("30% better, but 40% worse on a fifth", (0.7, 1.4), 0.5, (by_learn, by_confirm, by_compare)),
        ("7% better everywhere", (0.93, 0.93), 0.5, (by_learn, by_compare)),
        ("30% better, and no better on a fifth", (0.7, 1.0), 0.5, (by_learn, by_compare)),
    ]
    for label, factors, noise, judges in rows:
        make = functools.partial(make_problem, factors=factors, noise=noise)
        for judge in judges:
            call = judge.__name__.removeprefix("by_")
            print(f"| {label} | {noise} | `{call}` | {shares(judge, make, RUNS, 'size')} |", flush=True)
    cells = shares(by_packing, packing_problem, 20, "length")
    print(f"| a learned bin-packing rule on 30 to 210 items | | `confirm` | {cells} |")


if __name__ == "__main__":
    main()

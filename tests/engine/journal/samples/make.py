"""The problems of the sample journals. Run as a script under a release, it writes that release's samples.

python tests/engine/journal/samples/make.py FOLDER VERSION
"""

import contextlib
import math
import sys
from pathlib import Path

import attrs
import numpy as np

import learnkit as lk
from learnkit import spaces
from learnkit.spaces import Choice, Parameters, Real


def shifted(by):
    return lambda x: x + by


def cost(hypothesis, case):
    number = case(0) if callable(case) else case[0]
    return 1 + (hypothesis["x"] - 0.3) ** 2 + (number * 7 + round(1000 * hypothesis["x"])) % 13 / 20


def problem(evaluate=cost, functions=False):
    """One subdomain has long cases, and the other may have functions: both had other ids in version 1."""
    subdomains = {
        "long": [(n, list(range(2000))) for n in range(60)],
        "other": [shifted(n) if functions else (n,) for n in range(100, 160)],
    }
    return lk.Problem(Parameters({"x": Real(0, 1)}), {"x": 0.9}, subdomains, evaluate)


class Interrupted:
    left = 0

    def __call__(self, hypothesis, case):
        Interrupted.left -= 1
        if not Interrupted.left:
            raise KeyboardInterrupt
        return cost(hypothesis, case)


def pick_cheap(policy, seed):
    total = 0.0
    for options in np.random.default_rng(seed).uniform(1, 2, (10, 3, 2)):
        price = options[policy.choose(options), 0]
        policy.feedback(-price)
        total += price
    return total


def learn_decisions(journal):
    """A run that keeps traces, which are new in version 2."""
    space = spaces.Decisions(["price", "colour"])
    problem = lk.Problem(space, space.parse("colour"), {"all": range(60)}, pick_cheap)
    return lk.learn(problem, "credit", budget=80, journal=journal)


def learn_texts(journal, propose):
    """A run that keeps a proposer's replies, which are new in version 2."""
    problem = lk.Problem(spaces.Text(), "4", {"all": range(200, 260)}, lambda text, size: size / int(text) + int(text))
    return lk.learn(problem, lk.strategy("proposer", propose=propose, proposals=2), budget=200, journal=journal)


def learn_weeks(journal):
    """A run whose space and incumbent have changed, which version 3 allows. Each call is a week."""
    first = problem()
    grown = attrs.evolve(
        first,
        space=Parameters({"x": Real(0, 2), "f": Choice([math.sin, math.cos])}),
        incumbent={"x": 1.5, "f": math.cos},
    )
    gate = lk.Gate(max_cases=10)
    if not Path(journal).exists():
        lk.learn(first, budget=150, gate=gate, journal=journal)
    return lk.learn(grown, budget=300, gate=gate, journal=journal)


def main(folder, version):
    for name, calls, functions in (("searching", 120, False), ("confirming", 250, False), ("functions", 120, True)):
        Interrupted.left = calls
        with contextlib.suppress(KeyboardInterrupt):
            journal = Path(folder, f"journal-{version}-{name}.db")
            lk.learn(problem(Interrupted(), functions), budget=300, journal=journal)
    if version == "3":
        learn_weeks(Path(folder, "journal-3-weeks.db"))
    if version == "2":
        learn_decisions(Path(folder, f"journal-{version}-decisions.db"))
        result = learn_texts(Path(folder, f"journal-{version}-texts.db"), lambda brief: str(8 << brief.number))
        lk.save(Path(folder, "hypotheses-by-subdomain-1.json"), spaces.Text(), result.proven)


if __name__ == "__main__":
    main(*sys.argv[1:])

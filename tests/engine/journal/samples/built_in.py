"""A short run for each built-in space, domain and strategy. As a script, it writes their journals into an archive.

python -m tests.engine.journal.samples.built_in tests/engine/journal/samples/built-in-VERSION.zip
"""

import math
import operator
import sys
import tempfile
import zipfile
from pathlib import Path

import networkx as nx

import learnkit as lk
from learnkit import credit, spaces
from learnkit.domains import binpacking, corridor, gym, jobshop, multiplexer, pole, programs, proofs, truck
from learnkit.spaces import Choice, Integer, Parameters, Real
from strategies import Lexicase, Tournament, Variation
from tests.engine.journal.samples.make import pick_cheap

SCENARIO = """
command = "sh solve.sh {instance} {size} {parameters}"
pattern = 'cost (\\S+)'

[instances]
all = "*.txt"

[parameters]
size = { integer = [1, 50], default = 40 }
kind = { choice = ["swap", "insert"], default = "swap" }
heat = { real = [0.01, 10], log = true, default = 1.0, when = "kind == 'swap'" }
"""


def settings():
    space = Parameters(
        {"x": Real(0, 1, digits=3), "n": Integer(1, 9, log=True), "f": Choice([math.sin, math.cos, abs])},
        conditions={"n": "x > 0.5"},
        forbidden=["x < 0.01"],
    )
    return lk.Problem(space, {"x": 0.9, "n": 3, "f": math.cos}, {"all": range(1, 61)}, settings_cost)


def settings_cost(hypothesis, case):
    return case * (0.1 + hypothesis["f"](hypothesis["x"]))


class Wrapper:
    """A user's space that holds a built-in one."""

    def __init__(self):
        self.inner = Parameters({"x": Real(0, 1)})

    def sample(self, rng):
        return self.inner.sample(rng)["x"]

    def mutate(self, hypothesis, rng):
        return self.inner.mutate({"x": hypothesis}, rng)["x"]


class Named(Parameters):
    """A user's space that extends a built-in one."""

    def __init__(self):
        super().__init__({"x": Real(0, 1)})
        self.title = "mine"


def formula():
    space = spaces.Formula(["x", "y"])
    return lk.Problem(space, space.parse("x"), {"all": range(60)}, lambda h, n: 1 + abs(h(x=n, y=2) - 2 * n))


def less(a: float, b: float) -> bool:
    return a < b


def pick(test: bool, yes: float, no: float) -> float:
    return yes if test else no


def trees():
    space = spaces.Trees([less, pick], inputs={"load": float}, returns=float, constants={float: Real(-2, 2)})
    return lk.Problem(space, space.parse("load"), {"all": range(60)}, lambda tree, n: 1 + abs(tree(n / 10) - 1))


def decisions():
    space = spaces.Decisions(["price", "colour"])
    return lk.Problem(space, space.parse("colour"), {"all": range(60)}, pick_cheap)


def weather(kind, *labels):
    attributes = {
        "sky": spaces.Options(["sun", "rain", "snow"]),
        "day": nx.DiGraph([("any", "weekend"), ("weekend", "sat"), ("weekend", "sun"), ("any", "mon")]),
        "wind": spaces.Interval(0, 50),
    }
    skies, days = ("sun", "rain", "snow"), ("sat", "sun", "mon")
    rows = [{"sky": sky, "day": day, "wind": wind} for sky in skies for day in days for wind in range(0, 50, 5)]
    return lk.Problem.from_examples(kind(attributes, *labels), [(row, row["sky"] == "sun") for row in rows])


def theory():
    text = "even(zero). even(s(s(X))) :- even(X)."
    return proofs.problem(
        text, lambda index: "even(" + "s(s(" * (3 + index % 2) + "zero" + "))" * (3 + index % 2) + ")"
    )


def texts():
    return lk.Problem(spaces.Text(), "4", {"all": range(200, 260)}, lambda text, size: size / int(text) + int(text))


def program(folder):
    (folder / "solve.sh").write_text('echo cost $(( $(cat "$1") + $2 ))')
    (folder / "scenario.toml").write_text(SCENARIO)
    for number in range(12):
        (folder / f"{number}.txt").write_text(str(number))
    return programs.problem(folder / "scenario.toml")


def runs(folder):
    """For each name, a function that gives the problem, the strategy and the budget."""
    named = lk.strategy
    return {
        "parameters": lambda: (settings(), "population", 150),
        "lexicase": lambda: (settings(), named("population", size=3, selection=Lexicase()), 100),
        "tournament": lambda: (settings(), named("population", selection=Tournament(3), variation=Variation()), 100),
        "explained": lambda: (settings(), credit.Explained("population"), 200),
        "wrapper": lambda: (lk.Problem(Wrapper(), 0.9, {"all": range(1, 61)}, operator.mul), "population", 100),
        "subclass": lambda: (
            lk.Problem(Named(), {"x": 0.9}, {"all": range(60)}, lambda h, _: 1 + h["x"]),
            "population",
            100,
        ),
        "formula": lambda: (formula(), "population", 150),
        "trees": lambda: (trees(), "population", 150),
        "decisions": lambda: (decisions(), "credit", 100),
        "depth-first": lambda: (weather(spaces.Conjunctions), "depth-first", 200),
        "breadth-first": lambda: (weather(spaces.Conjunctions), "breadth-first", 200),
        "version-space": lambda: (weather(spaces.Conjunctions), "version-space", 200),
        "production-rules": lambda: (weather(spaces.Rules, [True, False]), "production-rules", 200),
        "theory": lambda: (theory(), "explanation-based", 100),
        "texts": lambda: (texts(), named("proposer", propose=lambda brief: str(8 << brief.number), proposals=2), 100),
        "multiplexer": lambda: (multiplexer.problem(6), "rule-lists", 200),
        "corridor": lambda: (corridor.problem(6), "classifier-system", 100),
        "hybrid": lambda: (corridor.problem(6), "hybrid-rule-lists", 100),
        "pole": lambda: (pole.problem([1.0]), "actor-critic", 60),
        "truck": lambda: (truck.problem(), "population", 100),
        "gym": lambda: (gym.problem("CartPole-v1"), "population", 60),
        "jobshop": lambda: (jobshop.problem(), "population", 200),
        "binpacking": lambda: (binpacking.problem(lengths=[120]), "population", 60),
        "program": lambda: (program(folder), "population", 60),
    }


def main(archive):
    with tempfile.TemporaryDirectory() as name, zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as journals:
        folder = Path(name)
        for name, run in runs(folder).items():
            problem, strategy, budget = run()
            result = lk.learn(problem, strategy, budget=budget, journal=folder / f"{name}.db")
            journals.write(folder / f"{name}.db", f"{name}.db")
            print(name, result.accepted, result.evaluations)


if __name__ == "__main__":
    main(sys.argv[1])

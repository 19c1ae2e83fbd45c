"""One of each kind of page, with awkward names in every place that takes one. The other page tests share them."""

import contextlib
import functools
import random
import tempfile
from pathlib import Path

import attrs
import numpy as np
import pytest

import learnkit as lk
from learnkit import credit
from learnkit.credit import run_experiment
from learnkit.domains import jobshop, proofs
from learnkit.domains.tables.concept import learn_concept
from learnkit.domains.tables.labelled import labelled
from learnkit.domains.tables.searching import for_rules
from learnkit.formats.tables import read_table
from learnkit.report import write_page
from learnkit.spaces import Parameters, Real

MARKUP = '<script>document.title="ran"</script><b id="bold">&amp;$x$'
LONG = "a_very_long_name_" * 8
SAMPLES = {}


def render(thing):
    with tempfile.TemporaryDirectory() as folder:
        write_page(path := Path(folder, "page.html"), thing)
        return path.read_text(encoding="utf-8")


def sample(build):
    SAMPLES[build.__name__] = functools.cache(build)
    return SAMPLES[build.__name__]


class Levels:
    def contains(self, level):
        return True

    def describe(self, level):
        return f"{MARKUP} level {level}"


def cost(level, case):
    slope, index = case
    if level < 0:
        raise ValueError(MARKUP)
    return (1000 + slope * level) * (1 + random.Random(f"{level} {index}").random() / 50)


def problem(slopes=None):
    slopes = slopes or {MARKUP: -5, LONG: -10, "plain": -20}
    subdomains = {name: functools.partial(lambda *case: case, slope) for name, slope in slopes.items()}
    return lk.Problem(Levels(), 0, subdomains, cost)


@attrs.frozen
class Ladder:
    """Each level is the child of the one below. One more fails."""

    top: int = 20
    notes: dict = attrs.field(factory=dict)
    interrupt: bool = False

    def search(self, lab):
        for name, data in self.notes.items():
            lab.note(name, data)
        cases = lab.cases(1)
        for level in range(1, self.top + 1):
            lab.derive(level, level - 1)
        lab.test(range(-1, self.top + 1), cases)
        if self.interrupt:
            raise KeyboardInterrupt
        yield [self.top, self.top // 2]


NOTES = {
    "curves": {"x": MARKUP, "y": LONG, "series": {MARKUP: [[0, 1], [1, None], [2, 3], [3, 2]], LONG: [[1, 1]]}},
    "records": [{"name": MARKUP, MARKUP: 1.5, LONG: True}, {"name": "b", "list": [LONG] * 3}],
    MARKUP: {MARKUP: [MARKUP, LONG], "deep": {"deeper": {"deepest": [1, 2]}}, "rows": [{"a": 1, "b": LONG}]},
}


def noting(notes):
    return lk.learn(problem(), Ladder(1, notes), budget=200)


@sample
def accepted():
    return lk.learn(problem(), Ladder(notes=NOTES), budget=3000)


@sample
def refused():
    return lk.learn(problem({"plain": -5, MARKUP: 2}), Ladder(), budget=3000)


@sample
def empty():
    return lk.learn(problem(), Ladder(0), budget=200)


@sample
def unfinished():
    with tempfile.TemporaryDirectory() as folder:
        with contextlib.suppress(KeyboardInterrupt):
            lk.learn(problem(), Ladder(interrupt=True), budget=3000, journal=Path(folder, "run.db"))
        return lk.read_journal(Path(folder, "run.db"))


@sample
def huge():
    slopes = {f"subdomain {number}": -1 - number / 10 for number in range(40)}
    step = {"goal": LONG, "clause": MARKUP, "source": "theory", "operational": False}
    gains = dict.fromkeys(slopes, 0.01)
    parts = [{"part": f"part {n}", "credit": 0.01, "error": None, "credits": gains} for n in range(500)]
    notes = {
        "records": [{"row": number} for number in range(10_000)],
        "proof": {"nodes": [step | {"id": n, "parent": n - 1 if n else None} for n in range(2_000)]},
        "credit": {"method": "guess", "basis": "", "parts": parts, "gain": gains, "base": gains},
        "curves": {"x": "x", "y": "y", "series": {str(n): [[x, x * n] for x in range(300)] for n in range(60)}},
        "text": "word " * 100_000,
    }
    return lk.learn(problem(slopes), Ladder(130, notes), budget=12_000, gate=lk.Gate(max_cases=12, tolerance=0.01))


@attrs.frozen
class Suggest:
    hypothesis: dict

    def search(self, lab):
        yield [lab.space.decode(self.hypothesis)]


@sample
def explained():
    space = Parameters({"x": Real(0, 1), LONG: Real(0, 1)})
    subdomains = {MARKUP: float, "plain": lambda index: -float(index)}
    tuning = lk.Problem(space, {"x": 1.0, LONG: 1.0}, subdomains, lambda h, case: 1 + case % 3 + h["x"] + h[LONG] / 2)
    return lk.learn(tuning, credit.Explained(Suggest({"x": 0.25, LONG: 0.5})), budget=1500)


SAMPLES["credit"] = functools.cache(lambda: credit.structural(explained(), budget=200))


@sample
def job_shop():
    shops = jobshop.problem([jobshop.generate(6, 4, index) for index in range(20)])
    return lk.confirm(shops, [jobshop.rule("time")], budget=100)


@sample
def proved():
    theory = """
        safe(X) :- broken(X), mended(X).
        safe(X) :- light(X), stable(X).
        light(X) :- plastic(X).
        stable(X) :- flat(X), wide(X).
    """
    queries = [f"plastic(c{n}). flat(c{n}). wide(c{n}). ?- safe(c{n})." for n in range(30)]
    return lk.learn(proofs.problem(theory, {MARKUP: queries}), "explanation-based", budget=300)


@sample
def comparison():
    rng = np.random.default_rng(0)
    rows = [
        {"case": f"{group}{case}", "subdomain": group, "old": 10.0, MARKUP: rng.normal(mean), LONG: rng.normal(11)}
        for group, mean, cases in ((MARKUP, 7, 12), (LONG, 10, 12), ("lone", 5, 1))
        for case in range(cases)
    ]
    return lk.compare(rows, baseline="old", orderings=True)


class Wild:
    def update(self, episode):
        pass

    def effects(self, episode):
        return np.full(len(episode.rewards), np.inf)


@sample
def experiment():
    methods = {"last": "last-decision", MARKUP: "td-lambda", "wild": Wild, "one": "leave-one-out", LONG: "shapley"}
    return run_experiment(["key", "gates"], methods, episodes=30, seeds=3)


def _concept(gate, strategy):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        path.write_text("sky,wind,label\n" + "<script>,weak,yes\nrain,weak,no\nrain,strong,no\n" * 40)
        data = labelled(read_table(path), "label")
    return learn_concept(data, for_rules(lk.strategy(strategy), None), incumbent=None, gate=gate)


SAMPLES["concept"] = functools.cache(lambda: _concept(lk.Gate(), "production-rules"))
SAMPLES["unconfirmed"] = functools.cache(lambda: _concept(None, "version-space"))


@pytest.mark.parametrize("name", SAMPLES)
def test_no_page_has_a_script_a_link_or_a_missing_number(name):
    page = render(SAMPLES[name]())
    for unwanted in ("<script", "<b id", "http:", "https:", "url(", "nan%", "inf%", ">None<"):
        assert unwanted not in page

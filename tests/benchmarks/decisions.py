"""The strategy `credit` on simulators that ask for decisions: its gains, its need of feedback, its time and memory.

python -m tests.benchmarks.decisions classics --tasks stock caches-addressed
python -m tests.benchmarks.decisions contest --budget 300
python -m tests.benchmarks.decisions curves --tasks stock --seeds 0 1
python -m tests.benchmarks.decisions speed memory
"""

import argparse
import dataclasses
import sys
import time
import timeit
import tracemalloc

import attrs
import numpy as np

import learnkit as lk
from learnkit.display import Chart, Series, as_svg
from learnkit.spaces import Decisions, ExploringRule
from tests.support import ROOT, shared

sys.path.insert(0, str(shared("arena")))
import decision_contest
from decisions import SIMULATORS

METHODS = ["last-decision", "window", "profit-sharing", "bucket-brigade", "td-lambda", "gae", "model-based", "inferred"]


@attrs.frozen
class Silent:
    """Passes on the decisions, but no feedback."""

    policy: object

    def choose(self, options):
        return self.policy.choose(options)

    def feedback(self, reward, to=None):
        pass


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def classics(args):
    import classics as arena  # It needs numba.

    row("task", "mean", "by seed")
    for name in args.tasks or arena.CLASSICS:
        found = arena.scores(arena.CLASSICS[name], "credit", args.seeds)
        row(name, f"{np.mean(found):.4g}", " ".join(f"{one:.4g}" for one in found))


def contest(args):
    row("simulator", "runs", "safe gain", "regressed", "TSPLIB")
    for budget in args.budget or [300, 3000]:
        for name in args.tasks or SIMULATORS:
            runs = [decision_contest.play(SIMULATORS[name], "credit", budget, seed) for seed in args.seeds]
            gap = f"{np.mean([run['tsplib'] for run in runs]):.1f}%" if name == "tour" else ""
            regressed = f"{sum(bool(run['regressed']) for run in runs)} of {len(runs)}"
            row(name, budget, f"{np.mean([run['safe_gain'] for run in runs]):.3f}", regressed, gap)


def curves(args):
    """The result against runs, for each temporal method, without feedback, and for CMA-ES."""
    import classics as arena

    for name in args.tasks or ["stock", "caches-addressed"]:
        task = arena.CLASSICS[name]
        families = {key: lambda policy, case, run=run: run(Silent(policy), case) for key, run in task.families.items()}
        learners = {"default": (task, lk.strategy("credit"))}
        if name == "stock":  # Feedback that is addressed needs no temporal method.
            learners |= {method: (task, lk.strategy("credit", method=method)) for method in METHODS}
        learners |= {"no feedback": (dataclasses.replace(task, families=families), "credit"), "CMA-ES": (task, None)}
        series = []
        for label, (own, strategy) in learners.items():
            points = []
            for budget in args.budget or [30, 60, 90, 180]:
                sized = dataclasses.replace(own, budget=budget)
                rules = [
                    by_cma(arena, sized, seed) if strategy is None else arena.by_learnkit(strategy, sized, seed)
                    for seed in args.seeds
                ]
                points.append((budget, float(np.mean([task.score(rule) for rule in rules]))))
            row(name, label, *(f"{budget}: {score:.4g}" for budget, score in points))
            series.append(Series(label, points))
        chart = Chart(
            title=name, across="runs", up="cost" if name == "stock" else "miss ratio", series=series, log_x=True
        )
        (ROOT / f"docs/figures/credit-{name}.svg").write_text(as_svg(chart), encoding="utf-8")


def by_cma(arena, task, seed):
    """CMA-ES searches a linear rule. On `stock` it is given the squares and products that the task needs."""
    if task.incumbent != arena.STOCK.incumbent:
        return arena.by_cma(task, seed)

    def expanded(options):
        order, position, stock, last = ((options - [5, 25, 5, 5]) / [3, 3, 3, 1]).T
        return np.column_stack([-(position**2), position, order, order**2, order * stock, order * last])

    @attrs.frozen
    class Expanding(Silent):
        def choose(self, options):
            return self.policy.choose(expanded(options))

    families = {key: lambda policy, case, run=run: run(Expanding(policy), case) for key, run in task.families.items()}
    linear = dataclasses.replace(task, features=tuple("abcdef"), incumbent="a", families=families)
    return Expanding(arena.by_cma(linear, seed))


def speed(_):
    rng, space = np.random.default_rng(0), Decisions(list("abcdefgh"))
    options, weights = rng.random((8, 8)), rng.random(8)
    rules = {
        "8 features": " + ".join(f"{weight}*{name}" for weight, name in zip(weights, space.features, strict=True)),
        "5 features and 5 products": "a - b + c - d + e + a*b - c*d + e*f - g*h + a*a",
        "10 terms of every kind": "a - b + c + d*e - f*g + min(a, h) - max(b, 0.5) + c/d - e/(f + 0.2) + g*min(h, 0.9)",
    }
    row("rule", "time of `choose`, in times `int(np.argmax(options @ weights))`")
    for label, text in rules.items():
        rule = space.parse(text)
        calls = (lambda rule=rule: rule.choose(options), lambda: int(np.argmax(options @ weights)))
        times = [[timeit.timeit(call, number=2000, timer=time.process_time) for call in calls] for _ in range(15)]
        own, plain = np.min(times, axis=0)
        row(label, f"{own / plain:.1f}")

    offers, inside = rng.random((5000, 8, 8)), []
    costs = (offers @ weights + offers[:, :, 0] * offers[:, :, 1]).tolist()

    def evaluate(policy, case):
        start, total = time.process_time(), 0.0
        for place in np.random.default_rng(case).integers(len(offers), size=len(offers)).tolist():
            cost = costs[place][policy.choose(offers[place])]
            policy.feedback(-cost)
            total += cost
        inside.append((hasattr(policy, "trace"), time.process_time() - start))
        return total

    problem = lk.Problem(space, space.parse("-a"), {"all": lambda case: case}, evaluate)
    lk.learn(problem, "credit", budget=20, progress=False)  # So that imports are not counted.
    inside.clear()
    start = time.process_time()
    lk.learn(problem, "credit", budget=60, progress=False)
    outside = time.process_time() - start - sum(seconds for _, seconds in inside)
    exploring = [seconds for recorded, seconds in inside if recorded]
    unit = 1e6 / len(offers) / len(exploring)
    print(f"\nAn explored decision: {sum(exploring) * unit:.1f} µs in the run, and {outside * unit:.1f} µs after it.")


def memory(_):
    space, offers = Decisions(["cost", "size", "noise"]), np.random.default_rng(0).random((1000, 4, 3))
    rule = ExploringRule(
        rule=space.parse("-cost"), perturbation=space.parse("size"), temperature=0.1, leeway=1, recorded=16_384, label=0
    )
    row("decisions", "peak memory", "trace")
    for decisions in (100_000, 1_000_000):
        tracemalloc.start()
        recorder = rule.start_recording(0)
        for number in range(decisions):
            recorder.feedback(recorder.choose(offers[number % len(offers)]), to=number // 2)
        size = len(recorder.trace())
        row(f"{decisions:,}", f"{tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB", f"{size / 1e6:.1f} MB")
        tracemalloc.stop()


if __name__ == "__main__":
    parts = {part.__name__: part for part in (classics, contest, curves, speed, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; by default all")
    parser.add_argument("--tasks", nargs="+")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5))
    parser.add_argument("--budget", nargs="+", type=int)
    arguments = parser.parse_args()
    for part in arguments.parts or parts:
        parts[part](arguments)

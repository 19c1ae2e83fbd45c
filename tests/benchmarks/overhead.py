"""The engine's own CPU time an evaluation, beside DEAP's and Optuna's, with a nearly free `evaluate`."""

import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import learnkit as lk
from learnkit.spaces import Parameters, Real
from tests.problems import HillClimb
from tests.support import ROOT

NAMES = "abcdef"
RELEASE = "501bc97"


def cost(values, case):
    return 1 + sum((value - 0.3) ** 2 for value in values) + hash((*values, case)) % 1000 / 10_000


def learnkit(strategy, budget, **settings):
    problem = lk.Problem(
        Parameters(dict.fromkeys(NAMES, Real(0, 1))),
        dict.fromkeys(NAMES, 0.8),
        {f"family {n}": lambda index, n=n: 4 * index + n for n in range(4)},
        lambda hypothesis, case: cost(hypothesis.values(), case),
    )
    return lk.learn(problem, strategy, budget=budget, **settings).evaluations


def deap(budget):
    from deap import algorithms, base, creator, tools

    creator.create("Fitness", base.Fitness, weights=(-1.0,))
    creator.create("Individual", list, fitness=creator.Fitness)
    toolbox = base.Toolbox()
    toolbox.register("evaluate", lambda individual: (cost(individual, 0),))
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=0.1, indpb=0.2)
    toolbox.register("select", tools.selTournament, tournsize=3)
    population = [creator.Individual(random.random() for _ in NAMES) for _ in range(100)]
    _, log = algorithms.eaSimple(population, toolbox, cxpb=0.5, mutpb=0.2, ngen=budget // 60, verbose=False)
    return sum(log.select("nevals"))


def optuna(budget):
    """TPE with the Wilcoxon pruner over 40 cases, as Optuna's documentation advises for this job."""
    import optuna

    calls = 0

    def objective(trial):
        nonlocal calls
        values, costs = [trial.suggest_float(name, 0, 1) for name in NAMES], []
        for case in random.sample(range(40), 40):
            calls += 1
            costs.append(cost(values, case) + 1e-9 * random.random())
            trial.report(costs[-1], case)
            if trial.should_prune():
                break
        return statistics.fmean(costs)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0), pruner=optuna.pruners.WilcoxonPruner())
    while calls < budget:
        study.optimize(objective, n_trials=1)
    return calls


def report(label, run, *arguments, **settings):
    start = time.process_time()
    evaluations = run(*arguments, **settings)
    print(f"| {label} | {evaluations:,} | {1000 * (time.process_time() - start) / evaluations:.4f} |", flush=True)


def side_by_side():
    """This checkout and the last release take turns in processes of their own; the least time of each counts."""
    script = (
        "import sys, time; from tests.benchmarks.overhead import HillClimb, learnkit\n"
        "learnkit(HillClimb(), 1000); start = time.process_time()\n"
        "count = learnkit(HillClimb(), 200_000, **({'journal': sys.argv[1]} if sys.argv[1:] else {}))\n"
        "print((time.process_time() - start) / count)"
    )
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "archive", "-o", f"{folder}/old.tar", RELEASE], cwd=ROOT, check=True)
        shutil.unpack_archive(f"{folder}/old.tar", f"{folder}/old")
        for label, journalled in (("without a journal", False), ("with one", True)):
            times = {ROOT: [], f"{folder}/old": []}
            for turn, tree in enumerate([*times] * 5):
                command = [sys.executable, "-c", script, *[f"{folder}/{turn}.db"] * journalled]
                times[tree].append(float(subprocess.check_output(command, cwd=tree)))
            now, then = map(min, times.values())
            print(f"Hill climbing {label}: {now / then:.2f} times the time of {RELEASE}.", flush=True)


def bytes_an_evaluation():
    learnkit(HillClimb(), 1000)  # imports
    tracemalloc.start()
    evaluations = learnkit(HillClimb(), 200_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"Peak memory: {peak / evaluations:.0f} bytes an evaluation.\n", flush=True)


def main():
    side_by_side()
    bytes_an_evaluation()
    random.seed(0)
    learnkit("population", 100), optuna(50)  # imports
    print("| | evaluations | ms each |\n|---|---|---|")
    report("DEAP `eaSimple`", deap, 100_000)
    report("learnkit, hill climbing", learnkit, HillClimb(), 100_000)
    report("learnkit, hill climbing", learnkit, HillClimb(), 1_000_000)
    with tempfile.TemporaryDirectory() as folder:
        report("the same with a journal", learnkit, HillClimb(), 1_000_000, journal=Path(folder, "run.db"))
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    report("Optuna, TPE and Wilcoxon pruner", optuna, 3000)
    for budget in (3000, 100_000, 1_000_000):
        report("learnkit, `Population`", learnkit, "population", budget)
    print(f"\nPeak memory up to the journalled million: {memory:.0f} MB.")
    times = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "learnkit", "--help"], stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - start)
    print(f"`learnkit --help`: {statistics.median(times):.2f} s.")


if __name__ == "__main__":
    main()

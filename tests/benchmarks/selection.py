"""Choosing by features: ASlib by ../shared/arena/selection.py, its time, its risk, and SCIP with hidden families."""

import argparse
import importlib
import math
import time

import attrs
import numpy as np

import learnkit as lk
from learnkit.spaces import Choice, Integer, Parameters, Real
from tests.benchmarks.tuning import open_arena


def aslib():
    arena = open_arena("selection")
    print("| scenario | `choose` | `guess` | rules | CPU seconds a fold |\n|---|---|---|---|---|")
    rows = []
    for folder in sorted(folder for folder in arena.DATA.iterdir() if folder.is_dir()):
        began = time.process_time()
        rows.append([*arena.gap_closed(folder).values(), (time.process_time() - began) / 10])
        print(
            f"| {folder.name} | {rows[-1][0]:.2f} | {rows[-1][1]:.2f} | {rows[-1][2]:.1f} | {rows[-1][3]:.1f} |",
            flush=True,
        )
    print("| mean | {:.3f} | {:.3f} | {:.1f} | {:.1f} |".format(*np.mean(rows, axis=0)))


def table_problem(costs, features):
    names = [f"feature {number}" for number in range(features.shape[1])]
    return lk.Problem(
        Parameters({"solver": Integer(0, costs.shape[1] - 1)}),
        {"solver": 0},
        {"all": range(len(costs))},
        lambda choice, case: costs[case, choice["solver"]],
        features=lambda case: dict(zip(names, features[case].tolist(), strict=True)),
    )


def scaling():
    """Eleven solvers, each of which is best where its own feature is large. The first size is that of ASP-POTASSCO."""
    for cases, count in (1300, 140), (13_000, 140), (1300, 1400):
        rng = np.random.default_rng(0)
        features = rng.random((cases, count))
        costs = np.exp(rng.normal(0, 0.5, (cases, 11)) - 2 * features[:, :11])
        began = time.process_time()
        lk.learn_selector(table_problem(costs, features), budget=costs.size)
        print(f"{cases:,} cases, {count:,} features: {time.process_time() - began:.1f} CPU seconds", flush=True)


def no_gain(runs=200):
    """Five solvers, of which none is better anywhere, on 200 cases with 50 features of noise."""
    noises = {
        "normal": lambda rng: rng.normal(0, 0.3, (200, 5)),
        "a bad tail": lambda rng: np.column_stack([np.zeros(200), rng.exponential(0.3, (200, 4)) - 0.3]),
    }
    for name, noise in noises.items():
        wrong = 0
        for seed in range(runs):
            rng = np.random.default_rng(seed)
            problem = table_problem(np.exp(noise(rng)), rng.random((200, 50)))
            wrong += bool(lk.learn_selector(problem, budget=1000, seed=seed).rules)
        print(f"{name}: a rule was proven in {wrong} of {runs} runs", flush=True)


def scip(seeds=3, budget=3000):
    """The gain on 60 unseen programs of each family. The learners get 300 programs in one heap, and their sizes."""
    arena, optuna = open_arena("many_parameters"), importlib.import_module("optuna")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    kinds = {"cat": Choice, "int": Integer, "real": Real}
    dimensions = arena.SCIP.params
    space = Parameters({name: kinds[kind](*rest) for name, (kind, *rest) in dimensions.items()})

    def cost(config, case):
        return arena._work(dict(config), *case)

    def sizes(case):
        matrix = arena._integer_program(*case)[1]
        return {"rows": matrix.shape[0], "columns": matrix.shape[1], "nonzeros": np.count_nonzero(matrix)}

    def by_optuna(cases, seed):
        """Each trial runs on the same 30 cases."""

        def objective(trial):
            suggest = {"int": trial.suggest_int, "real": trial.suggest_float}
            config = {
                name: trial.suggest_categorical(name, *rest)
                if kind == "cat"
                else suggest[kind](name, *rest[:2], log=rest[2])
                for name, (kind, *rest) in dimensions.items()
            }
            return np.mean([math.log(cost(config, case)) for case in cases[:30]])

        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
        study.enqueue_trial(arena.SCIP.default)
        study.optimize(objective, budget // 30)
        return study.best_params

    unseen = [(family, 10**6 + number) for number in range(60) for family in range(3)]
    default = np.array([cost(arena.SCIP.default, case) for case in unseen])

    def gain(choose):
        return np.log(default / [cost(choose(sizes(case)), case) for case in unseen]).mean()

    for seed in range(seeds):
        cases = [(family, 1000 * seed + number) for number in range(100) for family in range(3)]
        problem = lk.Problem(space, arena.SCIP.default, {"all": cases}, cost)
        selector = lk.learn_selector(attrs.evolve(problem, features=sizes), budget=budget, seed=seed)
        result, tuned = lk.learn(problem, budget=budget, seed=seed), by_optuna(cases, seed)
        gains = {"choose": gain(selector.choose), "the selector's guess": gain(selector.guess)}
        for name, single in {"learn's best": result.best, "learn's guess": result.guess, "Optuna": tuned}.items():
            gains[name] = gain(lambda _, single=single: single)
        print(f"seed {seed}:", ", ".join(f"{name} {value:.3f}" for name, value in gains.items()), flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (aslib, scaling, no_gain, scip)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    for name in parser.parse_args().parts or parts:
        parts[name]()

"""`Trees` with `Population` against DEAP's GP on three simulators, and the recovery of hidden rules.

python -m tests.benchmarks.trees --tasks balance --learners trees --seeds 0
python -m tests.benchmarks.trees --tasks hidden --seeds 0 1
"""

import argparse
import copy
import functools
import random
import sys
import time

import numpy as np

import learnkit as lk
from learnkit.spaces import Real, Trees
from tests.support import shared


def add(a: float, b: float) -> float:
    return a + b


def sub(a: float, b: float) -> float:
    return a - b


def mul(a: float, b: float) -> float:
    return a * b


def div(a: float, b: float) -> float:
    return a * b / (b * b + 1e-9)


def low(a: float, b: float) -> float:
    return np.minimum(a, b)


def high(a: float, b: float) -> float:
    return np.maximum(a, b)


def less(a: float, b: float) -> bool:
    return a < b


def pick(test: bool, yes: float, no: float) -> float:
    return np.where(test, yes, no)


ARITHMETIC = [add, sub, mul, div, low, high]
CONSTANTS = Real(-2, 2)
INCUMBENTS = {"balance": "sub(mul(0.1, speed), queue)", "shop": "weight_rate", "tour": "mul(-1, distance)"}
HIDDEN = [
    "pick(less(x, 0.4), mul(y, z), add(x, y))",
    "pick(less(y, z), mul(x, 1.7), sub(z, x))",
    "add(x, pick(less(z, -0.3), mul(y, y), z))",
]


@functools.cache
def arena():
    sys.path.insert(0, str(shared("arena")))
    import decisions

    return decisions


def policy(function):
    def priorities(options):
        values = function(*options.T)
        return values if np.ndim(values) else np.zeros(len(options))

    return arena().Highest(priorities)


def by_trees(simulator, budget, seed):
    """The accepted tree, or the incumbent, and its size. The budget includes the gate."""
    space = Trees(ARITHMETIC, dict.fromkeys(simulator.features, float), float, {float: CONSTANTS})
    cases = {family: [(family, case) for case in arena().TRAIN_CASES] for family in simulator.families}
    problem = lk.Problem(
        space,
        space.parse(INCUMBENTS[simulator.name]),
        cases,
        lambda tree, case: simulator.simulate(policy(tree), *case),
    )
    best = lk.learn(problem, budget=budget, seed=seed).best
    return best, best.size, str(best)


def by_deap(simulator, budget, seed, population=50):
    """GP as in DEAP's symbolic-regression example, with the incumbent in the first generation.

    Each generation runs on one new case of each family. The last fifth of the budget picks the best of the last
    generation's ten fittest, on new cases.
    """
    from deap import algorithms, base, gp, tools

    random.seed(seed)
    primitives = gp.PrimitiveSet("rule", len(simulator.features))
    primitives.renameArguments(**{f"ARG{place}": name for place, name in enumerate(simulator.features)})
    for function in ARITHMETIC:
        primitives.addPrimitive(function, 2)
    primitives.addEphemeralConstant("constant", functools.partial(random.uniform, CONSTANTS.low, CONSTANTS.high))

    class Cost(base.Fitness):
        weights = (-1.0,)

    def individual(nodes):
        tree = gp.PrimitiveTree(nodes)
        tree.fitness = Cost()
        return tree

    def rate(trees, count):
        """Trees that are alike run once. Returns the number of runs."""
        cases = [(family, random.choice(arena().TRAIN_CASES)) for family in simulator.families for _ in range(count)]
        rules = {str(tree): policy(gp.compile(tree, primitives)) for tree in trees}
        costs = {
            text: np.log([simulator.simulate(rule, *case) for case in cases]).mean() for text, rule in rules.items()
        }
        for tree in trees:
            tree.fitness.values = (costs[str(tree)],)
        return len(rules) * len(cases)

    toolbox, limit = base.Toolbox(), gp.staticLimit(key=lambda tree: tree.height, max_value=17)
    toolbox.register("clone", copy.deepcopy)
    toolbox.register("mate", limit(gp.cxOnePoint))
    toolbox.register(
        "mutate", limit(gp.mutUniform), expr=functools.partial(gp.genFull, min_=0, max_=2), pset=primitives
    )
    trees = [individual(gp.PrimitiveTree.from_string(INCUMBENTS[simulator.name], primitives))]
    trees += [individual(gp.genHalfAndHalf(primitives, 1, 3)) for _ in range(population - 1)]
    spent = rate(trees, 1)
    while spent + population * len(simulator.families) <= 0.8 * budget:
        trees = algorithms.varAnd(tools.selTournament(trees, population, tournsize=3), toolbox, 0.7, 0.2)
        spent += rate(trees, 1)
    finalists = tools.selBest(list({str(tree): tree for tree in trees}.values()), 10)
    rate(finalists, (budget - spent) // (len(finalists) * len(simulator.families)))
    (best,) = tools.selBest(finalists, 1)
    return gp.compile(best, primitives), len(best), str(best)


def points(index, count=50):
    return np.random.default_rng(index).uniform(-1, 1, (3, count))


def recover(text, budget, seed):
    """The learned tree, and its root mean squared error on new points as a share of the hidden rule's deviation."""
    space = Trees([add, sub, mul, less, pick], dict.fromkeys("xyz", float), float, {float: CONSTANTS})
    hidden = space.parse(text)

    def case(index):
        return points(index), hidden(*points(index))

    def error(tree, case):
        return float(np.mean((tree(*case[0]) - case[1]) ** 2)) + 1e-6

    problem = lk.Problem(space, space.parse("x"), {"all": case}, error)
    best = lk.learn(problem, budget=budget, seed=seed).best
    unseen = points(2**40, 20_000)
    return best, np.sqrt(np.mean((best(*unseen) - hidden(*unseen)) ** 2)) / hidden(*unseen).std()


def main():
    learners = {"trees": by_trees, "deap": by_deap}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tasks", nargs="+", choices=[*INCUMBENTS, "hidden"], default=[*INCUMBENTS, "hidden"])
    parser.add_argument("--learners", nargs="+", choices=learners, default=list(learners))
    parser.add_argument("--seeds", nargs="+", type=int, help="default 0 to 9 for a simulator, 0 to 4 for a hidden rule")
    parser.add_argument("--budget", type=int, help="default 3,000 for a simulator, 20,000 for a hidden rule")
    args = parser.parse_args()
    np.seterr(all="ignore")
    for task, learner in [(task, each) for task in args.tasks if task != "hidden" for each in args.learners]:
        simulator, rows = arena().SIMULATORS[task], []
        for seed in args.seeds or range(10):
            start = time.process_time()
            function, size, text = learners[learner](simulator, args.budget or 3000, seed)
            score = arena().score(simulator, policy(function))
            rows.append((score["safe_gain"], np.mean(list(score["gains"].values())), bool(score["regressed"]), size))
            print(
                f"- {task}, {learner}, seed {seed}, {time.process_time() - start:.0f} s: {score}, `{text}`", flush=True
            )
        safe, gain, regressed, size = np.mean(rows, axis=0)
        print(f"{task}, {learner}: safe gain {safe:.3f}, gain {gain:.3f}, {regressed:.0%} regressed, {size:.1f} nodes")
    for text in HIDDEN if "hidden" in args.tasks else ():
        found = [recover(text, args.budget or 20_000, seed) for seed in args.seeds or range(5)]
        print(f"`{text}`: {sum(error < 0.03 for _, error in found)} of {len(found)} under 3%")
        print(*(f"- {error:.1%}: `{tree}`" for tree, error in found), sep="\n", flush=True)


if __name__ == "__main__":
    main()

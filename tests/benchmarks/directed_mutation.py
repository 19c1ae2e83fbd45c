"""Does it help a race to direct mutation by structural credit? The true gain of the result, over seeds."""

import numpy as np

import learnkit as lk
from learnkit.spaces import Choice, Parameters, Real
from tests.problems import chance

SEEDS, BUDGET = 20, 3000


class Subsets:
    """Sets of the numbers under 40; each member is a part."""

    def sample(self, rng):
        return frozenset(np.flatnonzero(rng.random(40) < 0.25).tolist())

    def mutate(self, chosen, rng):
        dropped = set(rng.choice(sorted(chosen), 1).tolist()) if chosen and rng.random() < 0.6 else set()
        return frozenset(chosen - dropped | ({int(rng.integers(40))} if rng.random() < 0.6 else set()))

    def parts(self, chosen):
        return sorted(chosen)

    def keep(self, chosen, parts, baseline):
        return frozenset(parts)


def tasks(seed):
    rng = np.random.default_rng(seed)
    weights, names = rng.normal(size=40) * rng.exponential(size=40), [f"p{n}" for n in range(12)]
    options, optimum = rng.normal(size=(12, 4)), rng.random(12)
    yield "a subset of 40 rules", Subsets(), frozenset(), lambda h: weights[sorted(h)].sum()
    switches = Parameters(dict.fromkeys(names, Choice(range(4))))
    yield "12 switches", switches, dict.fromkeys(names, 0), lambda h: options[range(12), list(h.values())].sum()
    reals = Parameters(dict.fromkeys(names, Real(0, 1)))
    yield "12 real numbers", reals, dict.fromkeys(names, 0.5), lambda h: -10 * ((list(h.values()) - optimum) ** 2).sum()


def gain(space, incumbent, truth, directed, seed):
    def evaluate(hypothesis, case):
        value = truth(hypothesis)
        return value + chance(value, case).gauss(0, 1)

    subdomains = {"a": lambda index: index, "b": lambda index: -1 - index}
    problem = lk.Problem(space, incumbent, subdomains, evaluate, maximize=True, normalization="difference")
    result = lk.learn(problem, lk.strategy("population", method="race", directed=directed), budget=BUDGET, seed=seed)
    return truth(result.best) - truth(incumbent)


def main():
    gains = {}
    for seed in range(SEEDS):
        for name, *task in tasks(seed):
            gains.setdefault(name, []).append([gain(*task, directed, seed) for directed in (False, True)])
    print("| space | undirected | directed | difference |\n|---|---|---|---|")
    for name, pairs in gains.items():
        plain, directed = np.transpose(pairs)
        error = (directed - plain).std(ddof=1) / np.sqrt(SEEDS)
        print(
            f"| {name} | {plain.mean():.2f} | {directed.mean():.2f} | {(directed - plain).mean():+.2f} ± {error:.2f} |"
        )


if __name__ == "__main__":
    main()

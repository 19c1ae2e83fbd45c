"""The error of budgeted Shapley values, against sampling random orders, and how often two standard errors cover it."""

import functools

import numpy as np

from learnkit import credit
from learnkit.credit import testbeds

SEEDS, BUDGET = 50, 128


def games():
    for name in ("additive", "gates", "rules"):
        game = getattr(testbeds, name)()
        yield name, functools.cache(game.value), list(game.parts)
    rng = np.random.default_rng(1)
    votes, inner, outer = rng.integers(1, 10, 12), rng.normal(size=(12, 6)), rng.normal(size=6)
    noise, gates = rng.normal(0, 0.3, 4096), testbeds.gates().value
    yield "gates with noise", lambda kept: gates(kept) + noise[sum(1 << part for part in kept)], range(12)
    yield "weighted vote", lambda kept: float(votes[sorted(kept)].sum() > votes.sum() / 2), range(12)
    yield "random network", lambda kept: np.tanh(inner[sorted(kept)].sum(axis=0)) @ outer, range(12)


def random_orders(value, parts, seed):
    rng, total = np.random.default_rng(seed), np.zeros(len(parts))
    orders = (BUDGET - 2) // (len(parts) - 1)
    for _ in range(orders):
        order = rng.permutation(len(parts))
        total[order] += np.diff([value(frozenset(parts[at] for at in order[:size])) for size in range(len(parts) + 1)])
    return total / orders


def main():
    print("| game | learnkit | its worst seed | random orders | within two standard errors |\n|---|---|---|---|---|")
    for name, value, parts in games():
        truth = np.array(list(credit.shapley(value, parts).values()))
        found = [credit.shapley(value, parts, BUDGET, seed) for seed in range(SEEDS)]
        misses = np.array([list(each.values()) for each in found]) - truth
        rivals = np.array([random_orders(value, parts, seed) for seed in range(SEEDS)]) - truth
        ours, theirs = ((each**2).sum(axis=1) / (truth @ truth) for each in (misses, rivals))
        covered = abs(misses) <= 2 * np.array([list(each.errors.values()) for each in found]) + 1e-9
        print(f"| {name} | {ours.mean():.4f} | {ours.max():.4f} | {theirs.mean():.4f} | {covered.mean():.0%} |")


if __name__ == "__main__":
    main()

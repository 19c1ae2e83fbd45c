"""Learn an online packing rule on generated lists, then score it on OR-Library's; and see the gate refuse one."""

import numpy as np

import learnkit as lk
from learnkit.domains import binpacking
from tests.benchmarks.jobshop import peak_memory, settings
from tests.support import shared

MIXED = ("or", "weibull", "triplets")
SHORT = (30, 60)
UNSEEN = range(10**9, 10**9 + 2000)
TOLERANCE = 0.005
RASH = "waste + 2*crowding"


def excess(rule, lists):
    bins = 0
    for items in lists:
        loads = np.bincount(binpacking.pack(rule, items).assignment, items.sizes)
        assert loads.max() <= items.capacity
        bins += len(loads)
    return 100 * (bins / sum(map(binpacking.lower_bound, lists)) - 1)


def main():
    args = settings(__doc__, 100_000)
    files = [binpacking.read_items(shared("data", "binpacking", f"binpack{number}.txt")) for number in range(1, 5)]
    short = [[binpacking.generate("or", length, index) for index in UNSEEN] for length in SHORT]

    def row(label, rule):
        found = [excess(rule, lists) for lists in files]
        found += [np.mean(found), *(excess(rule, lists) for lists in short)]
        print(f"| {label} | {' | '.join(f'{each:.2f}' for each in found)} |", flush=True)

    print(f"| rule | OR1 | OR2 | OR3 | OR4 | mean | {' | '.join(f'{n} items' for n in SHORT)} |\n{'|---' * 8}|")
    for name in ("first-fit", "best-fit"):
        row(name, binpacking.rule(name))
    rules = []
    for seed in args.seeds:
        rules.append(lk.learn(binpacking.problem(), budget=args.budget, workers=args.workers, seed=seed).best)
        row(f"budget {args.budget:,}, seed {seed}", rules[-1])
    every_length = binpacking.problem(lengths=[*SHORT, 120, 250, 500, 1000])
    cautious = lk.learn(every_length, budget=args.budget, workers=args.workers, gate=lk.Gate(tolerance=TOLERANCE))
    verdict = "accepted" if cautious.accepted else "refused"
    row(f"30 and 60 as subdomains, tolerance {TOLERANCE}: {verdict}", cautious.verdict.hypothesis)
    print(
        "",
        *(f"- Seed {seed}: `{rule}`" for seed, rule in zip(args.seeds, rules, strict=True)),
        "",
        peak_memory(),
        sep="\n",
    )

    mixed, longer = binpacking.problem(MIXED), binpacking.problem(MIXED, lengths=[250, 500, 1000])
    results = {
        f"`{RASH}`": lk.confirm(mixed, [binpacking.rule(RASH)], budget=3000),
        "learned on all three": lk.learn(mixed, budget=50_000, workers=args.workers),
        "the same, from 250 items": lk.learn(longer, budget=50_000, workers=args.workers),
    }
    print(f"\n| improvement on Best Fit | {' | '.join(MIXED)} | mean | verdict |\n{'|---' * (len(MIXED) + 3)}|")
    for label, result in results.items():
        cells = " | ".join(f"{found.mean:+.2%}, {found.status}" for found in result.verdict.subdomains.values())
        print(f"| {label} | {cells} | {result.verdict.mean:+.2%} | {'accepted' if result.accepted else 'refused'} |")


if __name__ == "__main__":
    main()

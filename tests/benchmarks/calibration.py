"""How often `learn` accepts, when the truth is known: four subdomains, a budget of 6,000, default settings."""

import argparse
import math

import learnkit as lk
from tests.problems import Nominate, simulated

NOISES = {  # each has mean 0 and standard deviation 1
    "normal": lambda draw: draw.gauss(0, 1),
    "exponential, long bad tail": lambda draw: 1 - draw.expovariate(1),
    "80% ties": lambda draw: draw.choice([-1, 1]) * math.sqrt(5) if draw.random() < 0.2 else 0.0,
}
HARSH = {
    "lognormal, long bad tail": lambda draw: (
        (math.exp(0.5) - draw.lognormvariate(0, 1)) / math.sqrt(math.e**2 - math.e)
    ),
    "a blow-up in 10% of cases": lambda draw: (-3 if draw.random() < 0.1 else 1 / 3) * 0.99 + draw.gauss(0, 0.14),
}


def accepted(improvement, strategy, runs):
    return sum(
        lk.learn(simulated(improvement, seed=seed), strategy, budget=6000, seed=seed).accepted for seed in range(runs)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    runs = parser.parse_args().runs
    print("| true gain | noise | accepted: Population | three given finalists |\n|---|---|---|---|")

    def row(truth, noise, improvement, strategies):
        shares = [f"{accepted(improvement, one, runs) / runs:.1%}" if one else "" for one in strategies]
        print(f"| {truth} | {noise} | {' | '.join(shares)} |", flush=True)

    given = Nominate([1, 2, 3])
    row("half a standard deviation everywhere", "normal", lambda h, _, draw: draw.gauss(0.5, 1), ["population", given])
    for label, noise in (NOISES | HARSH).items():

        def improvement(hypothesis, subdomain, draw, noise=noise):
            return noise(draw) if subdomain == "d" else draw.gauss(1, 1)

        row("none in one subdomain", label, improvement, ["population" if label in NOISES else None, given])


if __name__ == "__main__":
    main()

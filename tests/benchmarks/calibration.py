"""How often `learn` makes a wrong claim, when the truth is known. The stated risk is 5%."""

import argparse
import functools
import itertools
import math
import re

import numpy as np

import learnkit as lk
from learnkit.evaluation.normalization import Measure
from learnkit.evaluation.objective import Objective, PairedResults
from learnkit.evaluation.trial import Trial
from tests.problems import Labels, Nominate, chance, simulated
from tests.support import shared

WORST_LOSS = 6


def blow_up(share, loss):
    return lambda draw: (-loss if draw.random() < share else loss * share / (1 - share)) + draw.uniform(-0.1, 0.1)


def bounded_lognormal(draw):
    """Cut at the worst loss, as a cut-off would. 1.5555 is the mean of a lognormal variable that is cut at 7.4."""
    return 1.5555 - min(draw.lognormvariate(0, 1), 7.4)


NOISES = {  # Each has a mean of zero, and loses no more than WORST_LOSS but for the normal's far tail.
    "normal": lambda draw: draw.gauss(0, 1),
    "exponential, long bad tail": lambda draw: 1 - math.exp(-6) - min(draw.expovariate(1), 6),
    "80% ties": lambda draw: draw.choice([-1, 1]) * math.sqrt(5) if draw.random() < 0.2 else 0.0,
    "lognormal, long bad tail": bounded_lognormal,
    "a blow-up in 10% of cases": blow_up(0.1, 3),
    "a blow-up in 1.5% of cases": blow_up(0.015, 5.8),
}
SCENARIOS = ("IPC2018", "MAXSAT12-PMS", "MAXSAT19-UCMS", "SAT11-HAND")
SIZES = {"10": (10, 300), "30": (30, 300), "unlimited": (None, 1200)}  # Cases a subdomain, and the budget.
LISTS = {f"{name} cases": (SIZES[name], {}) for name in ("10", "30")}  # A column's size, and its gate's settings.
UNLIMITED = {"default": (SIZES["unlimited"], {}), "`worst_loss`": (SIZES["unlimited"], {"worst_loss": WORST_LOSS})}


def learned(seed, noise, nulls, size, strategy, gain=0.0, **gate):
    """Candidates have this noise and gain in the subdomains `nulls`. Elsewhere they gain clearly."""
    cases, budget = size
    problem = simulated(
        lambda h, name, draw: gain + noise(draw) if name in nulls else 4 + draw.uniform(-1, 1),
        seed=seed,
        **({"subdomains": {name: [(name, n) for n in range(cases)] for name in "abcd"}} if cases else {}),
    )
    return lk.learn(problem, strategy, budget=budget, seed=seed, gate=lk.Gate(**gate))


def wrong(seed, noise, nulls, *arguments, **gate):
    """Whether anything is claimed of a subdomain in which no candidate gains."""
    result = learned(seed, noise, nulls, *arguments, **gate)
    return any(result.proven[name] != 0 for name in nulls)


@functools.cache
def population(noise):
    """A large sample of the noise, which stands for the truth."""
    draw = chance("truth")
    values = np.array([noise(draw) for _ in range(400_000)])
    return values - values.mean()


def is_false(result, truths):
    """Whether the sentence that the result prints is false, given each subdomain's true improvements."""
    sentence = re.search(r"Guarantee for any noise: .*?\.(?= |$)", " ".join(str(result).split()))
    proven = [name for name in truths if result.proven[name] != result.incumbent]
    if not proven:
        return False
    exception = re.search(r"beyond (.*), which strike under (?:1 case in ([\d,]+)|(\d+)% of cases)", sentence[0])
    if not exception:
        return any(truths[name].mean() <= 1e-9 for name in proven)
    limits, one_in, percent = exception.groups()
    share = 1 / int(one_in.replace(",", "")) if one_in else int(percent) / 100
    own = {name: limit for limit, name in re.findall(r"([\d.e+-]+) in (\w+)", limits)}
    covered = {name: truths[name] >= -float(own.get(name, limits)) for name in proven}
    return any(truths[name][mask].mean() <= 1e-9 or 1 - mask.mean() >= share for name, mask in covered.items())


def mistakes(seed, noise, nulls, size, gain=0.0, **gate):
    """Whether there is a wrong proof, and whether the printed guarantee is false."""
    result = learned(seed, noise, nulls, size, Nominate([1]), gain, **gate)
    proven = any(result.proven[name] != 0 for name in nulls)
    return proven, proven and is_false(result, dict.fromkeys(nulls, gain + population(noise)))


def solver_pairs(scenario):
    """For each ordered pair of an ASlib scenario's solvers, their times on every instance, up to the cut-off."""
    folder = shared(f"data/results/aslib/{scenario}")
    times = {}
    for row in (comparison := lk.compare(folder, orderings=True, floor=0.01)).rows("cases"):
        times.setdefault(comparison.baseline, {})[row["case"]] = row["baseline_result"]
        times.setdefault(row["candidate"], {})[row["case"]] = row["result"]
    return itertools.permutations([np.array(list(one.values())) for one in times.values()], 2)


def solver_passes(seed, new, old, cases):
    """Whether one solver passes against another on so many instances, and whether its guarantee is then false."""
    drawn = np.random.default_rng(seed).integers(new.size, size=cases)
    objective = Objective(Measure(maximize=False, normalization="log"), floor=0.01, ceiling=max(new.max(), old.max()))
    gains = lk.improvements(new[drawn], old[drawn])
    if gains.sum() <= 0:  # This saves the time of most refusals.
        return False, False
    trial = Trial(lk.Gate(), ["all"], objective=objective)
    trial.look_once({"all": gains}, {"all": PairedResults(new[drawn], old[drawn])})
    if not trial.passed:
        return False, False
    found, truth = trial.verdict().subdomains["all"], lk.improvements(new, old)
    covered = truth >= -found.loss_limit - 1e-9
    return True, truth[covered].mean() <= 0 or 1 - covered.mean() > found.loss_share


def ordered(seed, effect, finalists):
    """Candidates that equal the incumbent, on a machine where the order of runs matters."""
    places, calls = {}, itertools.count()

    def evaluate(hypothesis, case):
        places[case] = place = places.get(case, 0) + 1
        call = next(calls)
        return effect(place, call, finalists + 1) * math.exp(chance(seed, call).gauss(0, 0.01))

    problem = lk.Problem(Labels(), 0, {"a": range(30), "b": range(30, 60)}, evaluate)
    return any(lk.confirm(problem, range(1, finalists + 1), seed=seed).proven.values())


ORDER_EFFECTS = {
    "the first on a case pays 15% more": lambda place, call, count: 1.15 if place == 1 else 1,
    "the last on a case pays 15% more": lambda place, call, count: 1.15 if place == count else 1,
    "every other run pays 15% more": lambda place, call, count: 1.15 if call % 2 else 1,
    "each run is 0.5% quicker than the last": lambda place, call, count: 0.995**call,
}


def rare_timeouts(seed, strategy):
    def evaluate(hypothesis, case):
        draw = chance(seed, hypothesis, case)
        return math.exp(draw.gauss(0, 0.02)) * (1 if not hypothesis else 10 if draw.random() < 0.015 else 0.92)

    return lk.learn(lk.Problem(Labels(), 0, {"a": range(1000)}, evaluate), strategy, budget=2000, seed=seed).accepted


def gains(seed, strategy):
    return lk.learn(simulated(lambda h, _, draw: draw.gauss(0.5, 1), seed=seed), strategy, budget=1200).accepted


def rate(runs, run, *arguments, **keywords):
    """The share of seeds for which `run` says yes; an array of shares, if it gives several answers."""
    return np.mean([run(seed, *arguments, **keywords) for seed in range(runs)], axis=0)


def noise_table(columns, runs):
    """In each cell: with no gain in one subdomain of four, and with none in any."""
    yield "noise", *columns, "guarantee false, at most"
    for label, noise in NOISES.items():
        cells = np.array(
            [
                [rate(runs, mistakes, noise, nulls, size, **gate) for nulls in ("d", "abcd")]
                for size, gate in columns.values()
            ]
        )
        yield label, *(f"{one:.1%} / {every:.1%}" for one, every in cells[:, :, 0]), f"{cells[:, :, 1].max():.1%}"


def gain_table(runs):
    """With a true gain or loss everywhere: how often anything is proven, and how often the guarantee is false."""
    columns = list(itertools.product((0.7, -0.1), ("10", "30")))
    yield "noise", *(f"{gain:+}, {size} cases" for gain, size in columns)
    for label, noise in NOISES.items():
        cells = [rate(runs, mistakes, noise, "abcd", SIZES[size], gain) for gain, size in columns]
        yield label, *(f"{proven:.0%} / {false:.1%}" for proven, false in cells)


def solver_table(runs):
    """Real noise. The pairs that look worst are run again on other seeds, since luck put some of them there."""
    yield "cases", "pairs", "no better: passes, on average", "at worst", "guarantee false, at worst", "better: passes"
    pairs = [pair for scenario in SCENARIOS for pair in solver_pairs(scenario)]
    better = np.array([lk.improvements(*pair).mean() > 0 for pair in pairs])
    for cases in (7, 20):
        passes, false = np.array([rate(runs, solver_passes, *pair, cases) for pair in pairs]).T
        suspects = np.argsort(-passes * ~better)[:5]
        worst = max(
            np.mean([solver_passes(runs + seed, *pairs[one], cases)[0] for seed in range(2000)]) for one in suspects
        )
        shares = passes[~better].mean(), worst, false.max(), passes[better].mean()
        yield str(cases), str(len(pairs) // 2), *(f"{share:.1%}" for share in shares)


def order_table(runs):
    yield "effect of order", "1 finalist", "2", "3"
    for label, effect in ORDER_EFFECTS.items():
        yield label, *(f"{rate(runs, ordered, effect, count):.1%}" for count in (1, 2, 3))


def search_table(runs):
    strategies = (Nominate([1]), Nominate([1, 2, 3]), "population")
    rows = {
        "no gain in one subdomain": (wrong, NOISES["normal"], "d", (None, 1200)),
        "rare timeouts": (rare_timeouts,),
        "a true gain everywhere": (gains,),
    }
    yield "", "one given finalist", "three", "`Population`"
    for label, row in rows.items():
        yield label, *(f"{rate(runs, *row, strategy):.0%}" for strategy in strategies)


def main():
    tables = {
        "lists": (functools.partial(noise_table, LISTS), 400),
        "unlimited": (functools.partial(noise_table, UNLIMITED), 200),
        "gain": (gain_table, 200),
        "solvers": (solver_table, 200),
        "order": (order_table, 400),
        "search": (search_table, 100),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    for table, runs in map(tables.get, parser.parse_args().tables):
        for number, cells in enumerate(table(runs)):
            print(f"| {' | '.join(cells)} |" + ("" if number else f"\n{'|---' * len(cells)}|"), flush=True)
        print()


if __name__ == "__main__":
    main()

"""The one merit by which every method ranks: the gain to expect from the gate."""

import numpy as np
import pytest

import learnkit as lk
from strategies.population.forecast import Forecast
from tests.problems import Nominate, simulated


def forecast_for(problem, budget):
    """The forecast of a gate that gets the whole budget."""
    found = []

    class Looks:
        def search(self, lab):
            found.append(Forecast.of(lab, lab.remaining))
            yield []

    lk.learn(problem, Looks(), budget=budget)
    return found[0]


def merit(forecast, means, spread=1.0):
    means = np.array(means, dtype=float)
    return float(forecast.merit(means, np.full(len(means), spread), np.zeros(len(means))))


@pytest.mark.parametrize("means", [(1.0, 1.0), (2.0, 0.4), (3.0, 0.1)])
def test_the_merit_is_about_the_gain_that_the_real_gate_lets_through(means):
    def problem(seed):
        subdomains = {name: [(name, index) for index in range(60)] for name in "ab"}
        return simulated(lambda h, name, draw: draw.gauss(means[name == "b"], 1), seed=seed, subdomains=subdomains)

    accepted = np.mean([lk.learn(problem(seed), Nominate([1]), budget=400).accepted for seed in range(100)])
    assert merit(forecast_for(problem(0), 400), means) / np.mean(means) == pytest.approx(accepted, abs=0.2)


def test_a_gain_everywhere_beats_a_larger_mean_with_a_loss_and_a_smaller_loss_is_better():
    forecast = forecast_for(simulated(lambda h, name, draw: 0.0, "ab"), 400)
    merits = [merit(forecast, means, spread=0.1) for means in ((0.2, 0.2), (0, 0), (50, -0.1), (90, -0.3))]
    assert merits == sorted(merits, reverse=True) and len(set(merits)) == 4

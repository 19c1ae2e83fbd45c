"""Tune gradient descent's step and momentum for two kinds of landscape at once."""

import numpy as np

import learnkit as lk
from learnkit.spaces import Parameters, Real


def descend(settings, steepness):
    x, velocity = np.ones(len(steepness)), 0
    for _ in range(20):
        velocity = settings["momentum"] * velocity - settings["step"] * steepness * x
        x = x + velocity
    return steepness @ x**2


def landscapes(spread):
    return lambda index: np.random.default_rng(index).uniform(1, spread, 5)


space = Parameters({"step": Real(0.001, 1, log=True), "momentum": Real(0, 0.99)})
subdomains = {"round": landscapes(2), "narrow": landscapes(50)}
problem = lk.Problem(space, {"step": 0.01, "momentum": 0.0}, subdomains, descend, normalization="log")

if __name__ == "__main__":
    print(lk.learn(problem, budget=1000))

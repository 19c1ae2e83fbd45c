"""Population's Gaussian processes, against the textbook formulas on one dense matrix."""

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal
from sklearn.gaussian_process.kernels import Matern

from strategies.population.kernel import LEVEL, Kernel
from strategies.population.posterior import Data, Posterior
from strategies.population.process import Observations, Processes

SIZE = 20


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def observed(points, means, counts=2):
    counts, batches = np.broadcast_to(counts, means.shape), np.arange(len(points)) // 5
    return Observations(points=points, means=means, counts=counts, batches=batches, spreads=np.zeros(means.shape[1]))


def test_the_kernel_is_scikit_learns(rng):
    points, lengths = rng.random((8, 3)), np.array([0.2, 1.0, 3.0])
    assert Kernel([0, 0, 0], lengths)(points, points) == pytest.approx(Matern(lengths, nu=2.5)(points) + LEVEL)


def test_the_posterior_agrees_with_the_dense_formulas(rng):
    points, settings = rng.random((SIZE + 4, 2)), rng.normal(0, 1, (3, 4))
    joint = Kernel([0, 0], np.array([0.3, 0.6]))(points, points)
    kernel, across = joint[:SIZE, :SIZE], joint[:SIZE, SIZE:]
    batches, counts = np.arange(SIZE) // 5, rng.integers(1, 5, (3, SIZE))
    data = Data(targets=rng.normal(size=(3, SIZE)), counts=counts, batches=batches, slack=rng.random(SIZE))
    posterior = Posterior(data, kernel, settings)

    between = np.outer(settings[:, 0], settings[:, 0]) + np.diag(np.exp(settings[:, 1]))
    noises = [
        np.diag(noise / count + data.slack) + luck * (batches[:, None] == batches) / np.sqrt(np.outer(count, count))
        for (noise, luck), count in zip(np.exp(settings[:, 2:]), counts, strict=True)
    ]
    covariance, cross = np.kron(between, kernel) + block_diag(*noises), np.kron(between, across)
    means = cross.T @ np.linalg.solve(covariance, data.targets.ravel())
    left = np.kron(between, joint[SIZE:, SIZE:]) - cross.T @ np.linalg.solve(covariance, cross)
    likelihood = multivariate_normal(cov=covariance).logpdf(data.targets.ravel())

    assert posterior.means(across).ravel() == pytest.approx(means, abs=1e-4)
    assert posterior.errors(across).ravel() == pytest.approx(np.sqrt(left.diagonal()), abs=1e-4)
    assert posterior.loss == pytest.approx(-likelihood - 3 * SIZE / 2 * np.log(2 * np.pi), abs=1e-3)
    assert np.cov(posterior.deviations(joint, 20_000, rng).reshape(12, -1)) == pytest.approx(left, abs=0.05)


def test_the_gradient_agrees_with_finite_differences(rng):
    means = np.column_stack([rng.normal(size=SIZE), np.zeros(SIZE), rng.normal(size=SIZE)])
    processes = Processes([0, 3, 0], outputs=3)
    processes.fit(observed(rng.random((SIZE, 3)), means, rng.integers(1, 4, (SIZE, 3))), steps=0)
    at = rng.normal(-0.5, 0.3, 15)
    assert processes._loss(at)[1] == pytest.approx(approx_fprime(at, lambda x: processes._loss(x)[0], 1e-6), abs=1e-3)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_quiet_output_informs_a_noisy_one_that_follows_or_opposes_it(rng, sign):
    points = rng.random((100, 3))
    truth = np.sin(5 * points).sum(axis=1)
    means = np.column_stack([truth + rng.normal(0, 1, 100), sign * truth + rng.normal(0, 0.05, 100)])

    def error(outputs):
        processes = Processes([0, 0, 0], outputs)
        processes.fit(observed(points, means[:, :outputs]), steps=30)
        return np.std(processes.predict(points)[0][:, 0] - truth)

    assert error(2) < 0.7 * error(1)


def test_outputs_that_never_varied_are_certain(rng):
    processes = Processes([0], outputs=2)
    processes.fit(observed(rng.random((SIZE, 1)), np.full((SIZE, 2), 0.25)), steps=3)
    means, errors = processes.predict(rng.random((5, 1)))
    assert (means == 0.25).all() and not errors.any()
    assert (processes.draw(rng.random((5, 1)), 3, rng, boldness=2) == 0.25).all()

"""Population's Gaussian process, against the textbook formulas on one dense matrix."""

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal, truncnorm
from sklearn.gaussian_process.kernels import Matern

from strategies.population.bayesian.kernel import Kernel
from strategies.population.bayesian.posterior import Block, Posterior
from strategies.population.bayesian.process import GaussianProcess, Observations
from strategies.population.bayesian.trials import mean_below

SIZE = 20


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def observed(points, means, cases=None):
    """Each point ran on one case; by default, on one of its own."""
    cases = np.arange(len(points)) if cases is None else cases
    overlaps = np.tile(1.0 * (cases[:, None] == cases), (means.shape[1], 1, 1))
    return Observations(points=points, means=means, overlaps=overlaps)


def test_the_kernel_is_that_of_differences_under_scikit_learns(rng):
    points, lengths = rng.random((8, 3)), np.array([0.2, 1.0, 3.0])
    less_first = np.column_stack([-np.ones(7), np.eye(7)])
    expected = less_first @ Matern(lengths, nu=1.5)(points) @ less_first.T
    kernel = Kernel([0, 0, 0], points[0], lengths)
    assert kernel(points[1:], points[1:]) == pytest.approx(expected)
    assert kernel.variances(points[1:]) == pytest.approx(expected.diagonal())


def test_unordered_options_are_equally_far_apart():
    points = np.array([[0.1], [0.5], [0.9], [1.0]])
    distances = Kernel([3], None, np.ones(1)).distances(points, points)
    assert distances[0, 1] == pytest.approx(distances[0, 2]) and distances[0, 1] > 0 == distances[2, 3]


def test_the_posterior_agrees_with_dense_formulas_on_single_cases(rng):
    """The reference has a row for each point and case, and averages them."""
    points, settings = rng.random((SIZE + 4, 2)), rng.normal(0, 0.7, (3, 4))
    points[1] = points[0]
    joint = Kernel([0, 0], rng.random(2), np.array([0.3, 0.6]))(points, points)
    kernel, across = joint[:SIZE, :SIZE], joint[:SIZE, SIZE:]
    twins = (points[:SIZE, None] == points[:SIZE]).all(axis=2)
    blocks, scatters = [], []
    for (interaction, noise), rows in zip(np.exp(settings[:, 2:]), np.arange(SIZE)[None].repeat(3, 0), strict=True):
        rows = rows[rng.random(SIZE) < 0.7] if blocks else rows
        ran = (rng.random((len(rows), 5)) < 0.4) | (np.arange(5) == rows[:, None] % 5)
        weights, pairs = ran / ran.sum(axis=1, keepdims=True), np.ix_(rows, rows)
        single = np.kron(interaction * kernel[pairs] + noise + noise * twins[pairs], np.eye(5))
        scatters.append(block_diag(*weights) @ single @ block_diag(*weights).T + 1e-4 * np.eye(len(rows)))
        targets = rng.normal(size=len(rows))
        blocks.append(Block(rows=rows, targets=targets, overlap=weights @ weights.T, twins=twins[pairs]))
    posterior = Posterior(blocks, kernel, settings)

    between = np.outer(settings[:, 0], settings[:, 0]) + np.diag(np.exp(settings[:, 1]))
    seen = np.concatenate([output * SIZE + block.rows for output, block in enumerate(blocks)])
    targets = np.concatenate([block.targets for block in blocks])
    covariance = np.kron(between, kernel)[np.ix_(seen, seen)] + block_diag(*scatters)
    cross = np.kron(between, across)[seen]
    left = np.kron(between, joint[SIZE:, SIZE:]) - cross.T @ np.linalg.solve(covariance, cross)
    likelihood = multivariate_normal(cov=covariance).logpdf(targets)

    assert posterior.means(across).ravel() == pytest.approx(cross.T @ np.linalg.solve(covariance, targets), abs=1e-4)
    errors = posterior.errors(across, joint.diagonal()[SIZE:])
    assert errors.ravel() == pytest.approx(np.sqrt(left.diagonal()), abs=1e-4)
    assert posterior.loss == pytest.approx(-likelihood - len(seen) / 2 * np.log(2 * np.pi), abs=1e-3)
    assert np.cov(posterior.deviations(joint, 20_000, rng).reshape(12, -1)) == pytest.approx(left, abs=0.05)


@pytest.mark.parametrize("origin", [None, np.array([0.2, 0.5, 1.0])])
def test_the_gradient_agrees_with_finite_differences(rng, origin):
    means = np.column_stack([rng.normal(size=SIZE), np.zeros(SIZE), rng.normal(size=SIZE)])
    means[::3, 2] = np.nan
    process = GaussianProcess([0, 3, 0], origin, subdomains=3)
    process.fit(observed(rng.random((SIZE, 3)), means, np.arange(SIZE) // 5), steps=0)
    at = rng.normal(0, 0.5, 15)
    assert process._loss(at)[1] == pytest.approx(approx_fprime(at, lambda x: process._loss(x)[0], 1e-6), abs=1e-3)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_quiet_output_informs_a_noisy_one_that_follows_or_opposes_it(rng, sign):
    points = rng.random((100, 3))
    truth = np.sin(5 * points).sum(axis=1)
    means = np.column_stack([truth + rng.normal(0, 1, 100), sign * truth + rng.normal(0, 0.05, 100)])

    def error(measures):
        process = GaussianProcess([0, 0, 0], np.zeros(3), 1, measures)
        process.fit(observed(points, means[:, :measures]), steps=30)
        return np.std(process.means(points)[:, 0] - truth)

    assert error(2) < 0.8 * error(1)


def test_more_runs_on_the_same_few_cases_do_not_make_it_sure(rng):
    """Each case has a slope of its own, so the mean slope is known as well as the number of cases allows."""
    points, slopes = rng.random((120, 1)), np.tile([2.0, 3.0, 4.0, 5.0], 30)

    def error(cases):
        process = GaussianProcess([0], np.zeros(1), subdomains=1)
        process.fit(observed(points, points * slopes[:, None], np.arange(120) % cases), steps=30)
        return process.predict(np.ones((1, 1)))[1].item()

    assert error(4) > 1.5 * error(40)


def test_outputs_that_never_varied_are_certain(rng):
    process = GaussianProcess([0], None, subdomains=2)
    process.fit(observed(rng.random((SIZE, 1)), np.full((SIZE, 2), 0.25)), steps=3)
    means, errors = process.predict(rng.random((5, 1)))
    assert (means == 0.25).all() and not errors.any()
    assert (process.draw(rng.random((5, 1)), 3, rng, exploration=2) == 0.25).all()


def test_a_censored_result_is_filled_in_with_the_mean_of_a_truncated_normal():
    bounds = np.array([-30.0, -1.0, 0.5, 4.0, 200.0])
    assert mean_below(bounds, 0.5, 2.0) == pytest.approx(truncnorm(-np.inf, (bounds - 0.5) / 2, 0.5, 2.0).mean())

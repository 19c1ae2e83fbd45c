"""Splits against brute force, and trees on cases whose best rules are known."""

import itertools

import numpy as np
import pytest

from learnkit.problem.features import FeatureTable
from learnkit.selection.conditions import contains, decode_region, encode_region, union
from learnkit.selection.fitting import best_choices, differing_regions, provable_columns
from learnkit.selection.tree import Splitter, grow, saving


def noise(rng, cases, count):
    return {f"noise {number}": rng.random(cases) for number in range(count)}


@pytest.mark.parametrize("seed", range(20))
def test_a_split_of_one_number_saves_as_much_as_any(seed):
    rng = np.random.default_rng(seed)
    numbers, gains = rng.choice([-np.inf, 1, 2, 2.5, 7, np.inf, np.nan], 14), rng.normal(size=(14, 3))
    masks = [(numbers <= cut) | (np.isnan(numbers) & below) for cut in numbers for below in (True, False)]
    worths = [gains[mask].sum(0).max() + gains[~mask].sum(0).max() for mask in masks if 2 <= mask.sum() <= 12]
    table = FeatureTable({"x": numbers}, 14)
    split = Splitter(table, saving, 2).best(np.arange(14), gains)
    assert (split.worth if split else 0) == pytest.approx(max(worths) - gains.sum(0).max())
    if split:
        parts = [contains((test,), table) for test in split.tests]
        assert sum(gains[part].sum(0).max() for part in parts) == pytest.approx(max(worths))


@pytest.mark.parametrize("seed", range(10))
def test_the_leaves_hold_every_case_once_and_survive_json(seed):
    rng = np.random.default_rng(seed)
    columns = {"x": rng.choice([1, 2, 3, 4, np.nan], 200), "kind": rng.choice(np.array([*"abcd", None]), 200)}
    table, gains = FeatureTable(columns, 200), rng.normal(size=(200, 4))
    splitter = Splitter(table, saving, 3)
    *_, leaves = grow(table, lambda rows: splitter.best(rows, gains[rows]), 10)
    assert len(leaves) > 3
    assert sorted(itertools.chain(*(leaf.rows for leaf in leaves))) == list(range(200))
    for first, second in itertools.combinations(leaves, 2):
        if (both := union(first.region, second.region)) is not None:
            assert np.flatnonzero(contains(both, table)).tolist() == sorted([*first.rows, *second.rows])
    for leaf in leaves:
        assert np.flatnonzero(contains(decode_region(encode_region(leaf.region)), table)).tolist() == list(leaf.rows)


def test_rules_go_by_the_cost_saved_and_not_by_the_count_of_wins():
    rng = np.random.default_rng(0)
    rare = np.arange(400) % 10 == 0
    gains = np.column_stack([np.where(rare, -5.0, 1.0), np.where(rare, 50.0, -1.0)])
    assert best_choices(FeatureTable(noise(rng, 400, 1), 400), gains, 1) == [((), 1)]


def test_names_and_noise_are_passed_over():
    rng = np.random.default_rng(0)
    size = rng.uniform(0, 100, 300)
    names = np.array([f"case {number}" for number in range(300)], dtype=object)
    table = FeatureTable({"name": names, **noise(rng, 300, 50), "size": size}, 300)
    gains = np.where(size < 30, 1.0, -1.0)[:, None] + rng.normal(0, 0.1, (300, 1))
    [(region, column)] = best_choices(table, gains, 8)
    assert column == 0
    assert contains(region, table).tolist() == (size < 30).tolist()


def test_cases_that_disagree_are_told_apart_and_others_seldom_are():
    def count(seed, effect):
        rng = np.random.default_rng(seed)
        table = FeatureTable({"kind": np.arange(40.0) % 2, **noise(rng, 40, 20)}, 40)
        gains = rng.normal(size=(40, 6)) - 9 + effect * np.outer(np.arange(40) % 2 - 0.5, np.arange(6))
        return len(differing_regions(table, gains, 4, rng))

    assert all(count(seed, 3) >= 2 for seed in range(10))
    assert sum(count(seed, 0) > 1 for seed in range(40)) <= 12


def test_a_hypothesis_that_only_seems_to_gain_is_not_sent_to_the_gate():
    rng = np.random.default_rng(0)
    odd = np.arange(200.0) % 2
    gains = np.column_stack([rng.normal(-0.3, 1, 200), 8 * odd - 4, rng.normal(-0.3, 1, 200)])
    assert provable_columns(FeatureTable({"odd": odd, "noise": rng.random(200)}, 200), gains, 8, 0.05) == [1]


def test_a_text_with_many_values_counts_only_if_its_cases_agree():
    rng = np.random.default_rng(0)
    family, other, size = np.arange(200) % 40, rng.integers(40, size=200), rng.random(200)
    columns = {"family": family.astype(str).astype(object), "other": other.astype(str).astype(object), "size": size}
    for name, suits in ("family", family < 20), ("size", size < 0.5):
        gains = np.where(suits, 1.0, -1.0)[:, None] + rng.normal(0, 1, (200, 1))
        split = Splitter(FeatureTable(columns, 200), saving, 10).best(np.arange(200), np.pad(gains, [(0, 0), (1, 0)]))
        assert split.tests[0].attribute == name

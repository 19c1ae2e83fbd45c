import itertools

import numpy as np
import pytest

import learnkit as lk
from learnkit.domains import binpacking
from tests.support import shared


def features(rooms, bin_, seen, capacity):
    """The definitions, bin by bin, for capacities up to 200."""
    item, new, smallest = seen[-1], bin_ == len(rooms), min(seen)
    room = capacity if new else rooms[bin_]
    left, reach = room - item, max((capacity + 1) // 25, 1)
    before = [each for each in rooms if each >= smallest]
    after = [each for each in [*rooms[:bin_], left, *rooms[bin_ + 1 :]] if each >= smallest]

    def pairs(open_rooms, width):
        return sum(max(1 - abs(a - b) / width, 0) for a, b in itertools.combinations(open_rooms, 2))

    def fits(space):
        return np.mean([size <= space for size in seen])

    return {
        "item": item / capacity,
        "left": left / capacity,
        "new": new,
        "order": 1 if new else bin_ / len(rooms),
        "closes": left < smallest,
        "waste": left / smallest * (left < smallest),
        "fits": fits(left),
        "narrow": (left >= smallest) / (1 + 20 * fits(left)) - 1 / (1 + 20 * fits(room)),
        "twins": pairs(after, 1) - pairs(before, 1),
        "crowding": pairs(after, reach) - pairs(before, reach),
        "last": left < 2 * smallest <= room,
        "early": (left < smallest) * max(1 - len(seen) / 75, 0) ** 2,
        "open": len(before) / 10,
    }


def test_packing_follows_the_definitions_of_the_features():
    rule = binpacking.rule(
        "0.71*left + 0.13*new + 0.011*order - closes + 3.1*waste + 0.37*fits + 0.53*narrow + 0.17*twins"
        " + 0.29*crowding - 0.11*last + 0.43*early + 0.23*open*left + 0.19*item*new"
    )
    for items in (binpacking.generate("or", 90, 0), binpacking.generate("uniform", 60, 1)):
        rooms, sizes = [], items.sizes.tolist()
        for index, chosen in enumerate(binpacking.pack(rule, items).assignment):
            bins = [b for b, room in enumerate([*rooms, items.capacity]) if room >= sizes[index]]
            assert chosen == min(bins, key=lambda b: rule(features(rooms, b, sizes[: index + 1], items.capacity)))
            rooms += [items.capacity] * int(chosen == len(rooms))
            rooms[chosen] -= sizes[index]


def test_named_rules_give_the_published_figures():
    files = [binpacking.read_items(shared("data", "binpacking", f"binpack{number}.txt")) for number in range(1, 5)]
    bounds = np.array([sum(map(binpacking.lower_bound, file)) for file in files])
    for name, published in {"best-fit": [5.81, 6.06, 5.37, 4.94], "first-fit": [6.42, 6.45, 5.74, 5.23]}.items():
        bins = [sum(binpacking.pack(binpacking.rule(name), items).bins for items in file) for file in files]
        assert (100 * (bins / bounds - 1)).round(2).tolist() == published


@pytest.mark.parametrize("distribution", ["or", "weibull", "triplets", "small", "uniform"])
def test_every_rule_packs_feasibly_and_knows_nothing_of_later_items(distribution):
    space, rng, items = binpacking.PackingRules(), np.random.default_rng(0), binpacking.generate(distribution, 200, 0)
    for _ in range(20):
        rule = space.mutate(space.sample(rng), rng)
        packing = binpacking.pack(rule, items)
        loads = np.bincount(packing.assignment, items.sizes)
        assert 0 < loads.min() <= loads.max() <= items.capacity
        assert packing.bins == len(loads) >= binpacking.lower_bound(items)
        start = binpacking.pack(rule, binpacking.Items("start", items.capacity, items.sizes[:70]))
        assert start.assignment.tolist() == packing.assignment[:70].tolist()


def test_a_huge_capacity_costs_nothing_and_stays_exact():
    items = binpacking.Items("huge", 10**15, [10**15 - 1, 2, 1])
    assert binpacking.pack(binpacking.rule("best-fit"), items).assignment.tolist() == [0, 1, 0]


def test_the_lower_bound_sees_more_than_the_total_size():
    assert binpacking.lower_bound(binpacking.Items("large", 100, [60, 60, 60, 45, 45])) == 4
    assert binpacking.lower_bound(binpacking.Items("halves", 100, [50, 50, 50])) == 2


def test_subdomains_are_lengths_or_distributions():
    assert list(binpacking.problem().subdomains) == ["120 items", "250 items", "500 items", "1000 items"]
    assert list(binpacking.problem(["OR", "weibull"]).subdomains) == ["or", "weibull"]
    assert list(binpacking.problem(lengths=[30, 60]).subdomains) == ["30 items", "60 items"]
    mixed = binpacking.problem(["or", "weibull"], lengths=[30, 60]).subdomains["weibull"]
    assert {len(mixed(index).sizes) for index in range(8)} == {30, 60}
    with pytest.raises(lk.LearnkitError, match="Choose from: or, weibull"):
        binpacking.problem(["normal"])


def test_the_result_and_the_saved_rule_say_which_lists_a_rule_is_for(tmp_path):
    rule, problem = binpacking.rule("waste + 2*crowding"), binpacking.problem()
    lk.save(tmp_path / "rule.json", problem.space, rule)
    assert "only on lists of 120 items or more" in (tmp_path / "rule.json").read_text()
    assert "only on lists of 120 items or more" in str(lk.confirm(problem, [rule], budget=200))
    assert "only on lists of 30 items or more" in binpacking.problem(lengths=[60, 30]).space.describe(rule)
    assert problem.features(binpacking.generate("or", 45, 0)) == {"length": 45}


def test_a_loss_on_short_lists_inside_a_subdomain_is_found():
    lists = [binpacking.generate("or", [30, 500, 500][index % 3], index) for index in range(400)]
    rule = binpacking.rule("0.3*crowding + 2.4*left + 0.45*twins + 3.8*waste")
    result = lk.confirm(binpacking.problem(instances={"mixed": lists}), [rule])
    assert not result.accepted
    assert "where length" in str(result)


def test_a_rule_that_wins_on_average_is_refused():
    result = lk.confirm(
        binpacking.problem(["or", "weibull", "triplets"]), [binpacking.rule("waste + 2*crowding")], budget=1000
    )
    assert result.verdict.mean > 0
    assert result.verdict.subdomains["or"].status == "lost"
    assert not result.accepted


def test_learning_beats_best_fit_and_the_rule_can_be_saved(tmp_path):
    problem = binpacking.problem(instances=[binpacking.generate("or", 300, index) for index in range(200)])
    result = lk.learn(problem, budget=5000, seed=0)
    assert result.accepted
    assert result.verdict.mean > 0.01
    lk.save(tmp_path / "rule.json", problem.space, result.best)
    assert binpacking.rule(tmp_path / "rule.json") == result.best

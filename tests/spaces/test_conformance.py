import itertools
import random

import pytest

import learnkit as lk
from learnkit.spaces import Boxed, Choice, Conjunctions, Parameters, Real, require


class AtLeast:
    """A hypothesis t covers the numbers from t to 9."""

    def sample(self, rng):
        return int(rng.integers(11))

    def mutate(self, t, rng):
        return self.sample(rng)

    def covers(self, t, x):
        return x >= t

    def more_general(self, a, b):
        return a <= b

    def most_specific(self):
        return [10]

    def most_general(self):
        return [0]

    def generalize(self, t, x):
        return [min(t, x)]

    def specialize(self, t, x):
        return [max(t, x + 1)]


def test_sound_spaces_pass():
    assert lk.check_space(AtLeast(), range(10)) == ["sampling", "generality order", "covering", "storage"]
    assert "geometry" in lk.check_space(Parameters({"a": Real(0, 1), "b": Choice(["x", "y"])}))
    assert "covering" in lk.check_space(Conjunctions({"sky": ["sun", "rain"], "wind": ["strong", "weak"]}))


def test_examples_may_be_endless():
    assert "covering" in lk.check_space(AtLeast(), itertools.cycle(range(10)))


def test_a_class_is_not_a_space():
    with pytest.raises(lk.LearnkitError, match=r"check_space\(AtLeast\(\)\)"):
        lk.check_space(AtLeast)


def test_a_protocol_requires_the_methods_that_it_inherits():
    with pytest.raises(lk.LearnkitError, match="to have coordinates, moved, categories, which AtLeast lacks"):
        require(AtLeast(), Boxed, "A strategy")


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"sample": lambda self, rng: random.randrange(11)}, "draw only from rng"),
        ({"mutate": lambda self, t, rng: t}, "never changed"),
        ({"sample": lambda self, rng: [rng.random()], "mutate": lambda self, h, rng: h.append(1) or h}, "in place"),
        ({"more_general": lambda self, a, b: a < b}, r"more_general\(h, h\)"),
        ({"covers": lambda self, t, x: x <= t}, "said to be more general"),
        ({"generalize": lambda self, t, x: [0]}, "is a smaller step"),
        ({"specialize": lambda self, t, x: [x]}, "still covers"),
        ({"specialize": lambda self, t, x: []}, "gave nothing"),
        ({"encode": lambda self, t: t, "decode": lambda self, data: str(data)}, "came back from JSON"),
        ({"parts": lambda self, t: [t]}, "but not keep"),
    ],
)
def test_a_broken_law_is_shown(methods, message):
    with pytest.raises(lk.LearnkitError, match=message):
        lk.check_space(type("Broken", (AtLeast,), methods)(), range(10))

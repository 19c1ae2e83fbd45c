import pytest

import learnkit as lk
from learnkit.spaces import Conjunctions, Rules

ATTRIBUTES = {"sky": ["sun", "rain"]}
SUN, RAIN = {"sky": "sun"}, {"sky": "rain"}


class Thresholds:
    def covers(self, threshold, x):
        return x > threshold


@pytest.mark.parametrize(
    ("space", "common", "rare"),
    [
        (Conjunctions(ATTRIBUTES), (SUN, True), (RAIN, False)),
        (Conjunctions(ATTRIBUTES), (SUN, 0), (RAIN, 1)),
        (Rules(ATTRIBUTES, ["go", "stay"]), (SUN, "stay"), (RAIN, "go")),
        (Thresholds(), (3, True), (1, False)),
    ],
)
def test_the_incumbent_gives_the_majority_label(space, common, rare):
    problem = lk.Problem.from_examples(space, {"north": [common, rare], "south": [common]})
    assert [problem.evaluate(problem.incumbent, case) for case in problem.subdomains["north"]] == [0, 1]
    assert problem.normalization == "difference"


@pytest.mark.parametrize(
    ("space", "examples", "message"),
    [
        (Conjunctions(ATTRIBUTES), [(SUN, "no")], "Use True and False"),
        (Conjunctions(ATTRIBUTES), [SUN], "Example 1 of .all. must be a pair"),
        (Conjunctions(ATTRIBUTES), [], "no examples"),
        (object(), [(SUN, True)], "has neither"),
    ],
)
def test_bad_examples_are_explained(space, examples, message):
    with pytest.raises(lk.LearnkitError, match=message):
        lk.Problem.from_examples(space, examples)

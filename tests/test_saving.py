import numpy as np
import pytest

import learnkit as lk
from learnkit.spaces import Classifiers, Network


@pytest.mark.parametrize("kind", [Classifiers, Network])
def test_a_hypothesis_that_is_stored_by_position_needs_the_same_order(tmp_path, kind):
    space, path = kind(["heat", "door"], ["off", "on"]), tmp_path / "policy.json"
    policy = space.sample(np.random.default_rng(0))
    lk.save(path, space, policy)
    assert space.encode(lk.load(path, kind(["heat", "door"], ["off", "on"]))) == space.encode(policy)
    for other in kind(["door", "heat"], ["off", "on"]), kind(["heat", "door"], ["on", "off"]):
        with pytest.raises(lk.LearnkitError, match="another order"):
            lk.load(path, other)

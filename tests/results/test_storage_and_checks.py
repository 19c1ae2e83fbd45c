import dataclasses
import enum
import json
import random
import threading
from typing import NamedTuple

import attrs
import numpy as np
import pytest

import learnkit as lk
from learnkit.digest import digest
from tests.problems import Labels, bowl


class Colour(enum.Enum):
    RED = 1


class Point(NamedTuple):
    x: int
    colour: Colour


@dataclasses.dataclass(frozen=True)
class Tree:
    label: str
    children: tuple = ()


@attrs.frozen(cache_hash=True)
class Secret:
    _weights: frozenset


@pytest.mark.parametrize(
    "hypothesis",
    [
        (1, [2.5, None]),
        {"$": {1: {2, 3}}},
        float("inf"),
        Point(1, Colour.RED),
        Tree("a", (Tree("b"),)),
        Secret(frozenset("ab")),
    ],
)
def test_ordinary_python_data_is_saved_without_help(tmp_path, hypothesis):
    lk.save(tmp_path / "h.json", Labels(), hypothesis)
    loaded = lk.load(tmp_path / "h.json", Labels())
    assert (loaded, type(loaded), digest(loaded)) == (hypothesis, type(hypothesis), digest(hypothesis))


def test_arrays_and_local_classes_are_saved(tmp_path):
    @dataclasses.dataclass
    class Local:
        weights: np.ndarray

    class Space:
        def sample(self, rng):
            return Local(rng.random((2, 3), dtype=np.float32))

    hypothesis = Space().sample(np.random.default_rng(5))
    lk.save(tmp_path / "h.json", Space(), hypothesis)
    np.testing.assert_array_equal(lk.load(tmp_path / "h.json", Space()).weights, hypothesis.weights, strict=True)


def document(hypothesis, version=1):
    return json.dumps({"format": "learnkit hypothesis", "version": version, "hypothesis": hypothesis})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_an_editor_loads(tmp_path, encoding):
    (tmp_path / "h.json").write_text(document([1]) + "\r\n", encoding=encoding)
    assert lk.load(tmp_path / "h.json", Labels()) == [1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("[1]", "not a hypothesis saved by learnkit"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        (document(1, version=2), "Upgrade"),
        (document({"$": "record", "class": "os:system", "fields": {}}), "needs the class os:system"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    (tmp_path / "h.json").write_text(text)
    with pytest.raises(lk.LearnkitError, match=message):
        lk.load(tmp_path / "h.json", Labels())


def test_a_failed_save_keeps_the_old_file(tmp_path):
    lk.save(tmp_path / "h.json", Labels(), 1)
    with pytest.raises(lk.LearnkitError, match="encode"):
        lk.save(tmp_path / "h.json", Labels(), object())
    assert lk.load(tmp_path / "h.json", Labels()) == 1


def test_digests_tell_content_apart_and_ignore_order():
    distinct = [
        1,
        1.0,
        True,
        "1",
        [1],
        [[1]],
        {1},
        {1: 1},
        np.ones(2000),
        np.r_[np.ones(999), 0, np.ones(1000)],
        Tree("a"),
    ]
    assert len(set(map(digest, distinct))) == len(distinct)
    assert digest({"a": {1, 9}, "b": np.float64(2)}) == digest({"b": 2.0, "a": {9, 1}})


def test_a_sound_problem_passes():
    assert lk.check_problem(bowl(evaluate=lambda h, case, seed: 1 + random.Random(seed).random())) is None


def test_every_fault_of_a_problem_is_listed():
    lock = threading.Lock()

    def evaluate(hypothesis, case):
        with lock:
            case.append(0)
        return 1 + random.random()

    with pytest.raises(lk.LearnkitError) as error:
        lk.check_problem(bowl(evaluate=evaluate, subdomains={"a": lambda index: [random.random()]}))
    for fault in ("does not repeat", "changes its case", "cannot reach a worker", "different cases for one index"):
        assert fault in str(error.value)

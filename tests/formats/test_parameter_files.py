import numpy as np
import pytest

import learnkit as lk
from learnkit.formats import read_parameters
from learnkit.formats.parameters.irace import read_configurations
from learnkit.formats.parameters.translation import translate
from learnkit.spaces import Choice, Integer, Real
from tests.support import shared

COUNTS = {  # parameters, conditional ones and forbidden clauses, as irace and ConfigSpace count them
    "irace-acotsp.txt": (11, 5, 1),
    "irace-moaco.txt": (16, 5, 0),
    "irace-spear-mixed.txt": (26, 9, 0),
    "irace-logparameters.txt": (5, 2, 3),
    "cplex12.6.pcs": (74, 4, 0),
    "clasp-3.1.4.pcs": (98, 63, 2),
    "cryptominisat-params.pcs": (36, 2, 0),
    "paramnet_2017_06_22.pcs": (31, 24, 0),
    "vampire.pcs": (3, 2, 0),
    "examples.pcs": (11, 3, 0),
}
IRACE = """
heat   "--heat="  r,log (0.01, 10)   | kind %in% c("swap", "two opt") & !(moves < 3)  # the solver's own
moves  "-m "      i     (1, 50)
kind   "--"       c     (swap , "two opt", "a,b")
size   ""         o     (2, 10, 30)
[forbidden]
kind == "a,b" && size == 30
[global]
digits = 2
"""
OLD_PCS = "heat [1e-2,10][1]l\nmoves[1,50] [10]il\nkind {swap, flip}[flip]\nConditionals:\nheat|kind in {swap}\n"
NEW_PCS = "heat real [0.01, 10] [1] log\nmoves integer [1, 50] [10]log\nkind categorical {swap,flip} [flip]\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "space.txt").write_bytes(text.encode(encoding))
        return read_parameters(tmp_path / "space.txt")

    return read


def samples(space, count=200):
    rng = np.random.default_rng(0)
    return [space.sample(rng) for _ in range(count)]


@pytest.mark.parametrize("name", COUNTS)
def test_published_files_load(name):
    space = read_parameters(shared("data", "parameters", name))
    assert (len(space.dimensions), len(space.conditions), len(space.forbidden)) == COUNTS[name]
    assert all(space.contains(h) and space.decode(space.encode(h)) == h for h in samples(space, 20))
    assert space.contains(space.default) == name.endswith(".pcs")


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_an_irace_file(read, encoding, newline):
    space = read(IRACE.replace("\n", newline), encoding)
    assert space.dimensions == {
        "heat": Real(0.01, 10, log=True, digits=2),
        "moves": Integer(1, 50),
        "kind": Choice(["swap", "two opt", "a,b"]),
        "size": Choice(["2", "10", "30"], ordered=True),
    }
    assert space.switches == {"heat": "--heat=", "moves": "-m ", "kind": "--", "size": ""}
    for h in samples(space):
        assert ("heat" in h) == (h["kind"] != "a,b" and h["moves"] >= 3)
        assert (h["kind"], h["size"]) != ("a,b", "30")
        assert round(h.get("heat", 1), 2) == h.get("heat", 1)


@pytest.mark.parametrize(
    ("condition", "active"),
    [
        ("a > 5", set()),  # irace compares its options as text
        ("a > 15", {"2", "30"}),
        ("as.numeric(a) > 5", {"10", "30"}),
        ("a %in% 1:10", {"2", "10"}),
        ('b != "u"', {"2"}),
        ('!(b %in% c("u"))', {"2", "10", "30"}),
        ('b == "v" | a == 30', {"2", "30"}),
        ("is.na(b) & a != 10", {"30"}),
    ],
)
def test_conditions_mean_what_they_do_in_irace(read, condition, active):
    space = read(f'x "" r (0, 1) | {condition}\na "" o (2, 10, 30)\nb "" c (v) | a == 2')
    assert {h["a"] for h in samples(space, 40) if "x" in h} == active


def test_bounds_may_follow_other_parameters(read):
    space = read(
        'best "" i (1, "min(ants, 10)")\nnear "" r (ants, ants + 0.01)\nants "" i (2, 20) | on == 1\non "" c (0, 1)'
    )
    rng = np.random.default_rng(0)
    for h in [each for one in samples(space) for each in (one, space.mutate(one, rng))]:
        if h["on"] == "0":
            assert h == {"on": "0"}
        else:
            assert 1 <= h["best"] <= min(h["ants"], 10)
            assert h["ants"] <= h["near"] <= h["ants"] + 0.01
    lk.check_space(space)


def test_both_forms_of_pcs_give_one_space(read):
    old, new = read(OLD_PCS), read(NEW_PCS + "heat | kind == swap")
    assert old.dimensions == new.dimensions
    assert old.dimensions["moves"] == Integer(1, 50, log=True)
    assert old.default == new.default == {"moves": 10, "kind": "flip"}
    assert samples(old) == samples(new)


def test_pcs_conditions_and_forbidden_clauses(read):
    space = read(
        "level ordinal {low, mid, high} [low]\nn integer [0, 9] [0]\nx real [0, 1] [1]\ny {on} [on]\nz {on} [on]\n"
        "y | level > low && n < 5 || n == 9\nz | level in {mid, high}\nz | n in {1, 2}\n"
        "{level=mid, n=3}\n{ x^2 + n^2 < 0.5 }\n{ level > mid && n > 7 }"
    )
    for h in samples(space, 500):
        level, n = h["level"], h["n"]
        assert ("y" in h) == ((level != "low" and n < 5) or n == 9)
        assert ("z" in h) == (level != "low" and n in (1, 2))
        assert (level, n) not in [("mid", 3), ("high", 8), ("high", 9)]
        assert h["x"] ** 2 + n**2 >= 0.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing", "no parameters"),
        (NEW_PCS + "b real (0,1) 0.5", "line 4: Cannot read"),
        (NEW_PCS + "a real [1,5] [1]l", "line 4: 'l' cannot follow"),
        (NEW_PCS + "a real [0,5, 1,5] [1]", "line 4: .*decimal points"),
        (NEW_PCS + "a {x} [y]", "line 4: The default"),
        (NEW_PCS + "heat {x} [x]", "line 4: heat is declared twice"),
        (NEW_PCS + "heat | kind == swop", "line 4: kind is never 'swop'"),
        (NEW_PCS + "heat | kind > swap", "line 4: kind is categorical"),
        (NEW_PCS + "{kind=flip, moves=10}", "defaults lie outside"),
        ('a "" x (1, 2)', "line 1: 'x' is not a type"),
        ('a "" i (5, 1)', "line 1: .*Swap"),
        ('a "" c (x,,y)', "line 1: .*gap"),
        ('a "" c (x)\nb --b c (y)', "line 2: Cannot read"),
        ('a "" c (x) | b == 1', "line 1: .*'b', which is not a parameter"),
        ('a "" c (x)\nb "" c (x) | a = "x"', "line 2: .*write =="),
        ('a "" c (x) | system("ls")', "line 1: .*not allowed"),
        ('a "" c (x) | ' + "(" * 3000 + "1" + ")" * 3000, "line 1: Cannot read"),
        ('a "" c (x) | b == 1\nb "" c (1) | a == "x"', "circle"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_malformed_file_is_refused_with_its_line(read, text, message):
    with pytest.raises(lk.LearnkitError, match=message):
        read(text)


def test_a_table_of_configurations(read, tmp_path):
    (tmp_path / "start.txt").write_text('kind heat moves size\n"two opt" 1 5 2.0 # ours\nswap NA 2 10\n')
    assert read_configurations(tmp_path / "start.txt", read(IRACE)) == [
        {"kind": "two opt", "heat": 1.0, "moves": 5, "size": "2"},
        {"kind": "swap", "moves": 2, "size": "10"},
    ]


@pytest.mark.parametrize(
    ("r", "python"),
    [
        ("a * b %% 3 == 2", lambda a, b: a * (b % 3) == 2),
        ("a * -b %% 3 * 2 > 4", lambda a, b: a * (-b % 3) * 2 > 4),
        ("12 / a %/% 1 ^ b %% 7 > 3", lambda a, b: 12 / (a // 1**b % 7) > 3),
        ("min(9, 2 * (a + b) %% 4) == 2", lambda a, b: min(9, 2 * ((a + b) % 4)) == 2),
        ("a %% 3 * b > 2", lambda a, b: (a % 3) * b > 2),
        ("a * b %in% c(1, 2) > 2", lambda a, b: a * (b in (1, 2)) > 2),
        ("!a %% 2 %in% 0:0 & b %in% c(1, 2) == FALSE", lambda a, b: a % 2 != 0 and b not in (1, 2)),
    ],
)
def test_special_operators_bind_as_in_r(r, python):
    pairs = [{"a": a, "b": b} for a in range(1, 7) for b in range(1, 7)]
    assert [translate(r).holds(pair) for pair in pairs] == [python(**pair) for pair in pairs]


def test_a_condition_that_needs_no_regrouping_keeps_the_text_that_journals_know():
    assert translate('a %% 2 == 0 & !b %in% c("u", "v")').text == "a % 2 == 0 and not b in ['u', 'v']"

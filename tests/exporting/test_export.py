import itertools
import math
from ctypes import c_char_p, c_double, c_int, c_longlong, c_void_p

import numpy as np
import pandas as pd
import pytest

import learnkit as lk
from learnkit.domains import binpacking, jobshop
from learnkit.exporting import export
from learnkit.spaces import Formula, Interval, Options, Parameters, Real, Rules
from learnkit.spaces.decisions import Decisions
from learnkit.spaces.formula.arithmetic import OPERATORS
from tests.exported import compile_c, run_python, typed

AWKWARD = [
    *["lambda", "int", "None", "NAN", "linux", "math", "value", "t1", "abs", "_bounded", "rule_bounded", "rule"],
    *["a b", "a_b", "a-b", "A_B", "a_b_", "2nd", "größe", "长度", "ﬁ", "fi", "example", "strcmp", "isnan", "float"],
    *[
        '"""; raise SystemExit #',
        "'",
        "*/ oops /*",
        "why??/",
        "end\\",
        "two\nlines\r",
        "coding: utf-7",
        "$name",
        "\x1b",
    ],
]
EDGES = [0.0, -0.0, 1.0, -1.0, 1e-320, -2.0, 3.0, -3.0, 0.5, 117.0, 1e200, -math.inf, math.nan]


def both(space, formulas, folder):
    """Each formula's export to Python and to C. The C files are joined, as a user might include several."""
    library = compile_c("".join(export(space, each, "c", f"f{n}") for n, each in enumerate(formulas)), folder)
    for n, formula in enumerate(formulas):
        in_c = typed(library[f"f{n}"], c_double, *[c_double] * len(space.features))
        yield formula, run_python(export(space, formula, "python")).rule, in_c


def test_protected_arithmetic_agrees_on_edge_cases(tmp_path):
    space = Formula(["x", "y"])
    texts = ["x/y", "x^y", "x^2*y^3", "log(x)*exp(y)", "sqrt(x) - abs(y)", "sin(x/y) + cos(y)", "min(x, y) - max(x, 1)"]
    texts += ["if(x < y, x, -y)", "if(x, 1, y)", "(x >= y) - 2*(x == 1) + (y != 3)*(y <= 0)", "(-2)^x", "0", "-3", "-x"]
    for formula, in_python, in_c in both(space, [space.parse(text) for text in texts], tmp_path):
        for x, y in itertools.product(EDGES, repeat=2):
            expected = pytest.approx(float(formula(x, y)), rel=1e-14, abs=0, nan_ok=True)
            assert (in_python(x, y), in_c(x, y)) == (expected, expected), (formula, x, y)


def test_random_formulas_agree(tmp_path):
    space, rng = Formula(["x", "y", "z"], operators=OPERATORS), np.random.default_rng(0)
    lineage = itertools.accumulate(range(200), lambda one, _: space.mutate(one, rng), initial=space.sample(rng))
    formulas = [*list(lineage)[::25], space.parse(f"max({', '.join(f'{n}*x' for n in range(1, 38))})")]
    for formula, in_python, in_c in both(space, formulas, tmp_path):
        for row in rng.integers(-3, 4, (20, 3)).tolist() + rng.normal(size=(20, 3)).tolist():
            assert in_python(*row) == in_c(*row) == formula(*row), (formula, row)


def test_the_names_of_features_stay_data(tmp_path):
    space = Formula(AWKWARD)
    quoted = [f"`{name}`" for name in AWKWARD]
    formula = space.parse(" + ".join(f"{n + 1}*abs({name})" for n, name in enumerate(quoted)) + f" + {quoted[-5]}")
    row = np.random.default_rng(0).normal(size=len(AWKWARD)).tolist()
    in_c = typed(compile_c(export(space, formula, "c"), tmp_path).rule, c_double, *[c_double] * len(row))
    assert run_python(export(space, formula)).rule(*row) == in_c(*row) == formula(*row)


def test_a_python_export_takes_features_by_name():
    space = Formula(["due date", "Weight"])
    source = export(space, space.parse("2*Weight - `due date`"), name="priority")
    assert run_python(source).priority(Weight=4, due_date=1) == 7
    assert "due_date stands for 'due date'" in source


def test_a_decision_rule_chooses_alike(tmp_path):
    space = Decisions(["queue", "the speed"])
    rule = space.parse("-queue + 0.5*`the speed`")
    in_python = run_python(export(space, rule, "python"))
    in_c = typed(compile_c(export(space, rule, "c"), tmp_path).rule_choose, c_int, c_void_p, c_int)
    for options in np.random.default_rng(0).integers(0, 3, (40, 5, 2)).astype(float):
        frame = pd.DataFrame(options[:, ::-1], columns=["the speed", "queue"])
        chosen = {in_python.rule_choose(given) for given in (options, frame, frame.to_dict("records"))}
        assert chosen == {rule.choose(options)} == {in_c(options.ctypes.data, 5)}
    assert in_python.rule(1, 4) == 1
    assert in_c(None, 0) == -1
    with pytest.raises(ValueError, match="NaN"):
        in_python.rule_choose([[0, 1], [math.nan, 1]])


def test_rules_label_alike_whatever_their_names_and_values(tmp_path):
    attributes = {name: Options(AWKWARD[n : n + 3]) if n % 3 else Interval(0, 3) for n, name in enumerate(AWKWARD)}
    space, rng = Rules(attributes | {"code": [1, 2, 2.5]}, [*AWKWARD, 7]), np.random.default_rng(0)
    lists = [space.crossover(space.sample(rng), space.sample(rng), rng) for _ in range(10)]
    written = (
        "if lambda is missing then int\nif NAN is known and int != int and code = 2 then 7\nif 1 < value <= 2 and "
    )
    lists += [space.parse(f"{written} None not in {{missing, NAN}} then math\nelse abs"), space.constant(7)]
    numeric = [isinstance(kind, Interval) for kind in space.attributes.values()]
    choices = [
        [None, *([0.0, 1.0, 1.5, 2.0, 3.0] if is_number else [*kind.values, "unseen"])]
        for kind, is_number in zip(space.attributes.values(), numeric, strict=True)
    ]
    library = compile_c("".join(export(space, each, "c", f"f{n}") for n, each in enumerate(lists)), tmp_path)
    labels = set()
    for n, rules in enumerate(lists):
        in_python = run_python(export(space, rules, "python")).rule
        in_c = typed(library[f"f{n}"], c_char_p, *[c_double if is_number else c_char_p for is_number in numeric])
        for _ in range(60):
            values = [options[rng.integers(len(options))] for options in choices]
            example = dict(zip(space.attributes, values, strict=True))
            label = rules.predict(example)
            labels.add(label)
            for gap in (None, math.nan, pd.NA):
                assert in_python({key: gap if value is None else value for key, value in example.items()}) == label
            texts = [None if value is None else str(value).encode() for value in values]
            numbers = [math.nan if value is None else value for value in values]
            assert (
                in_c(*[b if is_number else a for a, b, is_number in zip(texts, numbers, numeric, strict=True)])
                == str(label).encode()
            )
    assert len(labels) > 10


def every_feature(features, rng):
    return " + ".join(f"{rng.normal():.2f}*{name}" for name in features)


@pytest.mark.parametrize("delay", [0, 0.6])
def test_a_job_shop_rule_schedules_alike(delay, tmp_path):
    rng = np.random.default_rng(0)
    rules = [jobshop.rule(text, delay) for text in ["mopnr", every_feature(jobshop.FEATURES, rng)]]
    shops = [jobshop.generate(8, 9, 0), jobshop.generate(14, 4, 1, two_stage=True), jobshop.generate(1, 1, 0)]
    shops.append(jobshop.Shop("revisits and zeros", rng.integers(0, 3, (7, 5)), rng.integers(0, 4, (7, 5)) / 3))
    space = jobshop.DispatchRules()
    library = compile_c("".join(export(space, rule, "c", f"f{n}") for n, rule in enumerate(rules)), tmp_path)
    in_python = [run_python(export(space, rule)).rule_schedule for rule in rules]
    for (n, rule), shop in itertools.product(enumerate(rules), shops):
        expected = jobshop.schedule(rule, shop)
        assert in_python[n](shop.machines, shop.times) == expected.starts.tolist()
        machines, starts = shop.machines.astype(np.intc), np.zeros(shop.times.shape)
        in_c = typed(library[f"f{n}_schedule"], c_double, c_int, c_int, c_void_p, c_void_p, c_void_p)
        assert in_c(*starts.shape, *(each.ctypes.data for each in (machines, shop.times, starts))) == expected.makespan
        assert starts.tolist() == expected.starts.tolist()


def test_a_packing_rule_packs_alike(tmp_path):
    rng, space = np.random.default_rng(0), binpacking.PackingRules()
    texts = ["first-fit", "closes", *(every_feature(binpacking.FEATURES, rng) + " + 3*new" for _ in range(2))]
    rules = [binpacking.rule(text) for text in texts]
    lists = [binpacking.generate(name, 90, 0) for name in ("or", "triplets", "uniform")]
    lists.append(binpacking.Items("tiny", 7, rng.integers(1, 8, 40)))
    library = compile_c("".join(export(space, rule, "c", f"f{n}") for n, rule in enumerate(rules)), tmp_path)
    in_python = [run_python(export(space, rule)).rule_packer for rule in rules]
    for (n, rule), items in itertools.product(enumerate(rules), lists):
        expected, sizes = binpacking.pack(rule, items).assignment.tolist(), items.sizes.tolist()
        assert list(map(in_python[n](items.capacity), sizes)) == expected
        yard = typed(library[f"f{n}_start"], c_void_p, c_longlong)(items.capacity)
        place = typed(library[f"f{n}_place"], c_int, c_void_p, c_longlong)
        assert [place(yard, size) for size in [*sizes, items.capacity + 1]] == [*expected, -1]
        typed(library[f"f{n}_finish"], None, c_void_p)(yard)


@pytest.mark.parametrize(
    ("language", "name", "message"),
    [
        ("rust", "rule", "no export to 'rust'"),
        ("python", "my rule", "ASCII letter"),
        ("python", "rule():\n import os", "ASCII letter"),
        ("python", "class", "has a meaning"),
        ("python", "min", "has a meaning"),
        ("c", "main", "has a meaning"),
    ],
)
def test_refuses_a_bad_language_or_name(language, name, message):
    space = Formula(["x"])
    with pytest.raises(lk.LearnkitError, match=message):
        export(space, space.parse("x"), language, name)


def test_refuses_what_cannot_be_written():
    with pytest.raises(lk.LearnkitError, match="Parameters cannot be exported"):
        export(Parameters({"x": Real(0, 1)}), {"x": 0.5})
    for space in (Formula(["x"]), Rules({"x": [1]}, [0]), jobshop.DispatchRules(), binpacking.PackingRules()):
        with pytest.raises(lk.LearnkitError, match="is not"):
            export(space, "x")
    space = Rules({"x": [1]}, ["a\0b"])
    with pytest.raises(lk.LearnkitError, match="NUL"):
        export(space, space.constant("a\0b"), "c")


def test_score_exports_with_or_without_instances(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.txt").write_text("2 3\n1 10 0 1 2 1\n0 4 1 2 2 50\n")
    status, out, _ = cli("score", "jobshop", "mwkr", "--export", "rule.py", "shop.txt", "--json")
    starts = run_python((tmp_path / "rule.py").read_text()).rule_schedule(
        [[1, 0, 2], [0, 1, 2]], [[10, 1, 1], [4, 2, 50]]
    )
    assert status == 0
    assert str(starts).replace(".0", "") in out
    assert cli("score", "binpacking", "best-fit", "--export", "rule.c")[0] == 0
    assert compile_c((tmp_path / "rule.c").read_text(), tmp_path).rule_place
    assert "instance FILES" in cli("score", "binpacking", "best-fit")[2]
    assert "must end in .py or .c" in cli("score", "jobshop", "mwkr", "--export", "rule.rs")[2]


def test_concept_exports_learned_and_saved_rules(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        f"{sky},{heat},{'yes' if sky == 'sun' and heat > 9 else 'no'}" for sky in ("sun", "rain") for heat in range(20)
    ]
    (tmp_path / "days.csv").write_text("\n".join(["sky,heat,play", *rows]))
    assert (
        cli("concept", "days.csv", "--target", "play", "--confirm", 0, "--save", "r.json", "--export", "a.py")[0] == 0
    )
    assert cli("concept", "--rules", "r.json", "--export", "b.py")[0] == 0
    for file in ("a.py", "b.py"):
        rule = run_python((tmp_path / file).read_text()).rule
        assert [rule({"sky": "sun", "heat": heat}) for heat in (3, 15)] == ["no", "yes"]

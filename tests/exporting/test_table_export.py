"""Rules that were learned from a table, exported, and run on that table's rows."""

import csv
import json
import math
from ctypes import c_char_p, c_double

import numpy as np
import pandas as pd
import pytest

import learnkit as lk
from learnkit.domains.tables.arrays import Columns
from tests.exported import compile_c, run_python, typed

COLUMNS = {
    "member": ["True", "False"],
    "code": ["1", "2", "007", "1.0", "NA"],
    "answer": ["yes", "Yes", "YES", "no", "No", "?"],
    "garage": ["None", "Étroit", "ÉTROIT", "wide"],
    "heat": ["3", "9.5", "20", "?"],
}


def label(member, code, answer, garage, heat):
    first = member == "True" and code in ("1", "1.0", "007")
    second = answer.lower() == "yes" and garage != "wide"
    return "a" if first else "b" if second else "c" if code == "NA" or heat == "20" else "d"


@pytest.fixture
def labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    rows = [[str(rng.choice(cells)) for cells in COLUMNS.values()] for _ in range(300)]
    lines = [",".join([*COLUMNS, "label"]), *(",".join([*row, label(*row)]) for row in rows)]
    (tmp_path / "t.csv").write_text("\n".join(lines), encoding="utf-8")
    return [label(*row) for row in rows]


def learn(cli, *flags):
    status, out, err = cli("concept", "t.csv", "--target", "label", "--nominal", "code", "--confirm", 0, *flags)
    assert status == 0, err
    return out


def text_rows(path):
    with path.open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def test_python_labels_rows_as_texts_and_as_pandas_reads_them(cli, labels, tmp_path):
    found = json.loads(learn(cli, "--simplicity", 0, "--export", "r.py", "--predict", "t.csv", "--json"))
    assert found["predictions"] == labels
    rule = run_python((tmp_path / "r.py").read_text(encoding="utf-8")).rule
    frame = pd.read_csv("t.csv")
    assert list(map(rule, text_rows(tmp_path / "t.csv"))) == labels
    assert list(map(rule, frame.to_dict("records"))) == labels
    assert list(map(rule, frame.convert_dtypes().to_dict("records"))) == labels
    assert frame.apply(rule, axis=1).tolist() == labels


def test_c_labels_the_cells_of_the_table(cli, labels, tmp_path):
    learn(cli, "--simplicity", 0, "--export", "r.c")
    library = compile_c((tmp_path / "r.c").read_text(encoding="utf-8"), tmp_path)
    rule = typed(library.rule, c_char_p, *[c_char_p] * 4, c_double)
    for *texts, heat, expected in map(dict.values, text_rows(tmp_path / "t.csv")):
        assert rule(*map(str.encode, texts), math.nan if heat == "?" else float(heat)).decode() == expected


def test_saved_rules_read_cells_alike_and_refuse_a_cell_with_two_meanings(cli, labels, tmp_path):
    learn(cli, "--simplicity", 0, "--save", "r.json")
    assert cli("concept", "--rules", "r.json", "--export", "r.py")[0] == 0
    rule = run_python((tmp_path / "r.py").read_text(encoding="utf-8")).rule
    assert list(map(rule, text_rows(tmp_path / "t.csv"))) == labels

    rows = [f"{version},{'new' if version == '1.10' else 'old'}" for version in ["1.1", "1.10", "1.9"] * 9]
    (tmp_path / "v.csv").write_text("\n".join(["version,age", *rows]))
    assert cli("concept", "v.csv", "--target", "age", "--nominal", "version", "--export", "v.py")[0] == 0
    rule = run_python((tmp_path / "v.py").read_text()).rule
    assert [rule({"version": cell}) for cell in ("1.1", "1.10", 1.9)] == ["old", "new", "old"]
    with pytest.raises(ValueError, match="may stand for any of"):
        rule({"version": 1.1})


def test_the_space_of_a_data_frame_exports_rules_that_read_its_rows():
    frame = pd.DataFrame({"member": [True, False] * 2, "code": pd.Categorical([1, 1, 2, 2])})
    columns = Columns(list(frame), list(frame.dtypes))
    columns.absorb(frame.to_numpy(object))
    space = columns.space([0, 1])
    rule = run_python(lk.export(space, space.parse("if member = True and code = 2 then 1\nelse 0"))).rule
    assert list(map(rule, frame.to_dict("records"))) == [0, 0, 1, 0]

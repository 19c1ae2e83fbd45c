import json

import pytest

import learnkit as lk
from tests.selection.test_selector import features, solver_cost, suited
from tests.support import shared

SCENARIO = """
command = "sh solve.sh {mode} {instance}"
instances = { all = "i*.txt" }
parameters = { mode = { choice = ["old", "new"], default = "old" } }
"""
SOLVERS = ["old", "small", "large"]


def write_features(path, cases):
    rows = [(case, features(case)) for case in cases]
    path.write_text("instance,size,kind\n" + "".join(f"i{n},{one['size'] or ''},{one['kind']}\n" for n, one in rows))
    return path


def test_results_and_a_table_of_features(cli, tmp_path):
    rows = [f"i{case},{name},{solver_cost({'solver': name}, case)}\n" for case in range(300) for name in SOLVERS]
    (tmp_path / "runs.csv").write_text("instance,algorithm,time\n" + "".join(rows))
    table = write_features(tmp_path / "features.csv", range(300))
    files = ["--save", tmp_path / "s.json", "--export", tmp_path / "s.c", "--report", tmp_path / "s.html"]
    status, out, err = cli("select", tmp_path / "runs.csv", "--features", table, "--json", *files)
    assert (status, {rule["hypothesis"] for rule in json.loads(out)["rules"]}) == (0, {"small", "large"})
    assert "The incumbent is old" in err
    assert lk.load(tmp_path / "s.json", None).choose({"size": 90, "kind": "b"}) == "large"
    assert '"large"' in (tmp_path / "s.c").read_text()
    assert "Proven" in (tmp_path / "s.html").read_text()
    assert "--features" in cli("select", tmp_path / "runs.csv")[2]


@pytest.mark.parametrize(("row", "message"), [("i300,timeout,a", '"timeout"'), ("i7,1.5,a", "earlier line")])
def test_a_mistake_in_the_features_is_named(cli, tmp_path, row, message):
    (tmp_path / "runs.csv").write_text("case,old,new\n" + "".join(f"i{case},2,1\n" for case in range(301)))
    table = write_features(tmp_path / "features.csv", range(300))
    table.write_text(f"{table.read_text()}{row}\n")
    status, _, err = cli("select", tmp_path / "runs.csv", "--features", table)
    assert (status, message in err, "line 302" in err) == (2, True, True)


def test_a_problem_file_and_its_journal(cli, tmp_path):
    file, journal, saved = tmp_path / "task.py", tmp_path / "run.db", tmp_path / "s.json"
    file.write_text("from tests.selection.test_selector import solvers as problem")
    status, out, _ = cli("select", file, "--budget", 1000, "--journal", journal)
    assert (status, out[:7]) == (0, "Proven:")
    assert cli("report", journal)[1] == out
    saved.write_text("last week's")
    assert "was not written" in cli("select", file, "--budget", 12, "--save", saved)[2]
    assert saved.read_text() == "last week's"


def test_a_scenario_with_the_features_of_its_instances(cli, tmp_path):
    for case in range(60):
        (tmp_path / f"i{case}.txt").write_text("1" if suited(features(case)) == "old" else "9")
    script = 'if [ "$1" = old ]; then echo 5; else cat "$2"; fi'
    (tmp_path / "solve.sh").write_text(script)
    (tmp_path / "tune.toml").write_text(SCENARIO)
    status, _, err = cli("select", tmp_path / "tune.toml", "--features", write_features(tmp_path / "f.csv", range(59)))
    assert (status, "no row for i59.txt" in err) == (2, True)
    status, out, _ = cli(
        "select", tmp_path / "tune.toml", "--features", write_features(tmp_path / "f.csv", range(60)), "--json"
    )
    assert [(rule["when"], rule["hypothesis"]) for rule in json.loads(out)["rules"]] == [("kind = c", {"mode": "new"})]


def test_an_aslib_folder(cli):
    status, out, _ = cli("select", shared("data", "selection", "SAT11-RAND"), "--json")
    assert (status, bool(json.loads(out)["rules"])) == (0, True)

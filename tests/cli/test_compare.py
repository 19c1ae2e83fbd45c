import csv
import json
import math

import pytest


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, time in (("old", 2), ("new", 1)):
        text = "case,time\n" + "".join(f"c{n},{time}\n" for n in range(12))
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "times.csv").write_text(text)
        (tmp_path / f"{folder}.v1.csv").write_text(text)


@pytest.mark.parametrize(
    ("words", "baselines", "winner"),
    [
        (["old.v1.csv", "new.v1.csv"], ["old.v1", "OLD.v1", "old.v1.csv", "./old.v1.csv"], "new.v1"),
        (["old/times.csv", "new/times.csv"], ["old", "old/times", "old/times.csv"], "new"),
        (["main=old.v1.csv", "patch=new.v1.csv"], ["main", "old.v1.csv"], "patch"),
    ],
)
def test_files_are_hypotheses_however_the_baseline_is_named(cli, words, baselines, winner):
    found = {"n": 12, "mean": pytest.approx(math.log(2)), "pwin": 1.0, "status": "won"}
    expected = {
        "accepted": winner,
        "proven": {"all": winner},
        "guess": winner,
        "candidates": {winner: {"accepted": True, "pwin": 1.0, "subdomains": {"all": found}}},
    }
    for baseline in baselines:
        status, out, err = cli("compare", *words, "--baseline", baseline, "--json")
        assert (status, json.loads(out)) == (0, expected)
        assert "cannot confirm" in err


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--baseline old.v1", 0),
        ("--baseline new.v1", 1),
        ("--baseline new.v1 --maximize", 0),
        ("--baseline old.v1 --floor 5", 1),
        ("--orderings", 0),
        ("", 2),
        ("--baseline other", 2),
        ("--baseline old.v1 --risk 2", 2),
        ("--baseline old.v1 --json --markdown", 2),
        ("--baseline old.v1 --csv old.v1.csv", 2),
        ("third=old/times.csv --baseline old.v1 --csv old/times.csv", 2),
        ("--baseline old.v1 --attributes old/times.csv --report old/times.csv", 2),
        ("--baseline old.v1 --csv out --report ./out", 2),
    ],
)
def test_exit_statuses(cli, flags, status):
    found, out, err = cli("compare", "old.v1.csv", "new.v1.csv", *flags.split())
    assert (found, bool(out), bool(err)) == (status, status < 2, status == 2)


def test_names_stay_text_in_every_output(cli, tmp_path):
    markdown_it = pytest.importorskip("markdown_it")
    name = "=a|b <script>*x* @all \x1b[2J"
    with (tmp_path / "t.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([["case", "subdomain", "old", name], *([n, name, 2, 1] for n in range(12))])
    _, text, _ = cli("compare", "t.csv", "--baseline", "old", "--csv", "rows.csv")
    assert "\x1b" not in text
    assert (tmp_path / "rows.csv").read_text().splitlines()[1] == f"'{name},'{name},0,,2.0,1.0,{math.log(2)},compared"
    _, markdown, _ = cli("compare", "t.csv", "--baseline", "old", "--markdown", "--orderings")
    html = markdown_it.MarkdownIt().enable("table").render(markdown)
    assert ">=a|b &lt;script&gt;*x* @\u200ball \\x1b[2J</td>" in html
    assert "<script" not in html


def test_the_flags_settle_how_a_table_is_written(tmp_path, cli):
    (path := tmp_path / "t.csv").write_bytes("subdomain:old:new\nŁódź:2,400:1\n".encode("cp1250"))
    words = ["compare", path, "--baseline", "old", "--json", "--encoding", "cp1250", "--separator", ":"]
    assert "--decimal" in cli(*words)[2]
    found = json.loads(cli(*words, "--decimal", ",")[1])["candidates"]["new"]["subdomains"]
    assert found["Łódź"]["mean"] == pytest.approx(math.log(2.4))

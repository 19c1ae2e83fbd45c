"""What is missing, and what is the same value, in a table of results."""

import pytest

import learnkit as lk


@pytest.mark.parametrize("mark", ["n/a", "N/A", "NA", "#N/A", "<NA>", "null", "-", "?", ""])
@pytest.mark.parametrize("other", ["3", "3 ms"])
def test_every_mark_among_numbers_is_missing(mark, other):
    rows = lk.compare({"old": [other, other], "new": [other, mark]}, baseline="old").rows("cases")
    assert [row["status"] for row in rows] == ["compared", "missing"]


@pytest.mark.parametrize(
    ("cells", "subdomains"),
    [(["2", "2.0", "NA", ""], ["2", "(other)"]), (["some", "none", "1.10", "1.1"], ["some", "none", "1.10", "1.1"])],
)
def test_subdomains_are_values(cells, subdomains):
    comparison = lk.compare({"subdomain": cells, "old": [2] * 4, "new": [1] * 4}, baseline="old")
    assert list(comparison.verdict.subdomains) == subdomains


def test_files_are_matched_though_pandas_rewrote_one(tmp_path):
    (tmp_path / "old.csv").write_text("case,k,time\n1,2,4\n2,3,4\n")
    (tmp_path / "new.csv").write_text("case,k,time,success\n1.0,2.0,2,1.0\n2.0,3.0,2,0.0\n")
    rows = lk.compare(tmp_path / "old.csv", tmp_path / "new.csv", baseline="old", rules="two: k = 2.0").rows("cases")
    assert [(row["subdomain"], row["status"]) for row in rows] == [("two", "compared"), ("(other)", "failed")]


def test_a_total_under_a_long_table_is_no_run(tmp_path):
    (path := tmp_path / "t.csv").write_text("case,solver,time\na,old,４．０\na,new,2\nTotal,,6\n", encoding="utf-8")
    comparison = lk.compare(path, baseline="old")
    assert (
        [row["baseline_result"] / row["result"] for row in comparison.rows("cases")],
        "left out Total" in comparison.notes[0],
    ) == (
        [2],
        True,
    )

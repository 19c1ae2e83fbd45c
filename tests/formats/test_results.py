import json

import pytest

import learnkit as lk
from learnkit.formats.results import ReadOptions, read_results, refuse_doubtful_marks


def test_a_mark_that_may_group_thousands_is_not_guessed_across_files(tmp_path):
    def read(*times):
        (tmp_path / "t").write_text("case\ttime\n" + "".join(f"c{row}\t{time}\n" for row, time in enumerate(times)))
        return read_results(tmp_path / "t", ReadOptions(name="t", whole=True, alone=False))

    refuse_doubtful_marks([read("1.500", "1.700"), read("1.200", "1.300")])
    refuse_doubtful_marks([read("900", "950"), read("1.200", "0.300")])
    with pytest.raises(lk.LearnkitError, match=r"line 2.*may mean 1\.2 or 1200"):
        refuse_doubtful_marks([read("900", "950"), read("1.200", "1.300")])


def test_json_is_cleaned_as_a_table_is_and_a_date_is_no_hypothesis(tmp_path):
    names = ["caf\xe9", "cafe\u0301", " caf\xe9\xa0"]
    rows = [{"case": f"c{row}", "subdomain": names[row], "date": 45000, "old": 2, "new": 1} for row in range(3)]
    (tmp_path / "r").write_text(f"```json\n{json.dumps(rows)}\n```\n")
    candidates = lk.compare(tmp_path / "r", baseline="old").candidates
    assert {name: list(found.subdomains) for name, found in candidates.items()} == {"new": ["caf\xe9"]}

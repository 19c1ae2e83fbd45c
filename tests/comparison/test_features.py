import pandas as pd
import pytest

import learnkit as lk
from tests.engine.confirmation.test_slices import CASES, cost, features

RESULTS = pd.DataFrame({"case": f"c{case}", "old": cost(0, case), "new": cost(1, case)} for case in CASES)
FEATURES = pd.DataFrame({"instance": f"c{case}", **features(case)} for case in CASES)
BOTH = pd.concat([RESULTS, FEATURES.drop(columns="instance")], axis=1)
LONG = BOTH.melt(["case", "length", "kind"], ["old", "new"], "solver", "time")


@pytest.mark.parametrize(
    ("results", "given"),
    [
        (BOTH, ["length", "x", "y", "kind"]),
        (LONG, "length"),
        (RESULTS, FEATURES[::-1]),
        (RESULTS, FEATURES.set_index("instance")),
        (RESULTS, FEATURES.to_dict("records")),
        (RESULTS, FEATURES.set_index("instance").to_dict("index")),
    ],
)
def test_features_come_from_columns_or_a_table(results, given):
    comparison = lk.compare(results, baseline="old", features=given)
    assert (list(comparison.candidates), comparison.accepted, comparison.proven) == (["new"], None, {"all": "old"})
    assert comparison.verdict.subdomains["all"].slice.condition == "length <= 60"


def test_the_command_takes_either(cli, tmp_path):
    for name, frame in {"results.csv": RESULTS, "features.csv": FEATURES, "both.csv": BOTH}.items():
        frame.to_csv(tmp_path / name, index=False)
    results, table, both = (str(tmp_path / name) for name in ("results.csv", "features.csv", "both.csv"))
    assert cli("compare", results, "--baseline", "old")[0] == 0
    for words in ([results, "--features", table], [both, "--features", "length,x,y", "--features", "kind"]):
        status, out, _ = cli("compare", *words, "--baseline", "old")
        assert (status, "worse where length <= 60" in " ".join(out.split())) == (1, True)


def test_cases_without_features_are_named():
    assert "missing for 2 cases: c0, c1" in lk.compare(RESULTS, baseline="old", features=FEATURES[2:]).notes[0]
    with pytest.raises(lk.LearnkitError, match="names none of the cases"):
        lk.compare(RESULTS, baseline="old", features={"other": {"length": 1}})
    with pytest.raises(lk.LearnkitError, match='no column or attribute "lenght"'):
        lk.compare(LONG, baseline="old", features="lenght")

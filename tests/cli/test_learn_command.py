import json
import subprocess
import sys

import pytest

import learnkit as lk
from tests.problems import bowl

PROBLEM = """
from tests.problems import HillClimb, bowl, bowl_cost

def evaluate(hypothesis, case):
    print("chatter")
    return bowl_cost(hypothesis, case)

problem = bowl(evaluate=evaluate)
flat = lambda: bowl(evaluate=lambda hypothesis, case: 1.0)
"""


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "mine.py").write_text(PROBLEM)
    return tmp_path / "mine.py"


def test_a_users_problem_is_learned_saved_and_reported(cli, file, tmp_path):
    saved, journal = tmp_path / "best.json", tmp_path / "run.db"
    status, out, err = cli("learn", file, "--budget", 300, "--json", "--save", saved, "--journal", journal)
    printed = json.loads(out)
    assert (status, printed["accepted"]) == (0, True)
    assert "chatter" in err
    assert lk.load(saved, bowl().space) == printed["best"]
    assert json.loads(cli("report", journal, "--json")[1]) == printed
    assert cli("report", journal)[1].startswith("Accepted")


@pytest.mark.parametrize("flag", ["--save", "--save-guess", "--save-proven"])
def test_a_run_that_finds_nothing_exits_0_and_overwrites_nothing(cli, file, tmp_path, flag):
    command = ["learn", f"{file}:flat", "--strategy", f"{file}:HillClimb", "--budget", 200, flag]
    (saved := tmp_path / "best.json").write_text("earlier")
    status, out, err = cli(*command, saved)
    assert (status, saved.read_text()) == (0, "earlier")
    assert "The incumbent stays" in out
    assert "was not written" in err
    assert "Saved the incumbent" in cli(*command, tmp_path / "new.json")[2]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("learn jobsop", "Choose jobshop"),
        ("learn absent.py", "no file absent.py"),
        ("learn {}:other", "defines no `other`"),
        ("learn {}:HillClimb", "must give a learnkit.Problem"),
        ("learn {}:evaluate", "must give a learnkit.Problem"),
        ("learn {} --budget 3", "least that would do"),
        ("learn {} --risk 2", "risk must be"),
        ("learn {} --instances .", "does not apply"),
        ("learn {} --save absent/best.json", "does not exist"),
        ("learn {} --journal absent/run.db", "does not exist"),
        ("learn {0}:problem --save {0}", "mine.py"),
        ("learn {0} --journal {0}.db --report {0}.db", "mine.py.db"),
        ("report {}", "not a learnkit journal"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(cli, file, words, message):
    status, out, err = cli(*(word.format(file) for word in words.split()))
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize("text", ["x = 1\ny = x / 0\n", "def problem():\n    return 1 / 0\n"])
def test_an_error_in_the_users_file_is_given_with_its_line(cli, file, text):
    file.write_text(text)
    assert "line 2: ZeroDivisionError" in cli("learn", file)[2]


def test_a_file_with_both_problem_and_strategy_runs_once(cli, file):
    file.write_text(f"{PROBLEM}\nprint('loading')\nstrategy = HillClimb()")
    status, _, err = cli("learn", file, "--strategy", file, "--budget", "1e2")
    assert (status, err.count("loading")) == (0, 1)


def test_help_loads_no_numpy():
    script = (
        "import sys; from learnkit.cli.main import main\ntry: main(['--help'])\nfinally: print('numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("False\n")

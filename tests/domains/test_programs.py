import json
import lzma
import shlex
import shutil
import subprocess
import sys
import time

import attrs
import psutil
import pytest

import learnkit as lk
from learnkit.domains import programs
from learnkit.domains.programs.scenario import read_scenario
from learnkit.engine.evaluator import Failure
from tests.support import ROOT

TABLES = """
[instances]
small = "data/small*"
large = ["data/large*"]

[parameters]
n = { integer = [1, 9], default = 2 }
"""
SOLVER = 'echo "warning: 3 things"; read size < "$1"; echo $((size + ($2 - 7) * ($2 - 7))); echo "warning 9" >&2'


@pytest.fixture
def write(tmp_path):
    """Writes a scenario and a shell script, in a folder whose name needs quoting."""
    folder = tmp_path / "my [runs]"
    (folder / "data").mkdir(parents=True)
    for index in range(16):
        (folder / "data" / f"small {index}.txt").write_text(f"{10 + index}\n")
        (folder / "data" / f"large;{index}.txt").write_text(f"{100 + index}\n")

    def write(top='command = "./solve {instance} {n}"', script=SOLVER, tables=TABLES, name="scenario.toml"):
        (folder / "solve").write_text(f"#!/bin/sh\n{script}\n")
        (folder / "solve").chmod(0o755)
        (folder / name).write_text(f"{top}\n{tables}")
        return folder / name

    return write


def evaluate(path):
    problem = read_scenario(path).problem
    return problem.evaluate(problem.incumbent, problem.subdomains["small"][0], seed=5)


def gone(pids):
    end = time.monotonic() + 20
    while time.monotonic() < end:
        try:
            if all(psutil.Process(pid).status() == psutil.STATUS_ZOMBIE for pid in pids if psutil.pid_exists(pid)):
                return True
        except psutil.NoSuchProcess:
            time.sleep(0.02)
    return False


def test_a_program_that_prints_warnings_is_tuned_and_resumed(write, cli, tmp_path):
    path = write(script=f"echo x >> calls; {SOLVER}")
    words = ["tune", path, "--budget", 400, "--workers", 2, "--json", "--journal", tmp_path / "run.db"]
    status, output, errors = cli(*words, "--save", tmp_path / "best.json")
    assert status == 0, errors
    assert json.loads(output)["accepted"]
    assert shlex.split(json.loads(output)["command"]) == [str(path.parent / "solve"), "INSTANCE", "7"]
    assert lk.load(tmp_path / "best.json", read_scenario(path).problem.space) == {"n": 7}
    calls = (path.parent / "calls").read_text()
    assert json.loads(cli(*words)[1])["command"] == json.loads(output)["command"]
    assert (path.parent / "calls").read_text() == calls


@pytest.mark.parametrize(
    ("settings", "script", "expected"),
    [
        ("", r"printf '1\r\n\377\n\033[1m-2.5e1\033[0m\r\nWARNING: 7 left\n'", {"output": -25}),
        ("", "echo 4 >&2", {"output": 4}),
        (r"pattern = 'cost: (\S+)'", "echo cost: 9; echo cost: 8; echo 1", {"output": 8}),
        ("exit_codes = [10, 20]", "echo 3; exit 20", {"output": 3}),
        ("stdin = true", "cat", {"output": 10}),
        ("constraints = { bytes = 0.1 }", "echo 12345", {"output": 12345, "bytes": 6}),
        ('result = "bytes"', "head -c 5000000 /dev/zero", {"bytes": 5e6}),
        ('result = "time"\ncutoff = 0.1', "sleep 600", {"time": 1.0}),
        ('result = "cpu"\ncutoff = 0.1\npar = 2', "sleep 600", {"cpu": 0.2}),
        ('result = "time"', "echo out of cheese >&2; exit 1", "raised"),
        ("", "kill -SEGV $$", "crashed"),
        ("", "echo cost: 3", "invalid"),
        ("cutoff = 0.1", "echo 1; sleep 600", "timed out"),
    ],
)
def test_results_and_failures(write, settings, script, expected):
    result = evaluate(write(f'command = "./solve {{instance}} {{n}}"\n{settings}', script))
    assert (result.kind if isinstance(result, Failure) else result) == expected


def test_time_is_the_programs_and_cpu_leaves_out_waiting(write):
    result = evaluate(
        write('command = "./solve {instance} {n}"\nresult = "time"\nconstraints = {cpu = 1}', "sleep 0.2")
    )
    assert result["cpu"] < 0.1 < 0.2 <= result["time"]


@pytest.mark.parametrize("ending", ["echo 1", "wait"])
def test_children_die_when_the_program_ends_or_is_cut_off(write, ending):
    path = write('command = "./solve {instance} {n}"\ncutoff = 1', f"sleep 600 & echo $! > pid; {ending}")
    evaluate(path)
    assert gone([int((path.parent / "pid").read_text())])


def test_the_program_dies_with_a_killed_run(write):
    path = write(script="sleep 600 & echo $$ $! > new; mv new pids; wait")
    with subprocess.Popen([sys.executable, "-m", "learnkit", "tune", path]) as run:
        while not (path.parent / "pids").exists() and run.poll() is None:
            time.sleep(0.02)
        run.kill()
    assert gone(list(map(int, (path.parent / "pids").read_text().split())))


def test_values_stay_words_and_inactive_parameters_vanish(write):
    tables = TABLES + (
        'text = { choice = ["a b; $(c) \'{n}", "d"], default = "a b; $(c) \'{n}" }\n'
        'flag = { choice = ["", "--fast"], default = "" }\n'
        'tiny = { real = [0, 1], default = 1e-7, switch = "-t" }\n'
        'deep = { integer = [1, 2], default = 1, when = "n > 5" }\n'
    )
    path = write(
        'command = "./solve --deep={deep} {flag} {{{seed}}} {parameters} {instance}"',
        'printf "%s\\n" "$@" > words',
        tables,
    )
    evaluate(path)
    words = ["{5}", "--n", "2", "--text", "a b; $(c) '{n}", "-t0.0000001", str(path.parent / "data" / "small 0.txt")]
    assert (path.parent / "words").read_text().splitlines() == words


def test_an_edited_instance_is_a_new_case_and_a_rebuilt_program_is_noticed(write):
    before = read_scenario(write()).problem
    path = write(script="echo 1")
    (path.parent / "data" / "small 0.txt").write_text("changed")
    (path.parent / "data" / "small !.txt").write_text("sorts first")
    after = read_scenario(path).problem
    old, new = ({problem.case_id(case) for case in problem.subdomains["small"]} for problem in (before, after))
    assert (len(old - new), len(new - old)) == (1, 2)
    assert before.evaluate != after.evaluate == attrs.evolve(before.evaluate, build=after.evaluate.build)


def test_a_journal_goes_on_after_instances_are_added_and_the_folder_is_moved(write, cli, tmp_path):
    path, flags = write(), ["--json", "--journal", tmp_path / "run.db", "--budget"]
    first = json.loads(cli("tune", path, *flags, 40)[1])
    (path.parent / "data" / "small !.txt").write_text("5\n")  # it sorts first, so the others' numbers change
    status, output, errors = cli("tune", path.parent.rename(tmp_path / "moved") / path.name, *flags, 200)
    assert status == 0, errors
    assert json.loads(output)["evaluations"] > first["evaluations"]


@pytest.mark.parametrize("ranges", ["[1, 4], default = 7", "[1, 9], default = 7"], ids=["outside", "inside"])
def test_a_kept_incumbent_is_shown_and_replaces_no_saved_file(write, cli, tmp_path, ranges):
    (saved := tmp_path / "best.json").write_text("earlier")
    path = write(tables=TABLES.replace("[1, 9], default = 2", ranges))
    status, output, _ = cli("tune", path, "--budget", 30, "--save", saved, "--report", tmp_path / "run.html")
    assert (status, saved.read_text()) == (0, "earlier")
    assert "Keep running" in output
    assert "<html" in (tmp_path / "run.html").read_text()


def test_a_scenarios_notes_reach_a_caller_in_python(write):
    with pytest.warns(UserWarning, match="outside the space"):
        programs.problem(write(tables=TABLES.replace("default = 2", "default = 20")))


@pytest.fixture
def irace(write):
    script = """
        printf '%s\\n' "$@" > words
        echo "Warning: deprecated since 2"
        for last; do :; done
        echo $(($3 % 2 + (last - 7) * (last - 7) - 5)) 0.01
    """
    path = write(
        'targetRunner <- "./solve"\ntrainInstancesDir = "data" # here\ntrainInstancesFile = "list.txt"\n'
        'include.scenario("more.txt")\nblockSize = 2\nboundMax = 30\nconfigurationsFile = "start.txt"\nelitist = TRUE',
        script,
        tables="",
        name="scenario.txt",
    )
    files = {
        "more.txt": "maxExperiments = 500L",
        "parameters.txt": 'mode "--" c ("fast mode")\nq "--q=" r (0, 1) | n > 100\nn "--n " i (1, 9)',
        "start.txt": "n q\n2 NA",
        "list.txt": "".join(f'"small {i}.txt" --tag s\n"large;{i}.txt"\n' for i in range(16)),
    }
    for name, text in files.items():
        (path.parent / name).write_text(text)
    return path


def test_a_target_runner_gets_what_irace_gives_it(irace):
    problem = read_scenario(irace).problem
    assert problem.evaluate(problem.incumbent, problem.subdomains["class 1"][0], seed=5) == {"output": 21}
    configuration, *words = (irace.parent / "words").read_text().splitlines()
    assert int(configuration) > 0
    assert words == ["1", "5", str(irace.parent / "data/small 0.txt"), "--tag", "s", "30", "--fast", "mode", "--n", "2"]


def test_an_irace_scenario_runs_as_it_stands(irace, cli):
    status, output, errors = cli("tune", irace)
    assert status == 0, errors
    assert output.endswith("--fast mode --n 7\n")
    assert "no effect here: elitist" in errors


def test_a_runner_in_a_toml_scenario_with_a_pcs_file(write, cli):
    path = write(
        'runner = "./solve"\nparameters = "space.pcs"\nincumbent = { k = 1 }', tables='[instances]\nall = "data"'
    )
    (path.parent / "space.pcs").write_text("k {0,1} [0]\nx [0,1] [0.25]\nx | k in {1}")
    plan = json.loads(cli("tune", path, "--dry-run", "--json")[1])
    assert plan["instances"] == {"all": 32}
    assert shlex.split(plan["incumbent"])[-4:] == ["-k", "1", "-x", "0.25"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("command", "comand", 'Did you mean "command"?'),
        ("{n}", "{m}", "{m}, which is neither"),
        (" {n}", "", "never passes n"),
        ("{instance} ", "", "never passes the instance"),
        ("{n}", "{n} | tail", "without a shell"),
        ("./solve", "solve", "Write ./solve"),
        ("./solve", "./scenario.toml", "not executable"),
        ("./solve", "sh -c 'echo no licence >&2; exit 3'", "no licence\nThe program exited with status 3."),
        ("data/small*", "data/tiny*", "No file matches"),
        ("data/small*", "data/*", "in the subdomains 'small' and 'large'"),
        (", default = 2", "", "n has no default"),
        ("[1, 9]", "[9, 1]", "parameter n: "),
        ("[1, 9]", "[1, 9", "not valid TOML"),
        ("2 }", "2 }\ncutoff = 3", "Move this one above"),
        ("[instances]", 'cutoff = "3"\n[instances]', "expected a number above zero"),
        ("[instances]", "pattern = 'cost'\n[instances]", "one pair of parentheses"),
    ],
)
def test_a_mistake_gets_one_message(write, cli, old, new, message):
    path = write()
    path.write_text(path.read_text().replace(old, new))
    status, output, errors = cli("tune", path)
    assert (status, output) == (2, "")
    assert message in errors
    assert "Traceback" not in errors


@pytest.mark.parametrize(
    ("line", "message"),
    [('seed = system("ls")', "R code"), ('targetEvaluator = "x"', "not supported"), ('source("more.txt")', "deep")],
)
def test_an_irace_scenario_that_cannot_be_followed_is_refused(irace, line, message):
    (irace.parent / "more.txt").write_text(line)
    with pytest.raises(lk.LearnkitError, match=message):
        read_scenario(irace)


@pytest.mark.skipif(not shutil.which("xz"), reason="needs xz")
def test_the_xz_example_measures_what_liblzma_does():
    problem = read_scenario(ROOT / "examples" / "xz.toml").problem
    case = problem.subdomains["prose"][0]
    with open(case.words[0], "rb") as file:  # noqa: PTH123
        packed = lzma.compress(file.read(), lzma.FORMAT_RAW, filters=[{"id": lzma.FILTER_LZMA2, "dict_size": 2**16}])
    assert problem.evaluate(problem.incumbent, case, seed=0) == {"bytes": len(packed)}

import contextlib
import json
import lzma
import shlex
import shutil
import signal
import subprocess
import sys
import time

import attrs
import psutil
import pytest

import learnkit as lk
from learnkit.domains import programs
from learnkit.domains.programs import running
from learnkit.domains.programs.scenario import read_scenario
from learnkit.problem.jobs import Failure
from tests.support import ROOT

TABLES = """
[instances]
small = "data/small*"
large = ["data/large*"]

[parameters]
n = { integer = [1, 9], default = 2 }
"""
SPOT_CHECKS = 16
SOLVER = 'echo "warning: 3 things"; read size < "$1"; echo $((size + ($2 - 7) * ($2 - 7))); echo "warning 9" >&2'
BUSY = "while :; do :; done"
COMMAND = 'command = "./solve {instance} {n}"'


@pytest.fixture
def write(tmp_path):
    """Writes a scenario and a shell script, in a folder whose name needs quoting."""
    folder = tmp_path / "my [runs]"
    (folder / "data").mkdir(parents=True)
    for index in range(16):
        (folder / "data" / f"small {index}.txt").write_text(f"{10 + index}\n")
        (folder / "data" / f"large;{index}.txt").write_text(f"{100 + index}\n")

    def write(top=COMMAND, script=SOLVER, tables=TABLES, name="scenario.toml"):
        (folder / "solve").write_text(f"#!/bin/sh\n{script}\n")
        (folder / "solve").chmod(0o755)
        (folder / name).write_text(f"{top}\n{tables}")
        return folder / name

    return write


def evaluate(path, cap=None):
    """The incumbent's measures on the first instance, or the kind of its failure."""
    problem = read_scenario(path).problem
    result = problem.evaluate(problem.incumbent, next(iter(problem.subdomains.values()))[0], seed=5, cap=cap)
    return result.kind if isinstance(result, Failure) else result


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
    assert len((path.parent / "calls").read_text().split()) <= len(calls.split()) + SPOT_CHECKS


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
        ('result = "cpu"\ncutoff = 0.1\npar = 2', BUSY, {"cpu": 0.2}),
        ('result = "time"', "echo out of cheese >&2; exit 1", "raised"),
        ("", "kill -SEGV $$", "crashed"),
        ("", "echo cost: 3", "invalid"),
        ("cutoff = 0.1", "echo 1; sleep 600", "timed out"),
    ],
)
def test_results_and_failures(write, settings, script, expected):
    assert evaluate(write(f"{COMMAND}\n{settings}", script)) == expected


@pytest.mark.parametrize(
    ("script", "cut_off"),
    [("sleep 0.6", False), (f"({BUSY}) & wait", True), ("while :; do sh -c :; done", True)],
    ids=["waiting", "a busy child", "many short children"],
)
def test_a_cpu_cutoff_counts_the_cpu_time_of_the_whole_family(write, script, cut_off):
    assert (evaluate(write(f'{COMMAND}\nresult = "cpu"\ncutoff = 0.2', script)) == {"cpu": 2}) == cut_off


def test_a_run_that_hangs_under_a_cpu_cutoff_is_cut_off_too(write, monkeypatch):
    monkeypatch.setattr(running, "_HANG_SECONDS", 0)
    assert evaluate(write(f'{COMMAND}\nresult = "cpu"\ncutoff = 0.05', "exec sleep 600")) == {"cpu": 0.5}


@pytest.mark.parametrize(("result", "script"), [("time", "sleep 600"), ("cpu", BUSY)])
def test_a_cap_stops_a_timed_run_without_the_penalty_of_a_cutoff(write, result, script):
    top = f'{COMMAND}\nresult = "{result}"\ncapping = true\n'
    assert 0.1 <= evaluate(write(top + "cutoff = 100\nconstraints = { bytes = 0 }", script), cap=0.1)[result] < 100
    assert evaluate(write(top + "cutoff = 0.1", script), cap=50) == {result: 1}
    assert evaluate(write(top, "true"), cap=50)[result] < 50


@pytest.mark.parametrize("ending", ["kill $$", "exit 143"])
def test_a_program_that_is_told_to_stop_is_blamed_only_the_second_time(write, ending):
    assert evaluate(write(script=f"[ -e once ] || {{ touch once; {ending}; }}; echo 3")) == {"output": 3}
    assert evaluate(write(script=ending)) in ("crashed", "raised")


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


def test_sigterm_to_every_process_blames_no_candidate_and_the_run_resumes(write, cli, tmp_path):
    path = write(script=f"[ $2 = 2 -o -e fast ] || {{ touch stuck; exec sleep 600; }}; {SOLVER}")
    words = ["tune", path, "--budget", "100", "--json", "--journal", tmp_path / "run.db"]
    with subprocess.Popen([sys.executable, "-m", "learnkit", *words], stderr=subprocess.PIPE, text=True) as run:
        while not (path.parent / "stuck").exists() and run.poll() is None:
            time.sleep(0.02)
        family = [psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True)]
        for process in reversed(family):  # the worst order: the engine hears last
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGTERM)
            time.sleep(0.02)
        assert "Run the same command again" in run.communicate(timeout=60)[1]
    (path.parent / "fast").touch()
    resumed, unbroken = (json.loads(cli(*each)[1]) for each in (words, words[:-2]))
    assert [resumed[key] for key in ("command", "evaluations", "warnings")] == [
        unbroken[key] for key in ("command", "evaluations", "warnings")
    ]


def test_a_scenario_that_measures_time_resumes_in_another_process(write, cli, tmp_path):
    path = write(f'{COMMAND}\nresult = "time"', "echo x >> calls")
    words = ["tune", path, "--json", "--journal", tmp_path / "run.db", "--budget", "40"]
    first = subprocess.run([sys.executable, "-m", "learnkit", *words], capture_output=True, check=True)
    calls = (path.parent / "calls").read_text()
    status, output, errors = cli(*words)
    assert status == 0, errors
    assert json.loads(output)["command"] == json.loads(first.stdout)["command"]
    assert len((path.parent / "calls").read_text().split()) <= len(calls.split()) + SPOT_CHECKS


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
    for name in (f"{size} !{index}.txt" for size in ("small", "large") for index in range(12)):
        (path.parent / "data" / name).write_text("50\n")  # these sort first, so the others' numbers change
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


def test_a_refusal_gives_the_commands_that_are_proven_for_some_subdomains(write, cli, tmp_path):
    path = write(script='read size < "$1"; echo $((size + (size < 100 ? 9 - $2 : ($2 - 2) * ($2 - 2))))')
    words = ["tune", path, "--budget", 200, "--start", '{"n": 9}', "--journal", tmp_path / "run.db"]
    answer = json.loads(cli(*words, "--json", "--save-proven", tmp_path / "proven.json")[1])
    proven = lk.load(tmp_path / "proven.json", read_scenario(path).problem.space)
    assert (answer["accepted"], proven["large"], list(answer["proven_commands"])) == (False, {"n": 2}, ["small"])
    assert answer["proven_commands"]["small"].endswith(f"INSTANCE {proven['small']['n']}")
    assert answer["guess_command"].endswith(f"INSTANCE {answer['guess']['n']}")
    assert f"On 'small', this is proven:\n  {answer['proven_commands']['small']}" in cli(*words)[1]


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


def amend(irace, settings="", script=None):
    (irace.parent / "more.txt").write_text(settings)
    if script:
        (irace.parent / "solve").write_text(f"#!/bin/sh\n{script}\n")
    return irace


PAR10 = "maxTime = 1000\nboundPar = 10"


@pytest.mark.parametrize(
    ("settings", "script", "expected"),
    [
        ("", "echo 12; echo 0.5", 12),
        ("", "echo 12; echo Warning: slow; echo 0.5 >&2", 12),
        ("", "echo 14; echo 13; echo 12 0.5", 12),
        ("", "echo -Inf", "invalid"),
        (PAR10, "echo Inf 0", "invalid"),
        (PAR10, "echo 30 30", 300),
        (PAR10, "echo 29 29", 29),
        ("capping = TRUE\nboundPar = 10", "echo 31 30", 300),
        (f"{PAR10}\ncapping = 0", "echo 31 30", 31),
        ("maxExperiments = 100\nboundPar = 10", "echo 5000", 5000),
    ],
)
def test_a_runners_answer_is_read_as_irace_reads_it(irace, settings, script, expected):
    assert evaluate(amend(irace, settings, script)) in (expected, {"output": expected})


@pytest.mark.parametrize(
    ("digits", "cap", "printed", "bound", "result"),
    [
        (0, 2.2, "1.5 1.5", "3", 1.5),
        (0, 2.2, "30 3", "3", 3),
        (2, 2.221, "2.2 2.23", "2.23", 2.23),
        (0, 45, "30 30", "30", 300),
        (0, None, "7 7", "30", 7),
    ],
)
def test_a_cap_tightens_a_runners_bound(irace, digits, cap, printed, bound, result):
    amend(irace, f"{PAR10}\nboundDigits = {digits}", f'echo "$7" > bound; echo {printed}')
    assert evaluate(irace, cap) == {"output": result}
    assert (irace.parent / "bound").read_text().strip() == bound


def test_capping_saves_a_runners_time_and_max_time_limits_it(irace, cli):
    script = """
        for last; do :; done
        shift $(($# - 5))
        time=$((last > 4 ? 30 : 6 - last))
        time=$((time < $1 ? time : $1))
        echo $time >> times; echo $time $time
    """

    def tuned(settings, *flags):
        (irace.parent / "times").write_text("")
        status, output, errors = cli("tune", amend(irace, settings, script), *flags)
        assert status == 0, errors
        return output.split()[-1], sum(map(int, (irace.parent / "times").read_text().split()))

    (plain_best, plain), (best, capped) = (
        tuned("maxExperiments = 200", flag) for flag in ("--no-capping", "--capping")
    )
    assert plain_best == best == "4"
    assert capped < plain
    assert tuned("maxTime = 300")[1] < 400 < capped  # the gate's uncapped runs may overshoot


def test_max_time_is_a_total_cost_under_capping_and_otherwise_says_what_it_is(irace):
    capped = read_scenario(amend(irace, "maxTime = 1000\nparallel = 2"))
    assert (capped.problem.capping, capped.run) == (True, {"total_cost": 1000, "workers": 2})
    plain = read_scenario(amend(irace, "maxTime = 1000\nparallel = 2\ncapping = 0"))
    assert (plain.problem.capping, plain.run) == (False, {"seconds": 500, "workers": 2})
    assert any("500 s on the clock" in note for note in plain.notes)


def test_variables_in_target_cmdline_become_what_a_shell_makes_of_them(irace, monkeypatch):
    monkeypatch.setenv("HOME", "/my home/{it's}")
    template = r"$HOME/a ${HOME}b ~/c \\$HOME '$HOME|'"
    for settings, line in [(f'"{template}', template.replace("\\\\", "\\")), ('\'"x $HOME;"', '"x $HOME;"')]:
        evaluate(amend(irace, f"targetCmdline = {settings} {{instance}} {{targetRunnerArgs}}{settings[0]}"))
        expected = subprocess.check_output(f"printf '%s\\n' {line}", shell=True, text=True)
        assert (irace.parent / "words").read_text().startswith(expected)


def test_an_irace_scenario_runs_as_it_stands(irace, cli):
    status, output, errors = cli("tune", irace)
    assert status == 0, errors
    assert output.endswith("--fast mode --n 7\n")
    assert "no effect here: elitist" in errors


@pytest.mark.parametrize("flags", [["--dry-run"], ["--budget", "100"]])
def test_a_terminal_escape_in_a_scenario_is_shown_as_text(write, cli, flags):
    path = write('command = "./solve {instance} {n} \\u001b[2J"', tables=TABLES.replace("small =", '"\\u001b[31m" ='))
    _, output, errors = cli("tune", path, *flags)
    assert "\\x1b[2J" in output
    assert "\\x1b[31m" in output
    assert "\x1b" not in output + errors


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
        ("[instances]", "capping = true\n[instances]", "a run that can be cut short"),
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
    [
        ('seed = system("ls")', "R code"),
        ('targetEvaluator = "x"', "not supported"),
        ('source("more.txt")', "deep"),
        ("maxTime = Inf", "expected a number"),
        ("maxTime = 9\nboundPar = 0.5", "at least 1"),
        ('targetCmdline = "{instance} {targetRunnerArgs}|tail -1"', "no shell"),
        ('targetCmdline = "{instance} {targetRunnerArgs} 2>log"', "no shell"),
        ('targetCmdline = "{instance} {targetRunnerArgs} $(date)"', "no shell"),
        ('targetCmdline = "{instance} {targetRunnerArgs} $NO_SUCH_VARIABLE"', "not set"),
    ],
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


def test_a_command_without_a_seed_is_neither_offered_nor_allowed_fresh_seeds(write, cli):
    scenario = write(script='read size < "$1"; echo $((size + (size + $2) % 3))')
    status, out, _ = cli("tune", scenario, "--budget", 100)
    assert status == 0
    assert "fresh" not in out.replace("fresh cases", "")
    assert "needs a command with {seed}" in cli("tune", scenario, "--fresh-seeds")[2]
    with pytest.raises(lk.LearnkitError, match="fresh_seeds needs"):
        lk.learn(programs.problem(scenario), budget=100, gate=lk.Gate(fresh_seeds=True))
    seeded = write('command = "./solve {instance} {n} {seed}"')
    assert cli("tune", seeded, "--fresh-seeds", "--budget", 100)[0] == 0


@pytest.mark.parametrize(
    ("keys", "worst"),
    [('result = "cpu"\ncutoff = 3', 30), ('result = "time"\ncutoff = 3\npar = 2', 6), ("cutoff = 3", None), ("", None)],
)
def test_a_cutoff_bounds_a_time_but_not_a_printed_result(write, keys, worst):
    assert programs.problem(write(f"{COMMAND}\n{keys}")).evaluate.worst_result == worst


def test_an_inactive_parameter_takes_its_own_switch_with_it(write):
    tables = TABLES + 'heat = { integer = [1, 9], default = 2, when = "n > 5" }\n'
    command = read_scenario(write('command = "./solve --instance {instance} {n} --heat {heat}"', tables=tables)).command
    assert command.show({"n": 6, "heat": 3}).endswith("--instance INSTANCE 6 --heat 3")
    assert command.show({"n": 2}).endswith("--instance INSTANCE 2")
    with pytest.raises(lk.LearnkitError, match="-t would stay without a value"):
        read_scenario(write('command = "./solve {instance} {n} -t {heat}"', tables=tables))

"""Logged episodes: reading them, their credit, and importance weights."""

import csv
import itertools
import json

import numpy as np
import pytest

from learnkit import credit
from learnkit.errors import LearnkitError

HEADER = "episode,state,action,reward,probability"
# Taking the key costs 1 and brings 5 at the door. Every way to act is logged equally often.
STEPS = [
    {"episode": number, "state": state, "action": action, "reward": reward, "probability": 0.5}
    for number, (key, knock) in enumerate(list(itertools.product((0, 1), repeat=2)) * 25)
    for state, action, reward in (("hall", ("walk", "take")[key], -key), ("door", ("wait", "knock")[knock], 5 * key))
]
LINES = [",".join(map(str, step.values())) for step in STEPS]


def saved(folder, *lines, name="log.csv", encoding="utf-8"):
    (folder / name).write_text("\n".join(lines) + "\n", encoding=encoding)
    return folder / name


def test_the_command_writes_each_steps_credit_and_a_page(cli, tmp_path):
    files = "--csv", tmp_path / "credit.csv", "--report", tmp_path / "page.html", "--figures", tmp_path / "figures"
    status, out, _ = cli("credit", "--episodes-from", saved(tmp_path, HEADER, *LINES), *files)
    rows = list(csv.DictReader((tmp_path / "credit.csv").read_text().splitlines()))
    expected = {"take": 2, "walk": -2, "wait": 0, "knock": 0}
    assert status == 0 and "hall: take" in out and "hall: take" in (tmp_path / "page.html").read_text()
    assert [float(row["credit"]) for row in rows] == pytest.approx([expected[s["action"]] for s in STEPS], abs=0.05)
    assert len(list((tmp_path / "figures").glob("*.svg"))) == 3


@pytest.mark.parametrize(
    ("lines", "encoding"),
    [
        (list(map(json.dumps, STEPS)), "utf-8-sig"),
        (["", *map(json.dumps, STEPS), ""], "utf-16"),
        ([json.dumps(STEPS, indent=1)], "utf-8"),
        ([line.replace(",", ";").replace("0.5", "0,5") for line in (HEADER.title(), *LINES)], "utf-8"),
        ([HEADER, *LINES[::2], *LINES[1::2]], "utf-8"),
        ([f"{HEADER},step", *(f"{line},1" for line in LINES[1::2]), *(f"{line},0" for line in LINES[::2])], "utf-8"),
    ],
    ids=["json lines", "utf-16", "json list", "semicolons", "interleaved", "out of order"],
)
def test_every_form_gives_the_same_episodes(tmp_path, lines, encoding):
    plain = credit.read_episodes(saved(tmp_path, HEADER, *LINES))
    assert list(credit.read_episodes(saved(tmp_path, *lines, name="other", encoding=encoding))) == list(plain)


@pytest.mark.parametrize(
    "lines",
    [
        ["episode,x,y,action,reward,done", "1,0.5,2,a,1,0", "1,0.25,3,b,0,1"],
        ["episode,state,action,reward", '1,"[0.5, 2]",a,1', '1,"[0.25, 3]",b,0'],
        [json.dumps({"episode": 1, "features": x, "action": "a", "reward": 0}) for x in ([0.5, 2], [0.25, 3])],
    ],
)
def test_features_are_found(tmp_path, lines):
    assert credit.read_episodes(saved(tmp_path, *lines))[0].features.tolist() == [[0.5, 2], [0.25, 3]]


@pytest.mark.parametrize(
    ("ended", "cut"), [("terminations", "truncations"), ("terminal", "timeout"), ("Terminated", "truncated")]
)
@pytest.mark.parametrize("episode", ["episode", "time"])
def test_flags_end_episodes_and_are_no_features(tmp_path, ended, cut, episode):
    rows = ["1,0.5,a,1,False,False", "1,0.25,b,0,True,False", "2,0.75,a,1,False,False", "2,0.1,a,1,False,True"]
    log = credit.read_episodes(saved(tmp_path, f"{episode},x,action,reward,{ended},{cut}", *rows))
    assert [(len(each), each.width, each.truncated) for each in log] == [(2, 1, False), (2, 1, True)]


def test_a_timeout_beside_done_cuts_the_episode_unless_it_is_a_number_of_seconds(tmp_path):
    for timeout, truncated in ((1, True), (30, False)):
        path = saved(tmp_path, "episode,state,action,reward,done,timeout", "1,s,a,0,0,0", f"1,s,a,0,1,{timeout}")
        assert [each.truncated for each in credit.read_episodes(path)] == [truncated]


@pytest.mark.parametrize("column", ["done", "done,step"])
def test_episode_numbers_may_start_again(tmp_path, column):
    rows = [line + f",{row % 2}" * len(column.split(",")) for row, line in enumerate(LINES)]
    twice = credit.read_episodes(saved(tmp_path, f"{HEADER},{column}", *rows, *rows))
    assert list(twice) == 2 * list(credit.read_episodes(saved(tmp_path, HEADER, *LINES)))
    assert len(set(twice.names)) == 200


def test_steps_that_start_again_part_episodes_that_have_no_names(tmp_path):
    log = credit.read_episodes(saved(tmp_path, "step,state,action,reward", *(f"{t},s,a,0" for t in (0, 1, 2, 0, 0, 1))))
    assert list(map(len, log)) == [3, 1, 2]


def test_each_row_of_a_bandits_log_is_an_episode(tmp_path):
    rows = [f"{t},{t % 7 / 10},{t % 2},{3 * (t % 2)},0.5" for t in range(140)]
    log = credit.read_episodes(saved(tmp_path, "t,x,action,reward,propensity_score", *rows))
    assert (len(log), log[1].features.tolist(), log[1].probabilities) == (140, [[0.1]], (0.5,))
    assert np.concatenate(credit.assign(log).effects["inferred"])[:2] == pytest.approx([-1.5, 1.5], abs=0.05)


def test_a_target_policy_gets_its_exact_return_and_effects(cli, tmp_path):
    policy = "state,action,probability", "hall,take,0.9", "hall,walk,0.1", "door,knock,1"
    words = "--episodes-from", saved(tmp_path, HEADER, *LINES), "--target", saved(tmp_path, *policy, name="target.csv")
    found = json.loads(cli("credit", *words, "--json")[1])
    assert [each["mean"] for each in found["target"]["returns"].values()] == pytest.approx([3.6] * 3)
    effects = {row["action"]: row["target_credit"] for row in found["steps"]}
    assert [effects["take"], effects["walk"]] == pytest.approx([0.4, -3.6])
    assert found["target"]["effective_episodes"] == pytest.approx(100**2 / (25 * (3.6**2 + 0.4**2)))


def test_names_that_differ_only_in_case_are_noted(tmp_path):
    assert "spell them alike" in credit.read_episodes(saved(tmp_path, HEADER, "1,s,up,0,1", "1,s,Up,0,1")).notes[0]


def test_a_target_that_the_log_does_not_cover_is_noted():
    episodes = [credit.Episode("s", [0], [reward], probabilities=[1.0]) for reward in np.arange(40)]
    assert "should be near 1" in str(credit.assign(episodes, target=lambda state: {0: 0.5, 1: 0.5}))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["episode,state,action", "1,s,a"], "no column reward"),
        (["episode,action,reward", "1,a,0"], "no column state"),
        ([HEADER, "1,s,a,0,0.5", "1,s,a,much,0.5"], 'line 3: reward is "much"'),
        ([HEADER, "1,s,,0,0.5"], "line 2: action is empty"),
        ([HEADER, "1,s,a,0,0"], "line 2: probability is 0. The action was taken"),
        ([HEADER, "1,s,a,0,50"], "from 0 to 1"),
        ([f"{HEADER},step", "1,s,a,0,1,0", "1,s,a,0,1,0"], "step 0 twice"),
        (["episode,x,action,reward", "1,1,a,0", "1,2,a,0", "1,oops,a,0"], 'line 4: x is "oops"'),
        (["episode,state,action,reward,target_probability", "1,s,a,0,1"], "column probability"),
        ([json.dumps(STEPS[0]), '{"episode": 1, "sta'], "line 2: not valid JSON"),
        ([HEADER, *LINES, *LINES], "line 202: episode 0 comes back"),
        ([f"{HEADER},done", "1,s,a,0,1,perhaps"], 'done is "perhaps", expected true or false'),
        ([json.dumps(STEPS[0]), "7"], "expected a step"),
        (["[" * 100_000], "nested too deeply"),
        ([json.dumps(STEPS[0] | {"features": x}) for x in ([1], [1, 2])], "line 2: features"),
    ],
)
def test_a_broken_log_gets_a_message(tmp_path, lines, message):
    with pytest.raises(LearnkitError, match=message):
        credit.assign(credit.read_episodes(saved(tmp_path, *lines)))

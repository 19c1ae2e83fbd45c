import asyncio
import json
import threading

import numpy as np
import pytest

import learnkit as lk
from learnkit.domains import jobshop
from learnkit.spaces import Formula, Interval, Parameters, Real, Rules, Text
from strategies.proposer import Brief, Proposer, ProposerUnavailable
from strategies.proposer.brief import Parent

AIMS = {"low": 3.0, "high": 5.0}
CASES = {name: [(name, index) for index in range(200)] for name in AIMS}


def distance(text, case):
    """Guess a number."""
    return 1 + abs(float(text) - AIMS[case[0]] - case[1] % 7 / 100)


PROBLEM = lk.Problem(Text(), "0", CASES, distance)


def scripted(*replies):
    """Returns each reply in turn, or raises or calls it. It keeps its briefs."""

    def propose(brief):
        propose.briefs.append(brief)
        reply = replies[brief.number]
        if isinstance(reply, BaseException):
            raise reply
        return reply() if callable(reply) else reply

    propose.briefs = []
    return propose


def learn(propose, proposals, problem=PROBLEM, *, concurrency=1, patience=60, **settings):
    strategy = Proposer(propose=propose, proposals=proposals, concurrency=concurrency, timeout=patience)
    return lk.learn(problem, strategy, **{"budget": 1000} | settings)


def test_each_fault_costs_one_proposal():
    release = threading.Event()
    faults = [
        RuntimeError("down"),
        SystemExit(),
        release.wait,
        None,
        [],
        7,
        ["1", None],
        " ",
        "nonsense",
        "0",
        "1",
        "1\n",
    ]
    propose = scripted(*faults, "Sure!\n```text\n4\n```\nGood luck.")
    result = learn(propose, 13, patience=1)
    release.set()
    assert (result.accepted, result.best) == (True, "4")
    counts = {"proposals": 13, "unanswered": 7, "unreadable": 1, "repeated": 2, "failed": 1, "tested": 2}
    assert result.notes["proposer"].items() >= counts.items()
    crashed, *repeated = propose.briefs[-1].failures
    assert (crashed.text, [each.text for each in repeated]) == ("nonsense", ["0", "1\n"])
    assert "could not convert" in crashed.message


def test_a_brief_has_the_leader_and_the_best_in_each_subdomain():
    propose = scripted(["1", "2", "3", "3.2", "3.4", "3.6", "5", "9"], "4")
    learn(propose, 2)
    first, second = propose.briefs
    assert [(each.text, each.is_incumbent) for each in first.parents] == [("0", True)]
    parents = {each.text: each for each in second.parents}
    assert {"3", "5"} <= parents.keys() and len(parents) == 4
    assert parents["5"].improvements["high"] > parents["5"].improvements["low"] > 0
    assert parents["5"].worst_subdomain == parents["5"].worst_case[0] == "low"
    assert all(part in str(second) for part in ["Guess a number.", "```\n5\n```", "worst in low, on the case ('low'"])


def test_a_proposer_that_memorizes_the_search_cases_wins_the_search_and_is_refused():
    def answer(case):
        return float(np.random.default_rng(case[1]).normal())

    seen = set()

    def error(text, case):
        seen.add(case)
        table = json.loads(text)
        return 0.1 + abs(table.get(str(case), table["else"]) - answer(case))

    def memorize(brief):
        return json.dumps({"else": 0.3 + brief.number / 100} | {str(case): answer(case) for case in sorted(seen)})

    few = {name: cases[:60] for name, cases in CASES.items()}
    result = learn(memorize, 8, lk.Problem(Text(), '{"else": 0}', few, error), budget=3000)
    finalist = next(each for each in result.history if each.hypothesis == result.verdict.hypothesis)
    assert min(finalist.improvements.values()) > 0.3
    assert (result.accepted, result.best) == (False, '{"else": 0}')
    assert result.verdict.mean < 0.2


def test_no_brief_tells_of_a_confirmation_case(tmp_path):
    allowed = set()

    class Spy:
        def search(self, lab):
            allowed.update(lab.examples())
            yield from lab.delegate(strategy)

    def touchy(text, case):
        if text == "4" and case not in allowed:
            raise ValueError(f"secret {case}")
        return distance(text, case)

    propose = scripted("4", "1", "4", "2", "3")
    for proposals in (2, 5):
        strategy = Proposer(propose=propose, proposals=proposals)
        lk.learn(lk.Problem(Text(), "0", CASES, touchy), Spy(), budget=300 * proposals, journal=tmp_path / "run.db")
    assert len(propose.briefs) == 5
    assert not any("secret" in str(brief) for brief in propose.briefs)
    assert {each.worst_case for brief in propose.briefs for each in brief.parents} <= {None, *allowed}


def test_a_resumed_run_pays_for_nothing_twice_whatever_the_order_of_arrival(tmp_path):
    calls, arrived = [], {number: threading.Event() for number in range(9)}

    def propose(brief):
        calls.append(brief.number)
        if brief.number % 3 < 2:  # Each batch arrives backwards.
            arrived[brief.number + 1].wait(10)
        if interrupt and brief.number == 3:
            while sum(thread.name == "proposer" for thread in threading.enumerate()) > others + 1:
                arrived[0].wait(0.01)
            raise KeyboardInterrupt
        arrived[brief.number].set()
        if brief.number == 1:
            raise RuntimeError("down")
        return str(float(brief.parents[0].text) + (brief.number % 4 + 1) / 4)

    interrupt, others = True, sum(thread.name == "proposer" for thread in threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        learn(propose, 9, concurrency=3, journal=tmp_path / "run.db")
    interrupt = False
    resumed = learn(lambda brief: propose(brief), 9, concurrency=3, journal=tmp_path / "run.db")
    assert sorted(calls) == [0, 1, 2, 3, 3, 4, 5, 6, 7, 8]
    whole = learn(propose, 9, concurrency=3)
    assert [each.hypothesis for each in resumed.history] == [each.hypothesis for each in whole.history]
    assert (resumed.best, resumed.evaluations, resumed.notes) == (whole.best, whole.evaluations, whole.notes)


def test_proposals_count_over_the_whole_journal(tmp_path, caplog):
    propose = scripted("1", "2", "2.5", "3", "3.5")
    learn(propose, 3, journal=tmp_path / "run.db")
    learn(propose, 3, journal=tmp_path / "run.db", budget=1500)
    assert "used up its 3 proposals" in caplog.text
    assert learn(propose, 5, journal=tmp_path / "run.db", budget=2500).best in ("3", "3.5")
    assert [brief.number for brief in propose.briefs] == [0, 1, 2, 3, 4]


def test_a_proposer_may_be_async_or_hold_what_cannot_be_copied():
    class Client:
        lock, calls = threading.Lock(), 0

        async def ask(self, brief):
            await asyncio.sleep(0)
            self.calls += 1
            return "4"

    client = Client()
    client.lock = threading.Lock()
    assert (learn(client.ask, 2).best, client.calls) == ("4", 2)


def test_coroutines_of_propose_and_evaluate_share_one_lasting_loop():
    loops = set()

    async def ask(answer):
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0)
        return answer

    problem = lk.Problem(Text(), "0", CASES, lambda text, case: ask(distance(text, case)))
    result = learn(lambda brief: ask(str(1 + brief.number)), 4, problem, concurrency=2, budget=300)
    assert (result.notes["proposer"]["tested"], result.accepted) == (4, True)
    assert [loop.is_closed() for loop in loops] == [False]


def test_an_async_call_that_is_given_up_is_cancelled():
    cancelled = threading.Event()

    async def propose(brief):
        try:
            await asyncio.sleep(600)
        finally:
            cancelled.set()

    learn(propose, 1, patience=0.5)
    assert cancelled.wait(10)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_key_in_an_error_is_not_stored_shown_or_sent_on(tmp_path, monkeypatch, caplog, workers):
    key = "made-up-0123456789-key-for-tests"
    monkeypatch.setenv("OTHER_SERVICE_TOKEN", key)

    def evaluate(text, case):
        if text == "raise":
            raise RuntimeError(f"{'x' * 170}{key}")
        return key if text == "return" else distance(text, case)

    propose = scripted("raise", "return", RuntimeError(key), {"key": key}, key, "4")
    problem = lk.Problem(Text(), "0", CASES, evaluate)
    result = learn(propose, 6, problem, workers=workers, journal=tmp_path / "run.db", budget=300)
    assert (result.best, result.notes["proposer"]["failed"]) == ("4", 3)
    shown = [str(result), result._repr_html_(), json.dumps(result.to_dict()), caplog.text, repr(propose.briefs)]
    stored = [path.read_bytes().decode("latin-1") for path in tmp_path.iterdir()]
    assert not any(key[:12] in text for text in shown + stored)
    assert "[the key]" in str(propose.briefs[1])


def test_an_unavailable_proposer_ends_the_search_and_costs_no_proposal(tmp_path, caplog):
    with pytest.raises(lk.LearnkitError, match="wrong key"):
        learn(scripted(ProposerUnavailable("wrong key")), 3, journal=tmp_path / "run.db")
    assert learn(scripted("4", ProposerUnavailable("no credit")), 3, journal=tmp_path / "run.db").best == "4"
    assert "ends early, at proposal 2. no credit" in caplog.text


def test_says_why_when_nothing_could_be_used(caplog):
    assert not learn(scripted(*[RuntimeError("down")] * 2), 2).accepted
    assert "None of 2 proposals could be used. The last: 'RuntimeError: down'" in caplog.text


def test_a_small_budget_is_spread_over_all_the_proposals():
    propose = scripted(*(str(number / 10) for number in range(1, 41)))
    assert learn(propose, 40, budget=250).evaluations <= 250
    assert len(propose.briefs) == 40


def test_a_time_limit_ends_the_wait_for_a_proposal():
    release = threading.Event()
    propose = scripted("4", release.wait, "5")
    result = learn(propose, 3, patience=600, budget=None, seconds=1)
    release.set()
    assert len(propose.briefs) <= 2
    assert result.notes.get("proposer", {}).get("unanswered", 0) == 0


def test_the_numbers_in_a_proposed_formula_are_tuned_and_no_code_is_run():
    def error(formula, index):
        x, y = np.random.default_rng(index).uniform(1, 2, (2, 20))
        return 1e-4 + np.mean((formula(x, y) - 2.7 * x / y + 0.6) ** 2)

    space, propose = Formula(["x", "y"]), scripted("__import__('os').abort()", "x/y - 1", "x*y")
    problem = lk.Problem(space, space.parse("x"), {"all": range(300)}, error, normalization="log")
    result = learn(propose, 3, problem, budget=1500)
    assert result.best(1, 1) == pytest.approx(2.1, abs=0.05)
    assert result.best(2, 1) == pytest.approx(4.8, abs=0.05)
    assert "over the features x, y" in str(propose.briefs[0])
    assert "is not a function" in propose.briefs[1].failures[0].message


def test_rules_are_proposed_in_the_terms_of_their_space():
    space = Rules({"sky": ["sun", "light rain"], "heat": Interval(0, 9)}, ["in", "out"])
    examples = [({"sky": "sun", "heat": n % 10}, "out" if n % 10 > 6 else "in") for n in range(400)]
    propose = scripted('if heat > 6 then out\nelse "in"')
    assert learn(propose, 1, lk.Problem.from_examples(space, examples)).accepted
    assert 'one of: "in", out.\n  sky: sun, "light rain"\n  heat: 0 to 9' in str(propose.briefs[0])


def test_a_job_shop_rule_is_shown_as_it_is_read():
    space = jobshop.DispatchRules()
    rule = jobshop.rule("time/work_left", delay=0.25)
    assert space.parse(space.unparse(rule)) == jobshop.rule("time/work_left; delay=.25") == rule
    assert all(feature in space.syntax() for feature in jobshop.FEATURES)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (" plain\n", " plain\n"),
        ("Use\n```py\ndef f():\n    pass\n```\nas in\n```\nf()\n```", "def f():\n    pass"),
        ("1. This:\r\n   ```\r\n   x\r\n   ```\r\n", "x"),
        ("```text\nLike\n```json\n{}\n```\nplease\n```\nDone.", "Like\n```json\n{}\n```\nplease"),
        ("```\nLike this:\n```\n{}\n```\nplease\n```", "Like this:\n```\n{}\n```\nplease"),
        ("```md\nLike\n```\n{}\n```\nplease\n```", "Like\n```\n{}\n```\nplease"),
        ("```markdown\n```python\na + b\n```\n```", "a + b"),
        ("```py\ndef f():\n    '''\n    ```\n    '''\n```", "def f():\n    '''\n    ```\n    '''"),
        ("````\na\n```\nb\n````", "a\n```\nb"),
        ("```\nprint('```')\n```", "print('```')"),
        ("Here it is: ```python\na + b\n```\nGood luck.", "a + b"),
        ("Here it is: ```\na + b\n``` Good luck.", "a + b"),
        ("Try ```a + b```, which is short.", "a + b"),
        ("```a + b```", "a + b"),
        ("`a + b`", "a + b"),
        ("```\na + b```\n", "a + b"),
        ("Here:\n```python\na + b\n", "a + b"),
        ('x.replace("```", "").strip("```")', 'x.replace("```", "").strip("```")'),
        ("Before:\n```\nthe  old + long one\n```\nAfter:\n```\nnew\n```", "new"),
        ("```\nthe old + long one\n```\nbecomes ```new```.", "new"),
        ("<thinking>\n```\na long draft\n```\n</thinking>\n```\nnew\n```", "new"),
    ],
)
def test_the_answer_is_found_in_a_reply(reply, answer):
    old = Parent(text="the old + long one", improvements={}, worst_subdomain="all")
    assert Brief(number=0, task="", syntax="", parents=(old,), failures=()).extract(reply) == answer


def test_a_block_that_is_old_in_other_words_or_cannot_be_read_is_passed_over():
    space = Formula(["x", "y"])
    problem = lk.Problem(space, space.parse("x + y"), CASES, lambda formula, case: 1 + abs(formula(1, 2)))
    propose = scripted("Was\n```\n((x) + (y))\n```\nIn short\n```\nless is more!\n```\nSo\n```\nx\n```")
    assert learn(propose, 1, problem, budget=200).notes["proposer"]["tested"] == 1


def test_the_fences_of_a_parent_are_part_of_its_text():
    propose = scripted("````\nSay\n```\nhello\n```\n````", "Say\n```\nbye\n```")
    result = learn(propose, 2, lk.Problem(Text(), "```\nhi\n```", CASES, lambda text, _: 1 / len(text)))
    assert [each.hypothesis for each in result.history][-2:] == ["Say\n```\nhello\n```", "Say\n```\nbye\n```"]


@pytest.mark.parametrize(
    "settings",
    [{}, {"propose": "x"}, {"propose": str, "concurrency": 0}, {"propose": str, "base_url": "http://127.0.0.1"}],
)
def test_refuses_bad_settings(settings):
    with pytest.raises(lk.LearnkitError):
        Proposer(**settings)


def test_needs_a_space_that_reads_text():
    with pytest.raises(lk.LearnkitError, match="parse"):
        learn(str, 1, lk.Problem(Parameters({"x": Real(0, 1)}), {"x": 0.5}, CASES, lambda *_: 1.0))
    assert lk.check_space(Text()) == []

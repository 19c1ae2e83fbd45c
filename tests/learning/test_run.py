"""Ask and tell, and the promise that every way of running gives one result."""

import asyncio
import math
import random
from concurrent.futures import ThreadPoolExecutor

import attrs
import numpy as np
import pytest

import learnkit as lk
from learnkit.spaces import Choice, Integer, Parameters
from tests.problems import Counted, HillClimb, Nominate, bowl, bowl_cost, cliff_cost

BEST = {"x": 0.3, "y": 0.6}
ASKED = bowl(evaluate=None)


def drive(run, measure=bowl_cost, count=8, batches=math.inf, seed=0):
    shuffle = random.Random(seed).shuffle
    while not run.finished and batches:
        jobs, batches = run.ask(count), batches - 1
        shuffle(jobs)
        for job in jobs:
            run.tell(job.id, measure(job.hypothesis, job.case, **({"cap": job.cap} if job.cap else {})))


@pytest.mark.parametrize("capping", [False, True])
@pytest.mark.parametrize("strategy", [HillClimb(), "population"], ids=["climb", "population"])
def test_every_way_of_running_gives_one_result(strategy, capping, tmp_path):
    async def waiting(hypothesis, case, cap=None):
        await asyncio.sleep(random.random() / 1000)
        return cliff_cost(hypothesis, case, cap)

    settings = {"budget": 400 if strategy != "population" else 160, "seed": 3}
    problem = bowl(evaluate=cliff_cost, capping=capping)
    expected = lk.learn(problem, strategy, **settings)
    results = [
        lk.learn(problem, strategy, workers=2, **settings),
        lk.learn(attrs.evolve(problem, evaluate=waiting), strategy, workers=9, **settings),
    ]
    with ThreadPoolExecutor(3) as threads:
        results.append(lk.learn(problem, strategy, executor=threads, **settings))
    asked = attrs.evolve(problem, evaluate=None)
    with lk.Run(asked, strategy, **settings) as run:
        drive(run, cliff_cost)
        results.append(run.result())
    while not run.finished or len(results) < 5:
        with lk.Run(asked, strategy, journal=tmp_path / "run.db", **settings) as run:
            drive(run, cliff_cost, count=1000, batches=1 if strategy != "population" else 6)
            results += [run.result()] if run.finished else []
    assert expected.accepted
    assert all((one.to_dict(), one.history) == (expected.to_dict(), expected.history) for one in results)


def test_a_job_is_told_after_reopening_and_an_untold_one_is_offered_again(tmp_path):
    def opened():
        return lk.Run(ASKED, HillClimb(), budget=400, journal=tmp_path / "run.db")

    with opened() as run:
        first, *others = run.ask(3)
    with opened() as run:
        run.tell(first.id, 1.5)
    assert lk.read_journal(tmp_path / "run.db").evaluations == 1
    with opened() as run:
        assert run.ask(2) == others
        with pytest.raises(lk.LearnkitError, match="told already"):
            run.tell(first.id, 1.5)
    with pytest.raises(lk.LearnkitError, match="closed"):
        run.ask()


@pytest.mark.parametrize(
    ("change", "capping", "told_before"),
    [
        ({"budget": 500}, False, 0),
        ({"seed": 1}, True, 2),
        ({"problem": bowl(evaluate=None, subdomains={"listed": range(99)})}, False, 1),
    ],
    ids=["budget", "seed", "cases"],
)
def test_jobs_that_are_out_can_be_told_after_the_run_was_opened_in_another_way(tmp_path, change, capping, told_before):
    def opened(problem=ASKED, **settings):
        settings = {"budget": 400, "journal": tmp_path / "run.db", **settings}
        return lk.Run(attrs.evolve(problem, capping=capping), HillClimb(), **settings)

    def tell(run, jobs):
        for job in jobs:
            run.tell(job.id, cliff_cost(job.hypothesis, job.case, job.cap))

    with opened(budget=450) as run:
        drive(run, cliff_cost, count=20, batches=told_before)
        jobs = run.ask(12)
    opened(**change).close()
    before = lk.read_journal(tmp_path / "run.db").evaluations
    with opened() as run:
        own = run.ask(2)
        tell(run, [job for job in jobs if job not in own])
        with pytest.raises(lk.LearnkitError, match="told already"):
            tell(run, [job for job in jobs if job not in own][-1:])
    with opened() as run:  # The late results must not put the search off its path.
        assert run.ask(2) == own
        tell(run, own)
        assert lk.read_journal(tmp_path / "run.db").evaluations == before + len({job.id for job in [*jobs, *own]})
    result = lk.learn(bowl(evaluate=cliff_cost, capping=capping), HillClimb(), budget=400, journal=tmp_path / "run.db")
    assert result.evaluations == lk.read_journal(tmp_path / "run.db").evaluations <= 400


def test_a_job_can_be_told_to_a_run_that_has_finished(tmp_path):
    with lk.Run(ASKED, HillClimb(), budget=400, journal=tmp_path / "run.db") as run:
        job = run.ask(30)[-1]
    with lk.Run(ASKED, Nominate([]), budget=400, journal=tmp_path / "run.db") as run:
        assert run.finished
        run.tell(job.id, 1.5)
    assert lk.read_journal(tmp_path / "run.db").evaluations == run.result().evaluations + 1


def test_a_whole_number_given_as_a_float_reaches_evaluate_as_an_integer():
    space = Parameters({"n": Integer(1, 50), "base": Choice([2, 10])})
    problem = lk.Problem(
        space, {"n": 40.0, "base": 10}, {"all": range(60)}, lambda h, _: len(range(h["n"] + h["base"]))
    )
    assert lk.confirm(problem, [{"n": 20.0, "base": 2.0}]).accepted
    assert lk.learn(problem, Nominate([]), budget=200, start=[{"n": 20.0, "base": 2}]).accepted


def test_a_job_has_a_seed_that_rivals_share_and_no_cap():
    with lk.Run(ASKED, HillClimb(), budget=400) as run:
        jobs = run.ask(1000)
        assert run.ask(5) == []
    assert {job.cap for job in jobs} == {None}
    assert len({(job.case, job.seed) for job in jobs}) == len({job.seed for job in jobs}) == 20
    assert all(job.subdomain == job.case[0] for job in jobs)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda run, job: run.tell("nonsense", 1.0), "unknown"),
        (lambda run, job: run.tell(job, 1.0), "unknown"),
        (lambda run, job: run.tell(job.id), "either a value"),
        (lambda run, job: run.tell(job.id, 1.0, error="too"), "either a value"),
        (lambda run, job: run.tell(job.id, math.nan), "finite number"),
        (lambda run, job: run.tell(job.id, "1.5"), "finite number"),
        (lambda run, job: run.tell(job.id, -1.0), "above zero"),
        (lambda run, job: run.tell(job.id, {"time": 1.0}), "objective="),
        (lambda run, job: run.result(), "not finished"),
    ],
)
def test_a_mistake_is_named_and_loses_nothing(mistake, message):
    with lk.Run(ASKED, HillClimb(), budget=300) as run:
        (job,) = run.ask()
        with pytest.raises(lk.LearnkitError, match=message):
            mistake(run, job)
        run.tell(job.id, bowl_cost(job.hypothesis, job.case))
        drive(run)
        assert run.result().to_dict() == lk.learn(bowl(), HillClimb(), budget=300).to_dict()


def test_an_array_of_one_number_can_be_told():
    events = []
    with lk.Run(ASKED, HillClimb(), budget=300, callback=events.append) as run:
        run.tell(run.ask()[0].id, np.array([0.25]))
    assert [event.value for event in events] == [0.25]


def test_a_told_error_is_a_failed_evaluation():
    with lk.Run(ASKED, HillClimb(), budget=600) as run:
        while not run.finished:
            for job in run.ask(50):
                if job.hypothesis["x"] > 0.95:
                    run.tell(job.id, error="the node went down")
                else:
                    run.tell(job.id, bowl_cost(job.hypothesis, job.case))
    assert run.result().accepted
    assert "the node went down" in str(run.result())


def test_mistakes_in_setting_up_are_raised_at_once():
    with pytest.raises(lk.LearnkitError, match=r"learnkit\.Run"):
        lk.learn(ASKED)
    with pytest.raises(lk.LearnkitError, match="too small"):
        lk.Run(ASKED, budget=3)
    with pytest.raises(lk.LearnkitError, match="timeout"):
        lk.Run(ASKED, timeout=3)


def test_a_callback_hears_every_evaluation_leader_and_look():
    events, counted = [], Counted()
    result = lk.learn(bowl(evaluate=counted), HillClimb(), budget=900, callback=events.append)
    evaluated = [event for event in events if isinstance(event, lk.events.Evaluated)]
    assert [repr(event.hypothesis) for event in evaluated] == [call[0] for call in counted.calls]
    assert [event.evaluations for event in evaluated] == list(range(1, result.evaluations + 1))
    leaders = [event for event in events if isinstance(event, lk.events.NewLeader)]
    assert leaders[-1].hypothesis == result.best
    assert leaders[-1].improvement > 0
    assert events[-1].verdict.subdomains["made"].n == result.verdict.subdomains["made"].n
    assert result.to_dict() == lk.learn(bowl(), HillClimb(), budget=900).to_dict()


def stop_at_200(event):
    return lk.STOP if event.evaluations == 200 else None


def test_stop_ends_the_search_with_its_batch_and_the_gate_still_runs():
    events = []
    result = lk.learn(
        bowl(), HillClimb(), budget=50_000, rounds=2, callback=lambda event: events.append(event) or stop_at_200(event)
    )
    assert sum(isinstance(event, lk.events.Evaluated) and not event.confirming for event in events) <= 2 * 200
    assert (result.accepted, result.attempts) == (True, 1)
    assert "stopped the search" in str(result)


def test_stop_is_journalled(tmp_path):
    settings = {"budget": 5000, "journal": tmp_path / "run.db"}
    with lk.Run(ASKED, HillClimb(), callback=stop_at_200, **settings) as run:
        drive(run, count=1, batches=205)
    assert lk.learn(bowl(), HillClimb(), **settings).to_dict() == (
        lk.learn(bowl(), HillClimb(), budget=5000, callback=stop_at_200).to_dict()
    )


def test_the_progress_bar_shows_the_leader(capsys):
    result = lk.learn(bowl(), HillClimb(), budget=600, progress=True)
    assert f"{result.best['x']:.3g}"[:4] in capsys.readouterr().err.rpartition("leader +")[2]


def test_progress_given_a_function_names_callback():
    with pytest.raises(lk.LearnkitError, match="callback"):
        lk.learn(bowl(), HillClimb(), budget=100, progress=print)


@pytest.mark.parametrize("strategy", [HillClimb(), "population", "ignores"])
def test_starts_are_tried_first_and_not_lost(strategy):
    class Ignores:
        def search(self, lab):
            yield []

    counted, poor = Counted(), {"x": 1.0, "y": 0.0}
    result = lk.learn(
        bowl(evaluate=counted), Ignores() if strategy == "ignores" else strategy, budget=200, start=[poor, BEST]
    )
    assert {repr(poor), repr(BEST)} <= {call[0] for call in counted.calls[:4]}
    assert math.dist(result.best.values(), BEST.values()) < 0.15


def test_a_start_must_be_in_the_space():
    with pytest.raises(lk.LearnkitError, match="outside"):
        lk.learn(bowl(), start=[{"x": 7, "y": 0}])
    with pytest.raises(lk.LearnkitError, match="in brackets"):
        lk.learn(bowl(), start=BEST)

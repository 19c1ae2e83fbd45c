"""One call's resources, and its stages: search, confirm, promote."""

import contextlib
import functools
import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from learnkit.engine import budget as budgets
from learnkit.engine.cases import Pool
from learnkit.engine.clock import Clock, Progress
from learnkit.engine.confirmation import Confirmation, Fresh
from learnkit.engine.digest import digest
from learnkit.engine.evaluator import Evaluator
from learnkit.engine.executors import open_executor
from learnkit.engine.identity import Identity
from learnkit.engine.journal import Contents, Journal
from learnkit.engine.lab import Lab
from learnkit.engine.ledger import Ledger
from learnkit.engine.problem import Problem
from learnkit.engine.record import FIRST, Entry, Kind, Stage, standing
from learnkit.engine.result import Result
from learnkit.engine.settings import Settings
from learnkit.evaluation import Gate, Verdict
from learnkit.evaluation.gate import fewest_cases
from learnkit.spaces.codec import decode

_REMATCH_SHARE = 0.25  # of the gate's allowance, for a later round's winner to face the first incumbent
_TIME_TRUSTED = 0.8  # of the time left: evaluations at the gate may be slower than those so far


@contextlib.contextmanager
def open_session(problem: Problem, settings: Settings, task: str, *, holdout: float) -> Iterator["Session"]:
    """Start the workers and open the journal; whatever happens, stop them and keep what was measured."""
    with contextlib.ExitStack() as stack:
        evaluator = Evaluator(problem)
        journal = None
        if settings.journal is not None:
            journal = stack.enter_context(contextlib.closing(Journal(settings.journal, problem.space)))
        contents = journal.contents if journal else Contents()
        seed = contents.stages[0].call["seed"] if contents.stages else settings.seed  # sides and seeds are for good
        pools = {name: Pool(problem, evaluator, name, seed) for name in problem.subdomains}
        for name, pool in pools.items():
            known = {id_: side for id_, (side, _) in contents.cases.get(name, {}).items()}
            pool.divide(holdout, fewest_cases(settings.gate), known)
        executor = open_executor(
            evaluator,
            workers=settings.workers,
            client=settings.executor,
            timeout=settings.timeout,
            memory=settings.memory,
        )
        stack.callback(executor.close)
        ledger = Ledger(problem, executor)
        if settings.shows_progress:
            ledger.progress = stack.enter_context(contextlib.closing(Progress(settings.budget, settings.seconds)))
        if journal:
            identity = Identity(journal, problem, ledger, pools)
            identity.check_settings()
            _restore(ledger, contents, problem.space)
            identity.check_behaviour(executor)
            identity.check_cases()
            identity.remember()
            stack.callback(identity.remember)
            ledger.journal = journal
        try:
            yield Session(problem, settings, task, ledger, pools, contents)
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(
                f"Everything so far is kept in {settings.journal}. Run the same command again to resume."
                if journal
                else "Nothing was kept: a run can be resumed only if it has a journal."
            )
            raise


def _restore(ledger: Ledger, contents: Contents, space: Any) -> None:
    if contents.entries:
        for entry in contents.entries[FIRST + 1 :]:
            entry.hypothesis = decode(space, entry.hypothesis.data)
        ledger.restore(contents.entries, contents.spent)
        ledger.replay = contents.unfinished


class Session:
    """The stages of one call. If the journal's last call was the same, its stages are taken up where they stopped."""

    def __init__(
        self, problem: Problem, settings: Settings, task: str, ledger: Ledger, pools: Mapping[str, Pool], old: Contents
    ) -> None:
        self.problem, self.settings, self.ledger, self.pools = problem, settings, ledger, pools
        self.remarks: list[str] = []
        self._readings = old.readings
        # A call is numbered, so that going back to earlier settings is a new call and not the old one resumed.
        cases = digest({name: frozenset(pool.sides) for name, pool in pools.items()}) if ledger.journal else None
        last = old.stages[-1].call if old.stages else {"number": -1}
        self._call = {**settings.to_dict(), "task": task, "cases": cases, "number": last["number"]}
        if self._call != last:
            self._call["number"] += 1
            ledger.end_step()
        self.stages = [stage for stage in old.stages if stage.call != self._call]
        self._waiting = deque(old.stages[len(self.stages) :])

    @property
    def resuming(self) -> Kind | None:
        """The kind of the stage that the journal has next."""
        return self._waiting[0].kind if self._waiting else None

    @property
    def incumbent(self) -> Entry:
        found = standing(self.stages)
        return self.ledger.entries[found.hypothesis if found else FIRST]

    def unaudited(self) -> list[str]:
        """The subdomains that were added after the standing incumbent passed."""
        found = standing(self.stages)
        return [name for name in self.pools if name not in found.subdomains] if found else []

    def fresh_count(self, name: str) -> float:
        return math.inf if self.pools[name].endless else sum(1 for _ in self._fresh_ids(name))

    def begin(self, kind: Kind, *, share: float = 1.0, least: int = 0, rounds_left: int = 1) -> Stage:
        """The next stage, with a `share` of the evaluations and seconds that are left."""
        settings, spent = self.settings, self.ledger.spent
        if self._waiting:
            stage = self._waiting.popleft()
        else:
            used = sum(stage.elapsed for stage in self.stages if stage.call == self._call)
            risk = settings.gate.risk / (settings.rounds if kind == "search" else 1)
            stage = Stage(
                number=len(self.stages),
                call=self._call,
                kind=kind,
                incumbent=FIRST if kind == "audit" else self.incumbent.number,
                subdomains=self.unaudited() if kind == "audit" else list(self.pools),
                budget=settings.budget and spent + max(int(share * (settings.budget - spent)), least),
                seconds=settings.seconds and max(share * (settings.seconds - used), 1e-9),
                risk=risk if settings.gate.delta is None else 1.0,
                rounds_left=rounds_left,
            )
            self._save(stage)
        self.ledger.clock = Clock(stage.elapsed)
        self.ledger.replaying = bool(self.ledger.replay)
        return stage

    def search(self, stage: Stage, strategy: Any) -> None:
        """Run the strategy until it returns or its budget is spent, and fix the finalists."""
        if stage.finalists is not None:
            return
        ledger, gate, count = self.ledger, self.settings.gate, len(self.pools)
        ledger.begin(stage.number, "search", stage.incumbent)
        least = budgets.least_for_gate(gate, count, self.problem.repeats, 1 + (stage.incumbent != FIRST))
        most = budgets.most_for_gate(gate, (self._fresh(stage, name).size for name in self.pools), self.problem.repeats)
        limits = budgets.Limits(evaluations=stage.budget or math.inf, seconds=stage.seconds or math.inf)
        budget = budgets.SearchBudget(ledger, limits, least=least, most=most, readings=self._readings)
        self._readings = []
        earlier_runs = ledger.spent - ledger.stored
        rng = np.random.default_rng([self.settings.seed, stage.number])
        lab = Lab(self.problem, gate, ledger, self.pools, budget, incumbent=self.incumbent, rng=rng, notes=stage.notes)
        shortlist = []
        for yielded in lab.delegate(strategy):
            shortlist = yielded
        ledger.end_step()
        stage.runs = ledger.spent - ledger.stored - earlier_runs
        entries = dict.fromkeys(map(ledger.entry, shortlist))
        finalists = [entry for entry in entries if entry.number not in (FIRST, stage.incumbent)]
        taken = budgets.affordable_finalists(gate, count, self.problem.repeats, self._allowance(stage))
        self.fix(stage, sorted(finalists, key=ledger.failed)[:taken])

    def fix(self, stage: Stage, finalists: Sequence[Entry]) -> None:
        """Store the finalists before they meet a confirmation case, so that a crash cannot buy a second try."""
        if stage.finalists is None:
            stage.finalists = [entry.number for entry in finalists]
            least = budgets.least_for_gate(
                self.settings.gate, len(stage.subdomains), self.problem.repeats, len(finalists)
            )
            allowance = self._allowance(stage, least)
            stage.allowance = None if allowance == math.inf else int(allowance)
            self._save(stage)

    def confirm(self, stage: Stage) -> None:
        """Put the finalists through the gate, and end the stage."""
        if stage.verdicts is None:
            self.ledger.begin(stage.number, "confirmation", stage.incumbent)
            verdicts, winner = self._gate(stage) if stage.finalists else ([], None)
            previous = standing(self.stages)
            if stage.kind == "audit" and winner and previous:
                winner = attrs.evolve(previous, subdomains={**previous.subdomains, **winner.subdomains})
            stage.verdicts = verdicts
            stage.standing = winner if stage.kind == "audit" else winner or previous  # a failed audit withdraws it
            self.ledger.end_step()
            self._save(stage)
        self.stages.append(stage)

    def result(self) -> Result:
        return Result(
            problem=self.problem,
            evaluations=self.ledger.spent,
            space=self.problem.space,
            scoring=self.ledger.scoring,
            entries=self.ledger.entries,
            stages=self.stages,
            remarks=tuple(self.remarks),
            open_lab=functools.partial(_spare_lab, self.problem, self.settings.gate, self.pools, self.settings.seed),
        )

    def _gate(self, stage: Stage) -> tuple[list[Verdict], Verdict | None]:
        """The finalists' verdicts, and the winner's against the first incumbent."""
        ledger, gate = self.ledger, self.settings.gate
        finalists = [ledger.entries[number] for number in stage.finalists or ()]
        baseline, first = ledger.entries[stage.incumbent], ledger.entries[FIRST]
        allowance = math.inf if stage.allowance is None else stage.allowance
        kept = 0 if baseline is first or allowance == math.inf else int(_REMATCH_SHARE * allowance)
        attempt = functools.partial(
            Confirmation,
            ledger=ledger,
            gate=gate,
            fresh={name: self._fresh(stage, name) for name in stage.subdomains},
            rivals=len(finalists) * (self.settings.rounds if stage.kind == "search" else 1),
            seconds=stage.seconds or math.inf,
        )
        seen = {
            (one, old): ledger.scoring.common(one.results, old.results)
            for one in finalists
            for old in {baseline, first}
        }
        start = ledger.spent
        verdicts = attempt(baseline=baseline, allowance=allowance - kept).judge(
            finalists, [seen[one, baseline] for one in finalists]
        )
        if stage.kind == "audit" and gate.tolerance:  # it is better somewhere already
            verdicts = [attrs.evolve(one, accepted=not one.blockers) for one in verdicts]
        winner = _winner(verdicts, gate)
        if winner and baseline is not first:
            entry, left = ledger.entries[winner.hypothesis], allowance - (ledger.spent - start)
            rematch = attempt(baseline=first, allowance=left).judge([entry], [seen[entry, first]])[0]
            if not rematch.accepted:
                reason = f"It beat the standing incumbent, but not the first. {rematch.reason}"
                verdicts[verdicts.index(winner)] = attrs.evolve(rematch, reason=reason)
            winner = rematch if rematch.accepted else None
        return verdicts, winner

    def _allowance(self, stage: Stage, least: int = 0) -> float:
        """The evaluations that the gate can count on."""
        left = (stage.budget or math.inf) - self.ledger.spent
        if stage.seconds is None:
            return left
        speed = self.ledger.speed
        in_time = _TIME_TRUSTED * speed * (stage.seconds - self.ledger.clock.elapsed) if speed < math.inf else math.inf
        return min(left, max(in_time, least))

    def _fresh(self, stage: Stage, name: str) -> Fresh:
        """This round's part of a subdomain's unspent confirmation cases."""
        count = self.fresh_count(name)
        size = min(max(count / stage.rounds_left, fewest_cases(self.settings.gate)), count)
        return Fresh(map(self.pools[name].case, self._fresh_ids(name)), size if size == math.inf else int(size))

    def _fresh_ids(self, name: str) -> Iterator[Any]:
        """A confirmation case is spent once anyone has run on it."""
        judged = {number for stage in self.stages for number in (FIRST, stage.incumbent, *(stage.finalists or ()))}
        spent = {slot[1] for number in judged for slot in self.ledger.entries[number].results if slot[0] == name}
        return (id_ for id_ in self.pools[name].ids("confirmation") if id_ not in spent)

    def _save(self, stage: Stage) -> None:
        if stage.finalists is not None:
            stage.elapsed = self.ledger.clock.elapsed
        if self.ledger.journal:
            self.ledger.journal.save_stage(stage)


def _winner(verdicts: Sequence[Verdict], gate: Gate) -> Verdict | None:
    passed = [verdict for verdict in verdicts if verdict.accepted]
    if gate.delta is None:
        return max(passed, key=lambda one: one.mean, default=None)
    # Raising Δ until one finalist is left leaves the one with the highest PWIN.
    return max(passed, key=lambda one: (one.pwin, one.mean), default=None)


def _spare_lab(problem: Problem, gate: Gate, pools: Mapping[str, Pool], seed: int, budget: int) -> Lab:
    """What `Result.lab` gives: a lab with a ledger of its own, and no gate to save for."""
    ledger = Ledger(problem, open_executor(Evaluator(problem)))
    pools = {name: pool.for_search() for name, pool in pools.items()}
    spending = budgets.SearchBudget(ledger, budgets.Limits(evaluations=budget), least=0, most=0)
    rng = np.random.default_rng(seed)
    return Lab(problem, gate, ledger, pools, spending, incumbent=ledger.entries[FIRST], rng=rng, notes={})

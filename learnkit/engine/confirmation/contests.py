"""Running finalists through the gate, look by look: which cases, and who goes on when the budget is short."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TypeVar

import attrs
import numpy as np

from learnkit.engine.confirmation.runner import Runner
from learnkit.engine.confirmation.slicing import SliceSearch
from learnkit.engine.running.scheduler import Plan
from learnkit.engine.session import allocation
from learnkit.engine.session.opening import Session
from learnkit.engine.store.record import Entry, Stage, mean_cost
from learnkit.engine.store.scoring import Scoring
from learnkit.evaluation.gate import fewest_cases
from learnkit.evaluation.looks import THOROUGH, Look
from learnkit.evaluation.objective import PairedResults
from learnkit.evaluation.rules import rule_of
from learnkit.evaluation.trial import Trial
from learnkit.problem.cases import Case, FreshCases, slots_of

_WORTH_A_LOOK = 1.5  # With less than this times a look's cost left, it takes all and is the last.
_T = TypeVar("_T")


@attrs.define(eq=False)
class Contest:
    """One finalist against one baseline: the cases that they have met, and the looks still to come."""

    entry: Entry
    baseline: Entry
    trial: Trial
    looks: dict[str, list[Look]]
    cases: dict[str, list[Case]]
    searched_for_slices: bool = False

    def gains(self, scoring: Scoring, name: str) -> np.ndarray:
        gains = scoring.gains([self.entry.results], self.baseline.results, slots_of(self.cases[name]))[0][0]
        return gains[~np.isnan(gains[:, 0])]

    def last_look(self, name: str, cases: int) -> Look:
        """A look that takes the risk of all that were still to come."""
        return Look(cases=cases, share=sum(look.share for look in self.looks[name]), last=True)

    def results(self, scoring: Scoring, name: str) -> PairedResults:
        return scoring.paired(self.entry.results, self.baseline.results, slots_of(self.cases[name]))


_Step = dict[Contest, dict[str, Look]]


class Contests:
    """One attempt at the gate.

    The looks are fixed beforehand. If the allowance then runs short, the look that it can still pay for is the last,
    and spends all the risk that is left. A case is run once, by all who want one at that time and in random order: a
    finalist that waited takes later cases, since it would meet the earlier ones warm.

    Attributes:
        runner: it knows whether a limit of time or cost ended the runs.
    """

    def __init__(
        self,
        session: Session,
        stage: Stage,
        fresh: Mapping[str, FreshCases],
        finalists: Sequence[Entry],
        baselines: Sequence[Entry],
        trial: Callable[[dict[str, np.ndarray]], Trial],
        champions: Mapping[str, Entry],
    ) -> None:
        """A subdomain's entry in `champions` runs on every case there, so that finalists can be compared with it."""
        self.runner = Runner(session, stage)
        self._session, self._champions = session, champions
        self._slices = SliceSearch(session)
        self._contests: list[Contest] = []
        self._store, self._scheduler, self._gate = session.store, session.scheduler, session.settings.gate
        self._stage, self._fresh, self._finalists = stage, fresh, finalists
        self._last = self._store.spent + (math.inf if stage.allowance is None else stage.allowance)
        entrants, scoring = [*baselines, *finalists], self._store.scoring
        hurried = stage.seconds and stage.allowance is None  # At an unknown speed, a pilot could take all the time.
        unseen = not hurried and not all(entry.known for entry in finalists)
        if stage.total_cost and not mean_cost(baselines[0]):  # Nothing has run yet, so a run's cost is unknown.
            self._run_pilot(entrants, dict.fromkeys(fresh, 1))
            cost = self._scheduler.cost
            left = (stage.total_cost - cost) * self._store.spent / cost if cost else math.inf
            self._last = min(self._last, self._store.spent + max(left, self._least(len(entrants))))
        sizes = {name: cases.size for name, cases in fresh.items()}
        runners = len(entrants) + any(champion not in entrants for champion in champions.values())
        self._plans = allocation.schedules(self._gate, sizes, self._left / scoring.repeats, runners, unseen=unseen)
        self._run_pilot(entrants, {name: plan.pilot for name, plan in self._plans.items()})
        self._contests = [
            Contest(
                entry,
                baseline,
                trial(scoring.common(entry.known, baseline.results)),
                {name: list(plan.looks) for name, plan in self._plans.items()},
                {name: [] for name in fresh},
            )
            for entry, baseline in itertools.product(finalists, baselines)
        ]
        for contest in self._contests:
            self._note_failures(contest)

    def of(self, entry: Entry) -> list[Contest]:
        return [contest for contest in self._contests if contest.entry is entry]

    def run(self) -> Entry | None:
        """Look until every finalist is decided. Returns the winner, if there is one."""
        while going := self._going():
            self._look(self._affordable(going))
        winner = self._check_winners()
        self._look_for_slices(self._contests)
        return winner

    @property
    def _left(self) -> float:
        return 0 if self.runner.stopped else self._last - self._store.spent

    def _least(self, entrants: int) -> int:
        return allocation.least_for_gate(self._gate, len(self._fresh), self._store.scoring.repeats, entrants - 1)

    def _going(self) -> list[Contest]:
        """Those who can still pass. If none has, the others go on, for what can be proven in single subdomains."""
        going = [contest for contest in self._contests if contest.trial.open_subdomains()]
        hopeful = [one for one in going if not any(other.trial.hopeless for other in self.of(one.entry))]
        return hopeful if hopeful or self._passed() else going

    def _passed(self) -> list[Entry]:
        """Best first."""
        passed = [entry for entry in self._finalists if all(one.trial.passed for one in self.of(entry))]
        if len(passed) > 1:
            passed.sort(key=lambda entry: rule_of(self._gate).rank(self.of(entry)[0].trial.verdict()), reverse=True)
        return passed

    def _affordable(self, going: list[Contest]) -> _Step:
        """The next looks. The least likely finalists wait if not all can be paid; then the looks shrink."""
        step = {one: {name: one.looks[name][0] for name in one.trial.open_subdomains()} for one in going}
        begun = all(any(one.cases.values()) for one in going)
        # Something is kept for a later look: better one finalist decided than three left undecided.
        while begun and len({one.entry for one in step}) > 1 and 2 * self._cost(step) > self._left:
            weakest = min(reversed(step), key=lambda one: one.trial.verdict().pwin).entry
            step = {one: looks for one, looks in step.items() if one.entry is not weakest}
        needs_no_more = any(look.last or not look.share for looks in step.values() for look in looks.values())
        stretch = 1.0 if needs_no_more else _WORTH_A_LOOK
        if self._cost(step) * stretch <= self._left:
            return step
        fewest = fewest_cases(self._gate)
        floor = fewest if self._cost(_last_looks(step, 0.0, fewest)) <= self._left else 0
        return _largest(lambda part: _last_looks(step, part * stretch, floor), self._fits)

    def _check_winners(self) -> Entry | None:
        """Spend what is left on more cases for the winner, or for what is proven, in case a rare fault shows.

        These looks have no share of the risk: they can only take a win back. If they do, the next best must get as far.
        """
        passed, target = self._passed(), None
        for entry in passed:
            claims = {contest: list(self._fresh) for contest in self.of(entry)}
            target = target or self._reach(claims)
            # With others in line, the sample doubles step by step, so that a fault that shows early leaves them enough.
            sizes = [target // 8, target // 4, target // 2, target] if len(passed) > 1 else [target]
            for cases in sizes:
                if entry in self._passed():
                    self._extend(claims, cases, or_withhold=entry is not passed[0])
            self._look_for_slices(claims)
            if entry in self._passed():
                return entry
        claims = {one: sorted(one.trial.proven()) for one in self._contests}
        self._extend(claims, self._reach(claims), or_withhold=False)
        return None

    def _reach(self, claims: Mapping[Contest, Iterable[str]]) -> int:
        """The sample size, up to a thorough one, that all these claims can be given.

        It is zero under the fixed Δ, which has one look, and under `worst_loss`, whose test allows for any fault.
        """
        if self._gate.delta is not None or self._gate.worst_loss:
            return 0
        return _largest(lambda part: int(part * THOROUGH), lambda cases: self._fits(self._checks(claims, cases)))

    def _checks(self, claims: Mapping[Contest, Iterable[str]], cases: int) -> _Step:
        sizes = {name: min(cases, plan.most) for name, plan in self._plans.items()}
        return {
            one: {name: Look(cases=sizes[name], share=0.0) for name in names if len(one.cases[name]) < sizes[name]}
            for one, names in claims.items()
        }

    def _extend(self, claims: Mapping[Contest, Iterable[str]], cases: int, *, or_withhold: bool) -> None:
        step = self._checks(claims, cases)
        if any(step.values()) and self._fits(step):
            self._look(step)
        if or_withhold:
            for contest, short in self._checks(claims, cases).items():
                for name in short:
                    contest.trial.withhold(name)

    def _look_for_slices(self, contests: Iterable[Contest]) -> None:
        for contest in contests:
            if self._session.problem.features and not contest.searched_for_slices:
                contest.searched_for_slices = True
                contest.trial.look_for_slices(partial(self._slices.find, contest.entry, contest.baseline))

    def _look(self, step: _Step) -> None:
        scoring, plan = self._store.scoring, self._plan(step)
        # The journal may hold runs of another plan.
        if self._scheduler.evaluations_for(plan) > max(self._left, len(plan)):
            self._scheduler.absorb()
            if not self._fits(step):
                return
            plan = self._plan(step)
        self.runner.run(plan)
        for contest in self._contests:
            self._note_failures(contest)
        cases = {name: fresh.take(max(_wants(step, name).values(), default=0)) for name, fresh in self._fresh.items()}
        for contest, looks in step.items():
            samples = {}
            for name, look in looks.items():
                new = cases[name][: look.cases - len(contest.cases[name])]
                contest.cases[name] += new
                planned = contest.looks[name]
                if look in planned and (self.runner.stopped or len(contest.cases[name]) < look.cases):
                    look = contest.last_look(name, look.cases)
                contest.looks[name] = [] if look.last else [later for later in planned if later.cases > look.cases]
                samples[name] = (contest.gains(scoring, name), look)
            contest.trial.look(samples, {name: contest.results(scoring, name) for name in looks})
            if looks and contest.baseline is self._store.baseline:
                for listener in self._store.listeners:
                    listener.on_look(partial(contest.trial.verdict, contest.entry.number))

    def _note_failures(self, contest: Contest) -> None:
        if self.runner.cut_short & {contest.entry, contest.baseline}:  # The case that is missing is a slow one.
            for name in self._fresh:
                contest.trial.withhold(name)
        if self._store.scoring.penalty is None:
            for (name, *_), failure in contest.entry.faults(contest.baseline):
                if name in self._fresh:
                    contest.trial.fail(name, failure.summary)

    def _plan(self, step: _Step) -> Plan:
        """The subdomains take turns, so that each has some cases if time runs out."""
        columns = []
        for name, fresh in self._fresh.items():
            wants = _wants(step, name)
            cases = fresh.peek(max(wants.values(), default=0))
            columns.append([(case, [one for one in wants if wants[one] > rank]) for rank, case in enumerate(cases)])
        plan: Plan = {}
        turns = filter(None, itertools.chain(*itertools.zip_longest(*columns)))
        for contests, run in itertools.groupby(turns, key=lambda turn: turn[1]):
            entries = [entry for one in contests for entry in (one.baseline, one.entry)]
            for champion, group in itertools.groupby((case for case, _ in run), key=self._champion_on):
                plan |= self._scheduler.plan([*entries[1:], *champion], entries[0], list(group))
        return plan

    def _champion_on(self, case: Case) -> list[Entry]:
        return [self._champions[case.subdomain]] if case.subdomain in self._champions else []

    def _cost(self, step: _Step) -> int:
        cost = 0
        for name, fresh in self._fresh.items():
            wants = _wants(step, name)
            counts: dict[Entry, int] = {}
            for one, cases in wants.items():
                for entry in (one.baseline, one.entry, self._champions.get(name, one.baseline)):
                    counts[entry] = max(counts.get(entry, 0), cases)
            for entry, count in counts.items():
                cost += sum(slot not in entry.results for slot in slots_of(fresh.peek(count)))
        return cost

    def _fits(self, step: _Step) -> bool:
        return self._cost(step) <= max(self._left, 0)

    def _run_pilot(self, entrants: Sequence[Entry], sizes: Mapping[str, int]) -> None:
        cases = [case for name, size in sizes.items() for case in self._fresh[name].take(size)]
        self.runner.run(self._scheduler.plan(entrants[1:], entrants[0], cases))


def _wants(step: _Step, name: str) -> dict[Contest, int]:
    """How many new cases of a subdomain each contest needs for its look."""
    return {one: max(looks[name].cases - len(one.cases[name]), 0) for one, looks in step.items() if name in looks}


def _last_looks(step: _Step, part: float, floor: int) -> _Step:
    """Looks that go only `part` of the way to the planned ones."""

    def shortened(contest: Contest, name: str, look: Look) -> Look:
        used = len(contest.cases[name])
        return contest.last_look(name, max(used + int(part * (look.cases - used)), floor, used))

    return {one: {name: shortened(one, name, look) for name, look in looks.items()} for one, looks in step.items()}


def _largest(make: Callable[[float], _T], fits: Callable[[_T], bool]) -> _T:
    """By bisection, `make(part)` for about the largest part from 0 to 1 that fits."""
    low, high = (1.0, 1.0) if fits(make(1.0)) else (0.0, 1.0)
    while high - low > 2**-12:
        middle = (low + high) / 2
        low, high = (middle, high) if fits(make(middle)) else (low, middle)
    return make(low)

"""The credit of logged episodes, which prints and displays itself."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from learnkit.credit.laboratory import figures
from learnkit.credit.laboratory.figures import mean_and_interval
from learnkit.credit.laboratory.logs.importance import OffPolicy
from learnkit.credit.laboratory.logs.reading import Log
from learnkit.credit.temporal.lags import Scope
from learnkit.display import Cell, Chart, Charts, Displayed, Items, Page, Section, Series, Table
from learnkit.phrases import counted

_MOST_DECISIONS = 15
_SHOWN_STEPS, _SHOWN_LAGS = 200, 60


@attrs.frozen(kw_only=True, eq=False)
class LoggedCredit(Displayed):
    """Every step's credit in some episodes.

    Attributes:
        log: the episodes, and their names.
        effects: by method, an array for each episode: the value of each action taken, less the policy's mean there.
        scope: when consequences arrive, if `Inferred` was among the methods.
        target: the importance-weighted estimates, if there was a target policy.
        notes: how the file was read, and what is in doubt.
    """

    log: Log
    effects: Mapping[str, list[np.ndarray]] = attrs.field(repr=False)
    scope: Scope | None = attrs.field(repr=False)
    target: OffPolicy | None
    notes: tuple[str, ...]

    def rows(self) -> list[dict[str, Any]]:
        """A row for each step. `credit` is the first method's, and any other's is under `credit_` and its name."""
        names = ["credit", *(f"credit_{method}" for method in list(self.effects)[1:])]
        columns = dict(zip(names, self.effects.values(), strict=True))
        if self.target:
            columns |= {"weight": self.target.weights, "target_credit": self.target.effects}
        return [
            {"episode": name, "step": step}
            | ({} if episode.width else {"state": episode.states[step]})
            | {"action": episode.actions[step], "reward": episode.rewards[step]}
            | {column: float(values[place][step]) for column, values in columns.items()}
            for place, (name, episode) in enumerate(zip(self.log.names, self.log, strict=True))
            for step in range(len(episode))
        ]

    def to_dict(self) -> dict[str, Any]:
        """JSON values: the returns with their 95% confidence intervals, and every step's row."""
        target = self.target and {
            "returns": {name: {"mean": mean, "interval": ends} for name, (mean, ends) in self.target.returns.items()},
            "effective_episodes": self.target.effective_episodes,
        }
        mean, ends = self._return()
        summary = {"episodes": len(self.log), "methods": list(self.effects), "return": {"mean": mean, "interval": ends}}
        return summary | {"target": target, "notes": list(self.notes), "steps": self.rows()}

    def save_figures(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the scope and the best and worst episodes as SVG files, and give their paths."""
        return figures.save([*self._scope_charts(), *self._episode_charts()], folder)

    def to_page(self) -> Page:
        """The returns, the credit of the main decisions, and charts of two episodes and of the scope."""
        counts = f"{counted(sum(map(len, self.log)), 'step')} of {counted(len(self.log), 'episode')}"
        scope_lead = "How much a decision changes the reward so many steps later, as a root mean square."
        return Page(
            kind="Logged episodes",
            headline=f"What each decision earned: credit by {', '.join(self.effects)} for {counts}.",
            blocks=[
                Section("Decisions", self._decisions(), lead="Mean credit in units of reward, the largest first."),
                Section("Return", self._returns(), lead="The mean of an episode's total reward, ± its 95% interval."),
                Section("Two episodes", Charts(self._episode_charts()), lead="Each step's reward, and its credit."),
                Section("When consequences arrive", Charts(self._scope_charts()), lead=scope_lead),
                Items(self.notes, "Note: "),
            ],
        )

    def _return(self) -> tuple[float, tuple[float, float] | None]:
        return mean_and_interval([sum(episode.rewards) for episode in self.log])

    def _returns(self) -> Table:
        estimates = {"as logged": self._return()}
        if self.target:
            estimates |= {f"target, {name} importance sampling": found for name, found in self.target.returns.items()}
        rows = [
            [name, f"{mean:.4g}", f"{ends[1] - mean:.2g}" if ends else ""] for name, (mean, ends) in estimates.items()
        ]
        return Table(["policy", "return", "±"], rows)

    def _decisions(self) -> Table:
        """The pairs of a state and an action that hold the most credit; with features, each action."""
        columns = dict(self.effects) | ({"under the target": self.target.effects} if self.target else {})
        credit = np.column_stack([np.concatenate(each) for each in columns.values()])
        names = (
            str(action) if episode.width else f"{state}: {action}"
            for episode in self.log
            for state, action in zip(episode.states, episode.actions, strict=True)
        )
        steps = defaultdict(list)
        for step, name in enumerate(names):
            steps[name].append(step)
        order = sorted(steps, key=lambda name: -np.square(credit[steps[name], 0]).sum())
        rows: list[list[str | Cell]] = []
        for name in order[:_MOST_DECISIONS]:
            own = credit[steps[name]]
            means = [f"{mean:+.4g}" for mean in own.mean(axis=0)]
            rows.append([Cell(name, code=True), f"{len(own):,}", *means, f"{own[:, 0].std():.3f}"])
        if rest := order[_MOST_DECISIONS:]:
            blanks = [""] * (len(columns) + 1)
            rows.append([f"({len(rest):,} more)", f"{sum(len(steps[name]) for name in rest):,}", *blanks])
        return Table(["action" if self.log[0].width else "state: action", "steps", *columns, "spread"], rows)

    def _scope_charts(self) -> Iterator[Chart]:
        if self.scope is not None and self.scope.sizes.any():
            shown = max(_SHOWN_LAGS, int(self.scope.sizes.argmax()) + 10)
            points = zip(self.scope.lags[:shown], self.scope.sizes, strict=False)
            yield Chart(title="Scope", across="lag", up="effect", series=[Series("inferred", points)])

    def _episode_charts(self) -> Iterator[Chart]:
        totals = [sum(episode.rewards) for episode in self.log]
        for word, place in (("Best", int(np.argmax(totals))), ("Worst", int(np.argmin(totals)))):
            series = [Series("reward", enumerate(self.log[place].rewards[:_SHOWN_STEPS]))]
            series += [Series(name, enumerate(each[place][:_SHOWN_STEPS])) for name, each in self.effects.items()]
            yield Chart(title=f"{word} episode: {self.log.names[place]}", across="step", up="credit", series=series)

"""The credit of logged episodes, which prints and displays itself."""

import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from learnkit.credit.laboratory import figures
from learnkit.credit.laboratory.experiment.results import mean_and_interval
from learnkit.credit.laboratory.figures import Figure, Spot
from learnkit.credit.laboratory.logs.importance import OffPolicy
from learnkit.credit.laboratory.logs.reading import Log
from learnkit.credit.layout import number_table
from learnkit.credit.temporal.lags import Scope
from learnkit.phrases import counted, printable
from learnkit.report.page import embed
from learnkit.report.page.blocks import Page, Section, facts, remarks, table
from learnkit.report.page.markup import clip

_MOST_DECISIONS = 15
_SHOWN_STEPS, _SHOWN_LAGS = 200, 60


@attrs.frozen(kw_only=True, eq=False)
class LoggedCredit:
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
        return figures.save([*self._scope_figures(), *self._episode_figures()], folder)

    def __str__(self) -> str:
        notes = [f"Note: {printable(note)}" for note in self.notes]
        return "\n\n".join([self._lead(), number_table(*self._returns()), number_table(*self._decisions()), *notes])

    def _page_(self) -> Page:
        (header, *decisions), (columns, *returns) = self._decisions(), self._returns()
        about = "The mean credit of each action in each state, the weightiest first."
        sections = [
            Section("Decisions", about, table(header, decisions)),
            Section("Return", "The mean of an episode's total reward, ± its 95% interval.", table(columns, returns)),
            Section("Two episodes", "Each step's reward, and its credit.", figures.drawn(self._episode_figures())),
        ]
        if scope := self._scope_figures():
            lead = "How much a decision changes the reward so many steps later, as a root mean square."
            sections.append(Section("When consequences arrive", lead, figures.drawn(scope)))
        counts = {"episodes": f"{len(self.log):,}", "steps": f"{sum(map(len, self.log)):,}"}
        return Page(
            kind="Logged episodes",
            tone="fair",
            title="What each decision earned",
            lead=self._lead(),
            summary=[facts(counts), remarks(self.notes)],
            sections=sections,
        )

    def _repr_html_(self) -> str:
        return embed(self)

    def _lead(self) -> str:
        counts = f"{counted(sum(map(len, self.log)), 'step')} of {counted(len(self.log), 'episode')}"
        return f"Credit by {', '.join(self.effects)} for {counts}, in units of reward."

    def _return(self) -> tuple[float, tuple[float, float] | None]:
        return mean_and_interval([sum(episode.rewards) for episode in self.log])

    def _returns(self) -> list[list[str]]:
        estimates = {"as logged": self._return()}
        if self.target:
            estimates |= {f"target, {name} importance sampling": found for name, found in self.target.returns.items()}
        rows = [
            [name, f"{mean:.4g}", f"{ends[1] - mean:.2g}" if ends else ""] for name, (mean, ends) in estimates.items()
        ]
        return [["policy", "return", "±"], *rows]

    def _decisions(self) -> list[list[str]]:
        """The weightiest pairs of a state and an action; with features, each action."""
        columns = dict(self.effects) | ({"under the target": self.target.effects} if self.target else {})
        credit = np.column_stack([np.concatenate(each) for each in columns.values()])
        names = (
            clip(str(action) if episode.width else f"{state}: {action}", 60)
            for episode in self.log
            for state, action in zip(episode.states, episode.actions, strict=True)
        )
        steps = defaultdict(list)
        for step, name in enumerate(names):
            steps[name].append(step)
        order = sorted(steps, key=lambda name: -np.square(credit[steps[name], 0]).sum())
        rows = []
        for name in order[:_MOST_DECISIONS]:
            own = credit[steps[name]]
            rows.append(
                [name, f"{len(own):,}", *(f"{mean:+.4g}" for mean in own.mean(axis=0)), f"{own[:, 0].std():.3f}"]
            )
        if more := order[_MOST_DECISIONS:]:
            rows.append(
                [f"({len(more):,} more)", f"{sum(len(steps[name]) for name in more):,}", *[""] * (len(columns) + 1)]
            )
        return [["action" if self.log[0].width else "state: action", "steps", *columns, "spread"], *rows]

    def _scope_figures(self) -> list[Figure]:
        if self.scope is None or not self.scope.sizes.any():
            return []
        shown = max(_SHOWN_LAGS, int(self.scope.sizes.argmax()) + 10)
        spots = list(map(Spot, self.scope.lags[:shown].tolist(), self.scope.sizes.tolist()))
        return [Figure(title="Scope", across="lag", up="effect", lines={"inferred": spots})]

    def _episode_figures(self) -> list[Figure]:
        totals, found = [sum(episode.rewards) for episode in self.log], []
        for word, place in (("Best", int(np.argmax(totals))), ("Worst", int(np.argmin(totals)))):
            series = {"reward": self.log[place].rewards} | {
                name: each[place].tolist() for name, each in self.effects.items()
            }
            lines = {name: list(map(Spot, range(_SHOWN_STEPS), values)) for name, values in series.items()}
            found.append(
                Figure(title=f"{word} episode: {self.log.names[place]}", across="step", up="credit", lines=lines)
            )
        return found

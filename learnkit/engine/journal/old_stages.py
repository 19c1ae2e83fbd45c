"""Stages of journal formats 1 and 2, which had no champions."""

from collections.abc import Mapping, Sequence
from typing import Any

from learnkit.engine.store.record import Champion, Kind, Stage


def upgraded_stages(stored: Sequence[Mapping[str, Any]]) -> list[Stage]:
    stages = [Stage.from_dict(data) for data in stored]
    for number, stage in enumerate(stages):
        if "champions" in stored[number]:
            continue
        if stage.kind is Kind.SEARCH:
            stage.attempts = stage.call["rounds"]
        if stage.kind is Kind.AUDIT:  # It listed only the subdomains that were added.
            stage.untested = [name for name in stages[number - 1].subdomains if name not in stage.subdomains]
            stage.subdomains = [*stage.untested, *stage.subdomains]
        if stage.verdicts is not None:
            stage.champions = _proven(stages[: number + 1])
    return stages


def _proven(stages: Sequence[Stage]) -> dict[str, Champion]:
    """What `proven` gave: the standing winner, or else in each subdomain the proof of the largest gain."""
    last = stages[-1]
    if last.standing:
        verdicts = [(last, last.standing)]
    else:
        verdicts = [(stage, one) for stage in stages if stage.incumbent == 0 for one in stage.verdicts or ()]
    champions: dict[str, Champion] = {}
    for stage, verdict in verdicts:
        for name, found in verdict.subdomains.items():
            largest = name not in champions or found.mean >= champions[name].evidence.mean
            if last.standing or (found.proven and largest):
                champions[name] = Champion(
                    hypothesis=verdict.hypothesis,
                    against=0,
                    evidence=found,
                    tolerance=stage.gate.tolerance,
                    call=stage.call["number"],
                )
    return champions

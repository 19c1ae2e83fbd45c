"""What one call added to a journal, apart from what stood before it."""

from collections.abc import Mapping, Sequence

import attrs

from learnkit.engine.store.record import Champion, Entry, Kind, Stage, all_champions, standing
from learnkit.engine.store.scoring import Scoring


@attrs.frozen(kw_only=True)
class News:
    """What the latest call changed. All lists hold names of subdomains.

    Attributes:
        further: whether the journal held earlier calls.
        risk: that of this call's own attempts; zero if it made none.
        newly_accepted: whether `best` was accepted in this call.
        new: where this call proved a champion.
        standing: where the champion of an earlier call stands.
        waiting: where a champion has yet to beat the problem's new incumbent.
        unsearched: where the search left off, for lack of unspent confirmation cases.
        behind: where `best` does worse than the champion: its mean improvement over it, which is below zero.
    """

    further: bool
    risk: float
    newly_accepted: bool
    new: list[str]
    standing: list[str]
    waiting: list[str]
    unsearched: list[str]
    behind: dict[str, float]


def news(
    stages: Sequence[Stage],
    call: int,
    champions: Mapping[str, Champion],
    subdomains: Sequence[str],
    entries: Sequence[Entry],
    scoring: Scoring,
) -> News:
    """`champions` are those whose proofs hold."""
    own = [stage for stage in stages if stage.call["number"] == call]
    earlier = [stage for stage in stages if stage.call["number"] != call]
    winner, former = standing(stages), standing(earlier)
    held = {name: champions[name] for name in subdomains if name in champions}
    incumbent = stages[-1].first if stages else 0
    waiting = [name for name, one in all_champions(stages).items() if incumbent not in (one.against, one.hypothesis)]
    behind = {}
    for name, champion in held.items():
        if winner and winner.hypothesis != champion.hypothesis and name in winner.subdomains:
            shared = scoring.common(entries[winner.hypothesis].results, entries[champion.hypothesis].results)
            apart = winner.subdomains[name].mean - champion.evidence.mean
            behind[name] = float(shared[name][:, 0].mean()) if len(shared.get(name, ())) else apart
    return News(
        further=bool(earlier),
        risk=min(round(sum(stage.risk for stage in own if stage.finalists), 12), 1.0),
        newly_accepted=winner is not None and _is_new(winner.hypothesis, former.hypothesis if former else None, own),
        new=[name for name, one in held.items() if one.call == call],
        standing=[name for name, one in held.items() if one.call != call],
        waiting=[name for name in subdomains if name in waiting],
        unsearched=own[-1].untested if own and own[-1].kind is Kind.SEARCH else [],
        behind={name: gap for name, gap in behind.items() if gap < 0},
    )


def _is_new(winner: int, former: int | None, stages: Sequence[Stage]) -> bool:
    """A former winner is accepted anew if it has beaten a new incumbent."""
    return winner != former or any(stage.kind is Kind.HANDOVER for stage in stages)

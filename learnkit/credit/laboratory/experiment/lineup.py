"""Which methods meet which testbeds in an experiment."""

from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from learnkit.credit.catalog import Entry, setting_name
from learnkit.credit.laboratory.entries import method_entries, several, swept, testbed_entries
from learnkit.credit.laboratory.faults import running
from learnkit.credit.laboratory.testbeds.games import Game
from learnkit.credit.temporal.world import World
from learnkit.errors import LearnkitError


@attrs.frozen(kw_only=True)
class Lineup:
    """Each testbed with the methods of its kind, the values swept, the chosen baseline, and what was left out."""

    contests: list[tuple[Entry, list[Entry]]]
    swept: Mapping[str, tuple[Any, ...]]
    baseline: str | None
    notes: list[str]


def line_up(testbeds: Any, methods: Any, sweep: Mapping[str, Iterable[Any]] | None, baseline: Any = None) -> Lineup:
    """Read the arguments of `run_experiment`. A note names what the user asked for that has no partner of its kind."""
    beds = testbed_entries("all" if testbeds is None else testbeds)
    rivals = method_entries("all" if methods is None else methods)
    grid = _grid(sweep or {}, [*beds, *rivals])
    rivals, chosen = _with_baseline(swept(rivals, grid), baseline)
    games = [(bed, _is_game(bed)) for bed in swept(beds, grid)]
    contests = [(bed, [method for method in rivals if method.structural == is_game]) for bed, is_game in games]
    notes = []
    if methods is not None:
        kinds = {is_game for _, is_game in games}
        notes += [_lacks_testbed(method) for method in rivals if method.structural not in kinds]
    if testbeds is not None:
        kinds = {method.structural for method in rivals}
        notes += [_lacks_method(bed, is_game=is_game) for bed, is_game in games if is_game not in kinds]
    if not (contests := [(bed, suited) for bed, suited in contests if suited]):
        raise LearnkitError(" ".join(["There is nothing to run.", *(notes or ["Name a testbed and a method."])]))
    return Lineup(contests=contests, swept=grid, baseline=chosen, notes=notes)


def _lacks_testbed(method: Entry) -> str:
    wanted = "structural testbed, such as gates" if method.structural else "temporal testbed, such as scope"
    return f"{method.name} was left out: it needs a {wanted}."


def _lacks_method(testbed: Entry, *, is_game: bool) -> str:
    wanted = "structural method, such as shapley" if is_game else "temporal method, such as inferred"
    return f"{testbed.name} was left out: it needs a {wanted}."


def _is_game(testbed: Entry) -> bool:
    with running(testbed.name):
        made = testbed()
    if not isinstance(made, World | Game):
        raise LearnkitError(f"The testbed {testbed.name} gave {made!r}, expected a World or a Game.")
    return isinstance(made, Game)


def _grid(sweep: Mapping[str, Iterable[Any]], entries: list[Entry]) -> dict[str, tuple[Any, ...]]:
    if not isinstance(sweep, Mapping):
        raise LearnkitError(f"sweep is {sweep!r:.60}. Map settings to their values, as in {{'rate': [0.01, 0.1]}}.")
    grid = {setting_name(str(setting)): several(values) for setting, values in sweep.items()}
    known = dict.fromkeys(name for entry in entries for name in entry.adjustable if entry.takes(name))
    for setting, values in grid.items():
        if not any(entry.takes(setting) for entry in entries):
            offer = ", ".join(known) or "nothing"
            raise LearnkitError(f"No chosen method or testbed has {setting!r} to sweep. They have {offer}.")
        if not values:
            raise LearnkitError(f"The sweep of {setting} has no values. List some, as in rate=0.01,0.1.")
    return grid


def _with_baseline(methods: list[Entry], baseline: Any) -> tuple[list[Entry], str | None]:
    """The methods, joined by the baseline if it is not one of them, and the name that it goes by."""
    if baseline is None or baseline in [method.name for method in methods]:
        return methods, baseline
    [wanted] = method_entries([baseline])
    for method in methods:
        if method.name == wanted.name or (method.make, method.settings) == (wanted.make, wanted.settings):
            return methods, method.name
    return swept([wanted, *methods], {}), wanted.name

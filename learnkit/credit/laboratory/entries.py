"""The methods and testbeds of an experiment: how they are named, given settings, and swept."""

import copy
import functools
import itertools
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import attrs

from learnkit.credit import testbeds
from learnkit.credit.catalog import METHODS, Catalog, Entry, fold, look_up
from learnkit.credit.temporal.episode import ordered
from learnkit.credit.temporal.world import World
from learnkit.errors import LearnkitError

WORLDS = ("immediate", "scope", "umbrella", "key", "disc", "lock", "grid", "inventory", "key-to-door", "continuous")
GAMES = ("additive", "gates", "rules")
TESTBEDS: Catalog = {name: getattr(testbeds, name.replace("-", "_")) for name in (*WORLDS, *GAMES)}
# Counterfactual replay is told the answer, and is slow. REINFORCE estimates no effects, only a gradient.
USUAL_METHODS = tuple(name for name in METHODS if name not in ("counterfactual", "reinforce"))
CONTROLS = (testbeds.immediate, testbeds.additive)

MAX_VARIANTS = 500
_GYMNASIUM_ID = re.compile(r"[\w./-]+-v\d+")


def method_entries(given: Any) -> list[Entry]:
    entries = []
    for name, item in _named(given):
        if isinstance(item, str) and fold(item) == "all":
            entries += method_entries(USUAL_METHODS)
        elif isinstance(item, str) or callable(item):
            entries.append(_entry(name, item, METHODS, "method"))
        elif hasattr(item, "update") and hasattr(item, "effects"):
            entries.append(Entry(family=name or _name_of(type(item), METHODS), make=_copies(item)))
        else:
            raise LearnkitError(f"{item!r} is not a method. Give a name, or a class with update and effects.")
    return entries


def testbed_entries(given: Any) -> list[Entry]:
    entries = []
    for name, item in _named(given):
        if isinstance(item, World | testbeds.Game):
            entries.append(Entry(family=name or type(item).__name__.lower(), make=_constant(item)))
        elif isinstance(item, str) and fold(item) in ("parts", "all"):
            entries += testbed_entries(GAMES if fold(item) == "parts" else list(TESTBEDS))
        elif isinstance(item, str) or callable(item):
            entries.append(_entry(name, item, TESTBEDS, "testbed"))
        else:
            raise LearnkitError(
                f"{item!r} is not a testbed. Give a name, a World, a Game, or a function that makes one."
            )
    return entries


def swept(entries: list[Entry], sweep: Mapping[str, Iterable[Any]]) -> list[Entry]:
    """Each entry at every combination of the swept settings that it has."""
    variants: dict[str, Entry] = {}
    for entry in entries:
        names = [setting for setting in sweep if entry.takes(setting)]
        for values in itertools.product(*(sweep[setting] for setting in names)):
            variant = attrs.evolve(entry, settings={**entry.settings, **dict(zip(names, values, strict=True))})
            if variants.setdefault(variant.name, variant) != variant:
                raise LearnkitError(f"Two entries are named {variant.name}. Rename one, or pass a mapping from names.")
            if len(variants) > MAX_VARIANTS:
                raise LearnkitError(f"The sweep has over {MAX_VARIANTS} variants. Sweep fewer values at a time.")
    return list(variants.values())


def several(given: Any) -> tuple[Any, ...]:
    """The items of a collection, or the one item given."""
    return ordered(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)


def _named(given: Any) -> list[tuple[str | None, Any]]:
    if isinstance(given, Mapping):
        return [(str(name), item) for name, item in given.items()]
    return [(None, item) for item in several(given)]


def _entry(name: str | None, item: Any, catalog: Catalog, kind: str) -> Entry:
    if isinstance(item, Entry):
        return item
    if isinstance(item, str):
        family = item.partition(":")[0].strip()
        if catalog is TESTBEDS and _GYMNASIUM_ID.fullmatch(family):
            catalog = {family: functools.partial(testbeds.from_gymnasium, family)}
        entry = look_up(item, catalog, kind)
        return Entry(family=name, make=functools.partial(entry.make, **entry.settings)) if name else entry
    if name is None and isinstance(item, functools.partial) and not item.args:
        return attrs.evolve(_entry(None, item.func, catalog, kind), settings=item.keywords)
    return Entry(family=name or _name_of(item, catalog), make=item)


def _name_of(factory: Any, catalog: Catalog) -> str:
    return next((name for name, make in catalog.items() if make is factory), getattr(factory, "__name__", "custom"))


def _constant(item: Any) -> Callable[[], Any]:
    return lambda: item


def _copies(instance: Any) -> Callable[[], Any]:
    return lambda: copy.deepcopy(instance)

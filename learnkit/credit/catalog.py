"""The built-in methods by name, and the settings that may follow a name, as in "td-lambda:rate=0.01"."""

import ast
import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any

import attrs

from learnkit.credit.attribution.games import ablation_path, leave_one_out, shapley
from learnkit.credit.baselines import simple_structural
from learnkit.credit.baselines.cocoa import COCOA
from learnkit.credit.baselines.gae import GAE
from learnkit.credit.baselines.group_relative import GroupRelative
from learnkit.credit.baselines.hindsight import Hindsight
from learnkit.credit.baselines.model_based import ModelBased
from learnkit.credit.baselines.reinforce import Reinforce
from learnkit.credit.baselines.rudder import Rudder
from learnkit.credit.temporal.classic import BucketBrigade, ProfitSharing, TDLambda
from learnkit.credit.temporal.inferred import Inferred
from learnkit.credit.temporal.replay import Counterfactual
from learnkit.credit.temporal.window import LastDecision, Window
from learnkit.errors import LearnkitError
from learnkit.phrases import offer
from learnkit.values import comma_separated

Catalog = Mapping[str, Callable[..., Any]]

METHODS: Catalog = {
    "last-decision": LastDecision,
    "window": Window,
    "profit-sharing": ProfitSharing,
    "bucket-brigade": BucketBrigade,
    "td-lambda": TDLambda,
    "gae": GAE,
    "model-based": ModelBased,
    "rudder": Rudder,
    "hindsight": Hindsight,
    "cocoa": COCOA,
    "group-relative": GroupRelative,
    "inferred": Inferred,
    "reinforce": Reinforce,
    "counterfactual": Counterfactual,
    "leave-one-out": leave_one_out,
    "add-one": simple_structural.add_one,
    "equal-split": simple_structural.equal_split,
    "ablation-path": ablation_path,
    "permutation": simple_structural.permutation,
    "shapley": shapley,
}

_MAX_TEXT = 2_000
_WORDS = {"none": None, "1/n": None, "true": True, "false": False}
# The start of a name may fit several. These names give way to any other, so "key" is not "key-to-door".
_GIVING_WAY = {"grid", "inventory", "key-to-door", "cocoa"}


@attrs.frozen(kw_only=True)
class Entry:
    """A factory, the name that it goes by, and its settings."""

    family: str
    make: Callable[..., Any]
    settings: Mapping[str, Any] = attrs.field(factory=dict)

    def __attrs_post_init__(self) -> None:
        open_ended = any(parameter.kind is parameter.VAR_KEYWORD for parameter in self.parameters.values())
        for setting in self.settings:
            if setting not in self.parameters and not open_ended:
                known = ", ".join(self.adjustable) or "none"
                raise LearnkitError(f"{self.family} has no setting {setting!r}. It has {known}.")

    @property
    def name(self) -> str:
        return self.family + _suffix(self.settings)

    @property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        try:
            return inspect.signature(self.make).parameters
        except ValueError:  # some classes written in C have no signature
            return {}

    @property
    def adjustable(self) -> list[str]:
        """The parameters that a user may set; the experiment supplies the others."""
        return [name for name in self.parameters if name not in ("value", "parts", "world", "regressor", "settings")]

    @property
    def structural(self) -> bool:
        return "parts" in self.parameters

    def require_episodes_alone(self) -> None:
        """Refuse a method that needs more than episodes: a structural one, or one that replays a world."""
        if self.structural or self.takes("world"):
            raise LearnkitError(f"{self.name} does not learn from episodes alone. Name a method such as inferred.")

    def takes(self, setting: str) -> bool:
        """Whether the factory has this setting, and it is still open."""
        return setting in self.parameters and setting not in self.settings

    def __call__(self, *arguments: Any, **offered: Any) -> Any:
        """Call the factory with its settings, and with what it wants of those offered."""
        wanted = {name: value for name, value in offered.items() if self.takes(name)}
        return self.make(*arguments, **self.settings, **wanted)


def method(name: str) -> Any:
    """A fresh temporal method from its name, with any settings after a colon, as in "td-lambda:rate=0.01,lam=0.5".

    Letter case and punctuation do not matter, and a start that only one name has will do.
    """
    if not isinstance(name, str):
        raise LearnkitError(f"{name!r:.80} is not the name of a method. Give one such as 'td-lambda:lam=0.5'.")
    entry = look_up(name, METHODS, "method")
    entry.require_episodes_alone()
    return entry()


def look_up(text: str, catalog: Catalog, kind: str) -> Entry:
    """The entry for a name and its settings. `kind` is what a message calls the items of the catalog."""
    name, _, settings = text.partition(":")
    matches = [known for known in catalog if fold(known).startswith(fold(name))]
    matches = [known for known in matches if known not in _GIVING_WAY] or matches
    if len(matches) != 1:
        raise LearnkitError(f"There is no {kind} {name!r:.80}. {offer(name[:80].lower(), catalog)}")
    return Entry(family=name.strip(), make=catalog[matches[0]], settings=parse_settings(settings))


def fold(name: str) -> str:
    """A name without its letter case and punctuation: `TDLambda` is `td-lambda`."""
    return re.sub(r"[\W_]", "", name.casefold().replace("λ", "lambda"))


def parse_settings(text: str) -> dict[str, Any]:
    """Read `rate=0.1,weights=[1,1]`."""
    settings = {}
    for piece in filter(None, comma_separated(text)):
        setting, equals, value = piece.partition("=")
        if not equals:
            raise LearnkitError(f"Cannot read the setting {setting!r}. Write rate=0.1, or weights=[1,0.5] for a list.")
        if (name := setting_name(setting)) in settings:
            raise LearnkitError(f"{text} sets {name} twice. To try several values, sweep it: --sweep {name}=A,B.")
        settings[name] = parse_value(value)
    return settings


def setting_name(text: str) -> str:
    name = text.strip().replace("-", "_")
    return "lam" if name in ("lambda", "λ") else name


def parse_value(text: str) -> Any:
    """A number, a list, one of a few words, or else the text itself."""
    text = text.strip()
    if len(text) > _MAX_TEXT:
        raise LearnkitError(f"The setting {text[:20]}… is over {_MAX_TEXT:,} characters long. Give it from Python.")
    try:
        return _WORDS[text.casefold()] if text.casefold() in _WORDS else ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text


def spelled(value: Any) -> str:
    """A setting's value as it is written in a name."""
    return f"[{','.join(map(spelled, value))}]" if isinstance(value, list | tuple) else str(value)


def _suffix(settings: Mapping[str, Any]) -> str:
    return ":" + ",".join(f"{setting}={spelled(value)}" for setting, value in settings.items()) if settings else ""


def name_without(name: str, settings: Mapping[str, Any], dropped: str) -> str:
    """An entry's name with one of its settings left out."""
    kept = {setting: value for setting, value in settings.items() if setting != dropped}
    return name.removesuffix(_suffix(settings)) + _suffix(kept)

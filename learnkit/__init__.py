"""Learn a better heuristic than the one you have, and accept it only when it wins on every kind of workload."""

import importlib
from typing import TYPE_CHECKING, Any

from learnkit.errors import LearnkitError as LearnkitError

if TYPE_CHECKING:
    from learnkit.comparison import compare as compare
    from learnkit.engine.search.lab import Lab as Lab
    from learnkit.engine.search.registry import strategy as strategy
    from learnkit.engine.search.scores import Scores as Scores
    from learnkit.evaluation import Gate as Gate
    from learnkit.evaluation import Outlook as Outlook
    from learnkit.evaluation import Verdict as Verdict
    from learnkit.evaluation import improvements as improvements
    from learnkit.evaluation import pwin as pwin
    from learnkit.events import STOP as STOP
    from learnkit.exporting import export as export
    from learnkit.learning import Result as Result
    from learnkit.learning import Run as Run
    from learnkit.learning import confirm as confirm
    from learnkit.learning import learn as learn
    from learnkit.learning import learn_selector as learn_selector
    from learnkit.learning import learn_subspaces as learn_subspaces
    from learnkit.learning import learning_curves as learning_curves
    from learnkit.learning import read_journal as read_journal
    from learnkit.problem import Case as Case
    from learnkit.problem import Constraint as Constraint
    from learnkit.problem import Outcome as Outcome
    from learnkit.problem import Problem as Problem
    from learnkit.problem import check_problem as check_problem
    from learnkit.saving import load as load
    from learnkit.saving import save as save
    from learnkit.selection.selector import Selector as Selector
    from learnkit.spaces import check_space as check_space

__version__ = "0.1.0"

# Names load on first use, so that the command line starts without numpy.
_EXPORTS = {
    "comparison": "compare",
    "problem": "Case Constraint Outcome Problem check_problem",
    "engine.search.lab": "Lab",
    "engine.search.registry": "strategy",
    "engine.search.scores": "Scores",
    "saving": "load save",
    "events": "STOP",
    "learning": "Result Run confirm learn learn_selector learn_subspaces learning_curves read_journal",
    "selection.selector": "Selector",
    "errors": "LearnkitError",
    "evaluation": "Gate Outlook Verdict improvements pwin",
    "exporting": "export",
    "spaces": "check_space",
}
_MODULES = (
    "checks",
    "comparison",
    "credit",
    "display",
    "domains",
    "estimators",
    "evaluation",
    "events",
    "formats",
    "report",
    "spaces",
)
_HOMES = {name: home for home, names in _EXPORTS.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"learnkit.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'learnkit' has no attribute {name!r}")
    globals()[name] = found = getattr(importlib.import_module(f"learnkit.{_HOMES[name]}"), name)
    return found


def __dir__() -> list[str]:
    return __all__

"""Rule learning behind scikit-learn's interface. Needs the extra `sklearn`."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from learnkit.checks import check_number
from learnkit.domains.tables.arrays import Columns, unmixed
from learnkit.domains.tables.searching import FEWEST_TO_CONFIRM, for_rules, gated, learns_one_concept, ungated
from learnkit.engine.search import registry
from learnkit.errors import LearnkitError, import_extra
from learnkit.evaluation import Gate, Verdict
from learnkit.learning import confirm
from learnkit.problem import Problem
from learnkit.spaces.rules import DecisionList, Rules
from learnkit.spaces.rules.lists import conditions_by_attribute

import_extra("sklearn", "sklearn", "learnkit.estimators")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.utils import check_random_state  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets, unique_labels  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402

__all__ = ["RuleClassifier"]

_GROWTH_BETWEEN_TESTS = 0.25  # `partial_fit` goes to the gate again once the rows have grown by this share.


class RuleClassifier(ClassifierMixin, BaseEstimator):
    """Readable rules, kept only if they beat the majority label on rows that the learner did not see.

    Columns of numbers get thresholds; text, booleans and categories get sets of values. NaN and None are missing.

    Args:
        strategy: a name or a strategy object. Those that learn one conjunction take two labels.
        confirm: the share of rows kept for the gate; 0 turns it off.
        random_state: decides which rows those are.

    Attributes:
        rules_: the rules; print them.
        space_: their space, which can draw them as a tree and save them.
        n_conditions_: their number of conditions. A set of values or an interval counts as one.
        verdict_: the gate's latest, or None if it has not judged.
    """

    classes_: np.ndarray
    space_: Rules
    _seen: list[Any]
    _unseen: list[Any]  # `partial_fit` keeps these rows for the gate.
    _rng: np.random.RandomState
    _seed: int

    def __init__(self, strategy: Any = "production-rules", confirm: float = 0.25, random_state: Any = 0) -> None:
        self.strategy = strategy
        self.confirm = confirm
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn rules afresh from the rows of `X`, an array or data frame, and their labels `y`. Returns the model."""
        examples = self._examples(X, y, None, first=True)
        self._seen += examples
        problem = self._problem(examples)
        strategy = for_rules(self._learner)
        if self.confirm * len(examples) >= FEWEST_TO_CONFIRM:
            result = gated(problem, strategy, Gate(holdout=self.confirm), seed=self._seed, progress=False)
            return self._adopt(result.best, result.verdict)
        if self.confirm:
            warnings.warn(
                f"{len(examples)} rows are too few to keep {FEWEST_TO_CONFIRM} for the gate, so the rules are "
                "unconfirmed. Give more rows, or set confirm=0.",
                stacklevel=2,
            )
        return self._adopt(ungated(problem, strategy, seed=self._seed, progress=False)[0], None)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Learn from more rows. New rules replace the present ones only by beating them on rows that are still unseen.

        A row can confirm only once, so the gate waits until enough have gathered for a fair test. `classes` names
        all the labels, and cannot change later. Without it, new labels may come at any time. Returns the model.
        """
        first = not hasattr(self, "rules_")
        for example in self._examples(X, y, classes, first):
            (self._unseen if self._rng.random() < self.confirm else self._seen).append(example)
        problem = self._problem(self._seen or self._unseen)
        if not self.confirm:
            return self._adopt(self._proposal(problem), None)
        present = self.rules_ if not first and self.space_.contains(self.rules_) else problem.incumbent
        needed = max(FEWEST_TO_CONFIRM, _GROWTH_BETWEEN_TESTS * self.confirm * len(self._seen))
        proposal = self._proposal(problem) if self._seen and len(self._unseen) >= needed else present
        if proposal == present:
            return self._adopt(present, None if first else self.verdict_)
        result = confirm(self._problem(self._unseen, present), [proposal], seed=self._seed, progress=False)
        self._seen, self._unseen = [*self._seen, *self._unseen], []
        return self._adopt(result.best, result.verdict)

    def predict(self, X: Any) -> np.ndarray:
        """Return a label for each row of `X`, which has the columns that `fit` saw."""
        check_is_fitted(self, "rules_")
        table = validate_data(self, unmixed(X), reset=False, dtype=None, ensure_all_finite=False)
        rows = self._columns.rows(table, conditions_by_attribute(self.rules_))
        places = {label: place for place, label in enumerate(self.classes_.tolist())}
        return np.asarray(self.classes_[[places[self.rules_.predict(x)] for x in rows]])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.classifier_tags.multi_class = not learns_one_concept(registry.resolve(self.strategy))
        return tags

    def _examples(self, X: Any, y: Any, classes: Any, first: bool) -> list[Any]:
        """Check the rows, and widen the space to hold them."""
        check_number("confirm", self.confirm, least=0, below=1)
        table, labels = validate_data(self, unmixed(X), y, reset=first, dtype=None, ensure_all_finite=False)
        check_classification_targets(labels)
        if first:
            self._start(X)
        self.classes_ = self._classes(labels, classes, first)
        self._classes_are_fixed |= classes is not None
        rows = self._columns.absorb(table)
        self.space_ = self._columns.space(self.classes_.tolist())
        return list(zip(rows, labels.tolist(), strict=True))

    def _classes(self, labels: np.ndarray, given: Any, first: bool) -> np.ndarray:
        """All the labels so far. As in scikit-learn, it is an error to depart from the `classes` once given."""
        if given is None and first:
            return unique_labels(labels)
        if given is None and not self._classes_are_fixed:
            return unique_labels(labels, self.classes_)
        classes = self.classes_ if given is None else unique_labels(np.asarray(given))
        if not first and not np.array_equal(classes, self.classes_):
            raise LearnkitError(
                f"classes={classes.tolist()} is not the same as on the last call to partial_fit, which had "
                f"{self.classes_.tolist()}. Name all the labels in the first call, or leave classes out."
            )
        if unknown := set(labels.tolist()) - set(classes.tolist()):
            raise LearnkitError(f"y has the labels {sorted(unknown)}, which are not among classes={classes.tolist()}.")
        return classes

    def _start(self, X: Any) -> None:
        self._classes_are_fixed = False
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(self.n_features_in_)])
        self._columns = Columns(names, getattr(X, "dtypes", ()))
        self._seen, self._unseen = [], []
        self._learner, self._taught = registry.resolve(self.strategy), 0
        self._rng = check_random_state(self.random_state)
        self._seed = int(self._rng.randint(2**31 - 1))

    def _problem(self, examples: Sequence[Any], incumbent: DecisionList | None = None) -> Problem:
        return Problem.from_examples(self.space_, examples, incumbent)

    def _proposal(self, problem: Problem) -> DecisionList:
        """A learner of rules goes on from where it was. Any other starts again, as its space may have grown."""
        learner = self._learner
        if learns_one_concept(learner) or not hasattr(learner, "extend"):
            return ungated(problem, for_rules(learner), seed=self._seed, progress=False)[0]
        learner.space = self.space_
        learner.extend(self._seen[self._taught :])
        self._taught = len(self._seen)
        return learner.hypotheses[0]

    def _adopt(self, rules: DecisionList, verdict: Verdict | None) -> Self:
        self.rules_, self.n_conditions_, self.verdict_ = rules, rules.n_conditions, verdict
        return self

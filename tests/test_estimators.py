import csv

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import learnkit as lk
from learnkit.estimators import RuleClassifier
from tests.support import shared

pytestmark = pytest.mark.filterwarnings("ignore:.* too few to keep")


def table(rows=300, seed=0):
    X = np.random.default_rng(seed).integers(10, size=(rows, 4)).astype(float)
    return X, (X[:, 0] > 6) | ((X[:, 1] < 3) & (X[:, 2] > 4))


@parametrize_with_checks([RuleClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("labels", [("no", "yes"), (False, True), (7, -1)])
@pytest.mark.parametrize("strategy", ["production-rules", "version-space"])
def test_predictions_are_in_the_given_labels(labels, strategy):
    X, _ = table()
    y = np.array(labels)[(X[:, 0] > 6).astype(int)]
    predicted = RuleClassifier(strategy).fit(X, y).predict(X)
    assert predicted.dtype == y.dtype
    assert (predicted == y).all()


def test_the_layout_of_the_array_and_constant_columns_change_nothing():
    X, y = table()
    y ^= np.random.default_rng(1).random(len(y)) < 0.1
    plain = RuleClassifier(confirm=0).fit(X, y)
    for same in (np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2], np.c_[X, np.ones(len(X))], X.tolist()):
        assert RuleClassifier(confirm=0).fit(same, y).rules_ == plain.rules_
    assert str(RuleClassifier().fit(X[:, :1], X[:, 0] > 6).rules_) == "if x0 > 6.5 then True\nelse False"
    assert RuleClassifier().fit(np.ones((300, 1)), y).n_conditions_ == 0


def test_a_frame_of_mixed_columns_with_awkward_names_and_unseen_categories():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "a=b": rng.choice(["x", "y", None], 400),
            "if": pd.Categorical(rng.integers(4, size=400)),
            "2nd size": pd.array(rng.choice([1, 5, 9, None], 400), dtype="Int64"),
            "lit": rng.random(400) < 0.5,
        }
    )
    y = ((frame["a=b"] == "x") & frame["if"].isin([0, 3])) | ((frame["2nd size"].fillna(0) > 7) & frame["lit"])
    model = RuleClassifier(confirm=0).fit(frame, y.astype(bool))
    assert (model.score(frame, y.astype(bool)), model.n_conditions_) == (1, 4)
    assert model.space_.parse(str(model.rules_)) == model.rules_
    unseen = pd.DataFrame({"a=b": ["z"], "if": [9], "2nd size": [9], "lit": [True]})
    assert model.predict(unseen).tolist() == [True]


def test_the_gate_refuses_rules_that_fit_noise():
    X, _ = table()
    y = np.random.default_rng(1).random(len(X)) < 0.4
    trusting = lk.strategy("production-rules", simplicity=0)
    assert RuleClassifier(trusting, confirm=0).fit(X, y).n_conditions_ > 50
    model = RuleClassifier(trusting).fit(X, y)
    assert (model.n_conditions_, model.verdict_.accepted) == (0, False)


def test_too_few_rows_for_the_gate_are_reported():
    with pytest.warns(UserWarning, match="unconfirmed"):
        assert RuleClassifier().fit(*table(30)).verdict_ is None


@pytest.mark.parametrize("confirm", [0, 0.25])
def test_partial_fit_improves_with_each_batch(confirm):
    model = RuleClassifier(confirm=confirm)
    for seed, rows in enumerate([1, 1, 20, *[200] * 8]):
        model.partial_fit(*table(rows, seed), classes=[False, True])
    assert (model.score(*table(500, 99)), model.n_conditions_) == (1, 3)


@pytest.mark.parametrize("strategy", ["production-rules", "breadth-first"])
def test_partial_fit_takes_new_categories_and_labels(strategy):
    model = RuleClassifier(strategy, confirm=0).partial_fit([["red", 1]] * 5, ["stop"] * 5)
    model.partial_fit([["green", 1]] * 4 + [["amber", 1]] * 4, ["go"] * 4 + ["stop"] * 4)
    assert model.predict([["green", 1], ["red", 1], ["amber", 1]]).tolist() == ["go", "stop", "stop"]


def test_partial_fit_keeps_to_the_classes_that_it_was_given():
    model = RuleClassifier(confirm=0).partial_fit([[0], [1]], ["a", "b"], classes=["c", "b", "a"])
    for classes in (["a", "b"], ["a", "b", "c", "d"]):
        with pytest.raises(ValueError, match="not the same as on the last call"):
            model.partial_fit([[0]], ["a"], classes=classes)
    with pytest.raises(ValueError, match="not among classes"):
        model.partial_fit([[2]], ["d"])
    assert model.partial_fit([[2]], ["c"], classes=["a", "b", "c"]).classes_.tolist() == ["a", "b", "c"]


def test_population_learns_rules_too():
    X, _ = table(100)
    assert RuleClassifier("population", confirm=0).fit(X[:, :2], X[:, 0] > 6).score(X[:, :2], X[:, 0] > 6) > 0.85


def test_numeric_many_class_data():
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    assert cross_val_score(RuleClassifier(confirm=0), *load_wine(return_X_y=True), cv=folds).mean() > 0.85


@pytest.mark.parametrize(("name", "conditions"), [("tic-tac-toe", 24), ("monks-1", 8), ("monks-3", 5)])
def test_published_concepts_are_learned_exactly(name, conditions):
    with shared("data", "tables", f"{name}.csv").open(newline="") as file:
        rows = np.array(list(csv.reader(file))[1:])
    model = RuleClassifier(confirm=0).fit(rows[:, :-1], rows[:, -1])
    assert model.score(rows[:, :-1], rows[:, -1]) == 1
    assert model.n_conditions_ <= conditions

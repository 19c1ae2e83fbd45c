"""Rules from examples: against RIPPER and a tree, the worth of asking questions, and growth with the rows."""

import csv
import gc
import itertools
import statistics
import sys
import time
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import wittgenstein
from sklearn import datasets
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

import learnkit as lk
from learnkit.estimators import RuleClassifier
from learnkit.spaces import Conjunctions
from tests.support import shared

TABLES = "mushroom tic-tac-toe kr-vs-kp house-votes-84 monks-1 monks-2 monks-3 car breast-cancer-wisconsin".split()  # noqa: SIM905


def read(name):
    with shared("data", "tables", f"{name}.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    frame = pd.DataFrame(rows, columns=header, dtype=object)
    return frame.drop(columns="class"), frame["class"].to_numpy(str)


def nine_tables():
    for name in TABLES:
        X, y = read(name)
        yield name, X, np.where(y == "unacc", y, "other") if name == "car" else y


def other_tables():
    for name in ("iris", "wine", "breast_cancer", "digits"):
        yield name, *getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    yield "car, four classes", *read("car")
    X, y = read("kr-vs-kp")
    yield "kr-vs-kp, 15% of labels flipped", X, (y == "won") ^ (np.random.default_rng(0).random(len(y)) < 0.15)


def ours(X, y, train, test):
    model, seconds = timed(RuleClassifier(confirm=0).fit, X.iloc[train], y[train])
    conditions = [condition for rule in model.rules_.rules for condition in rule.conditions]
    values = sum(len(c.values) if hasattr(c, "values") else np.isfinite([c.low, c.high]).sum() for c in conditions)
    return model.score(X.iloc[test], y[test]), model.n_conditions_, values, seconds


def ripper(X, y, train, test):
    """It takes two classes, and learns rules for the rarer."""
    if len(set(y)) > 2:
        return np.nan, np.nan, np.nan
    rare, model = y == pd.Series(y).value_counts().idxmin(), wittgenstein.RIPPER(random_state=0)
    _, seconds = timed(lambda: model.fit(X.iloc[train], rare[train], pos_class=True))
    return np.mean(np.array(model.predict(X.iloc[test])) == rare[test]), model.ruleset_.count_conds(), seconds


def tree(X, y, train, test):
    """As rules, a tree has a path for each leaf, but for those of the class that is dearest to spell out."""
    numbers = pd.get_dummies(X).to_numpy(float)
    model = DecisionTreeClassifier(random_state=0).fit(numbers[train], y[train])
    leaves = model.tree_.children_left < 0
    by_class = np.bincount(model.tree_.value[leaves, 0].argmax(1), model.tree_.compute_node_depths()[leaves] - 1)
    return model.score(numbers[test], y[test]), by_class.sum() - by_class.max()


def timed(function, *arguments):
    gc.collect()
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def accuracy(tables):
    print("| table | learnkit: accuracy, conditions (values), CPU s | RIPPER | tree |\n|---|---|---|---|")
    line = "| {} | {:.3f}, {:.0f} ({:.0f}), {:.2f} | {:.3f}, {:.0f}, {:.2f} | {:.3f}, {:.0f} |"
    rows = []
    for name, X, labels in tables:
        y = np.asarray(labels)
        folds = StratifiedKFold(5, shuffle=True, random_state=0).split(X, y)
        rows.append(np.mean([[*ours(X, y, *f), *ripper(X, y, *f), *tree(X, y, *f)] for f in folds], axis=0))
        print(line.format(name, *rows[-1]).replace("nan, nan, nan", "-"), flush=True)
    summary = np.sum(rows, axis=0)
    summary[[0, 4, 7]] /= len(rows)
    print(line.format("mean accuracy, sums", *summary).replace("nan, nan, nan", "-"), end="\n\n")


def questions(trials=20):
    names = [f"b{at}" for at in range(12)]
    pool = [dict(zip(names, bits, strict=True)) for bits in itertools.product((0, 1), repeat=12)]
    counts = {"most informative": [], "random order": []}
    for seed, (way, found) in itertools.product(range(trials), counts.items()):
        rng = np.random.default_rng(seed)
        concept = {names[at]: int(rng.integers(2)) for at in rng.choice(12, 4, replace=False)}
        shuffled = [pool[at] for at in rng.permutation(len(pool))]
        learner = lk.strategy("version-space", space=Conjunctions(dict.fromkeys(names, (0, 1))))
        learner.update(next(x for x in shuffled if concept.items() <= x.items()), True)
        stream, used = iter(pool[at] for at in rng.permutation(len(pool))), 1
        while learner.specific != learner.general:
            x = learner.most_informative(shuffled) if way == "most informative" else next(stream)
            learner.update(x, concept.items() <= x.items())
            used += 1
        found.append(used)
    print("| examples until one hypothesis remains | mean | median |\n|---|---|---|")
    for way, found in counts.items():
        print(f"| {way} | {statistics.mean(found):.1f} | {statistics.median(found):.0f} |")
    print()


def generated(rows, strategy):
    """Ten numeric and ten nominal columns. Production rules get three disjuncts and 5% of wrong labels."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({f"c{at}": rng.choice(list("abcd"), rows) for at in range(10)})
    y = (X.c0 == "a") & (X.c1 == "b")
    if strategy == "production-rules":
        X = X.assign(**{f"n{at}": rng.random(rows) for at in range(10)})
        y = (y | ((X.n0 > 0.7) & (X.c2 != "c")) | ((X.n1 < 0.2) & (X.n2 > 0.5))) ^ (rng.random(rows) < 0.05)
    return X, y


def growth():
    print("| strategy, confirm | CPU s at 10,000 and 100,000 rows | peak MB |\n|---|---|---|")
    for strategy, share in (("production-rules", 0), ("production-rules", 0.25), ("version-space", 0)):
        seconds, peaks = [], []
        for rows in (10_000, 100_000):
            X, y = generated(rows, strategy)
            seconds.append(timed(RuleClassifier(strategy, share).fit, X, y)[1])
            tracemalloc.start()
            RuleClassifier(strategy, share).fit(X, y)
            peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
            tracemalloc.stop()
        cells = (f"{small:.2f}, {large:.2f} (×{large / small:.1f})" for small, large in (seconds, peaks))
        print(f"| {strategy}, {share} | {' | '.join(cells)} |", flush=True)


def main():
    """Name parts on the command line to run only those."""
    warnings.simplefilter("ignore")
    RuleClassifier(confirm=0).fit([[0], [1]], [0, 1])  # imports are not timed
    parts = {
        "nine": lambda: accuracy(nine_tables()),
        "others": lambda: accuracy(other_tables()),
        "questions": questions,
        "growth": growth,
    }
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()

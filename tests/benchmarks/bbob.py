"""The default search beside pycma and Optuna on COCO's BBOB functions, by ../shared/arena/bbob.py.

The search's constants were chosen on the odd-numbered functions, at other instances. So the even ones are shown apart.
"""

import argparse
import functools
from pathlib import Path

import numpy as np

from learnkit.display import Chart, Series, as_svg
from tests.benchmarks.tuning import open_arena

FIGURE = Path(__file__).parents[2] / "docs" / "figures" / "bbob.svg"
# Optuna's own time grows with the square of its trials, which rules out the larger budgets.
BUDGETS = {"learnkit": (100, 300, 1000), "pycma": (100, 300, 1000), "Optuna": (100, 300)}


def by_optuna(function, seed):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    names = [f"x{axis}" for axis in range(function.row.size)]
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.enqueue_trial(dict.fromkeys(names, 0.0))

    def objective(trial):
        return function.measured([trial.suggest_float(name, -5, 5) for name in names], trial.number)

    study.optimize(objective, n_trials=function.row.budget)
    return [study.best_params[name] for name in names]


def print_table(bbob, rows, tuners):
    print("| row | tuner | all | odd functions | even functions |\n" + "|---" * 5 + "|")
    for name in rows:
        for tuner in tuners:
            gains = bbob.gains(bbob.ROWS[name], tuner)
            cells = " | ".join(f"{part.mean():.2f}" for part in (gains, gains[::2], gains[1::2]))
            print(f"| {name} | {tuner} | {cells} |", flush=True)


def draw_figure(bbob):
    series = []
    for tuner, budgets in BUDGETS.items():
        gains = [np.mean(bbob.gains(bbob.Row(10, budget, 0.2), tuner)) for budget in budgets]
        print(tuner, dict(zip(budgets, np.round(gains, 2).tolist(), strict=True)), flush=True)
        series.append(Series(tuner, list(zip(budgets, gains, strict=True))))
    title = "BBOB, 10 dimensions, 20% noise"
    chart = Chart(title=title, across="runs", up="mean of ln(incumbent's cost / cost)", series=series, log_x=True)
    FIGURE.write_text(as_svg(chart), encoding="utf-8")


def main():
    bbob = open_arena("bbob")
    bbob.TUNERS["Optuna"] = by_optuna
    bbob.gains = functools.cache(bbob.gains)  # The figure shares two budgets with the table.
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="*", choices=bbob.ROWS, default=list(bbob.ROWS))
    parser.add_argument("--tuners", nargs="+", choices=bbob.TUNERS, default=["learnkit", "pycma"])
    parser.add_argument("--no-figure", action="store_true")
    args = parser.parse_args()
    print_table(bbob, args.rows, args.tuners)
    if not args.no_figure:
        draw_figure(bbob)


if __name__ == "__main__":
    main()

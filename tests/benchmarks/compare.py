"""How long `learnkit compare` takes on a million rows, against reading them with `csv`."""

import csv
import os
import tempfile
from pathlib import Path

import numpy as np

from tests.support import run_cli

ROWS = 1_000_000


def wide(rng):
    yield "case", "subdomain", "old", "new"
    for number, (old, change) in enumerate(rng.lognormal(0, [1, 0.1], (ROWS, 2)).tolist()):
        yield f"case{number}", f"family{number % 8}", f"{old:.6g}", f"{old * change * 0.95:.6g}"


def long(rng, repetitions=1):
    yield "case", "subdomain", "hypothesis", "value"
    for row, value in enumerate(rng.lognormal(0, 0.1, ROWS).tolist()):
        number, is_new = row // (2 * repetitions), row % 2
        yield f"case{number}", f"family{number % 8}", "new" if is_new else "old", f"{value * (1 - 0.05 * is_new):.6g}"


def cpu_seconds(job, *arguments):
    start = sum(os.times()[:4])  # child processes' too
    job(*arguments)
    return sum(os.times()[:4]) - start


def skim(path):
    with path.open(newline="") as stream:
        for _ in csv.reader(stream):
            pass


def keep(path):
    with path.open(newline="") as stream:
        return list(csv.reader(stream))


def compare(path):
    assert run_cli("compare", path, "--baseline", "old").returncode == 0


def main():
    rng = np.random.default_rng(0)
    tables = {"wide": wide(rng), "long": long(rng), "long, 10 repetitions": long(rng, 10)}
    print("| a million rows | compare | `csv`, rows discarded | ratio | `csv`, rows kept | ratio |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "results.csv")
        for name, rows in tables.items():
            with path.open("w", newline="") as stream:
                csv.writer(stream).writerows(rows)
            times = [[cpu_seconds(job, path) for job in (compare, skim, keep)] for _ in range(3)]
            ours, skimmed, kept = np.median(times, axis=0)
            print(
                f"| {name} | {ours:.2f} s | {skimmed:.2f} s | {ours / skimmed:.1f} | {kept:.2f} s | {ours / kept:.1f} |"
            )


if __name__ == "__main__":
    main()

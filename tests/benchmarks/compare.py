"""How long `learnkit compare` takes on a million rows.

`python -m tests.benchmarks.compare [OTHER]` also times the `learnkit` program at the path OTHER, such as a release.
"""

import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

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


def compare(program, path):
    subprocess.run([*program, "compare", path, "--baseline", "old"], check=True, capture_output=True)


def speed(programs):
    rng = np.random.default_rng(0)
    print("| a million rows | `csv.reader` alone | compare | the other program |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "results.csv")
        for name, rows in {"wide": wide(rng), "long": long(rng), "long, 10 repetitions": long(rng, 10)}.items():
            with path.open("w", newline="") as stream:
                csv.writer(stream).writerows(rows)
            times = [
                [cpu_seconds(skim, path), *(cpu_seconds(compare, one, path) for one in programs)] for _ in range(3)
            ]
            print(f"| {name} |", *(f"{seconds:.2f} s |" for seconds in np.median(times, axis=0)))


def main(others=()):
    speed([[sys.executable, "-m", "learnkit"], *([other] for other in others)])


if __name__ == "__main__":
    main(sys.argv[1:])

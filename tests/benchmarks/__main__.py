"""Rerun every published figure: `python -m tests.benchmarks`, or only the topics named. All of it takes hours."""

import os
import subprocess
import sys
from pathlib import Path

TOPICS = sorted(path.stem for path in Path(__file__).parent.glob("[!_]*.py"))

if unknown := set(sys.argv[1:]) - set(TOPICS):
    sys.exit(f"No benchmark is called {', '.join(sorted(unknown))}. There are: {', '.join(TOPICS)}.")
incomplete = []
for topic in sys.argv[1:] or TOPICS:
    print(f"\n## {topic}\n", flush=True)
    environment = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    if subprocess.run([sys.executable, "-m", f"tests.benchmarks.{topic}"], env=environment, check=False).returncode:
        incomplete.append(topic)
sys.exit(f"\nThese did not finish: {', '.join(incomplete)}" if incomplete else 0)

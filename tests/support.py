"""Helpers for tests and benchmarks."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def shared(*parts):
    """A path in the folder of public data beside the checkout. Skips the test or benchmark where it is absent."""
    path = ROOT.parent.joinpath("shared", *parts)
    if not path.exists():
        pytest.skip(f"needs ../shared/{'/'.join(parts)}, which is not part of this repository")
    return path


def run_cli(*words, **options):
    """Run the `learnkit` command in a process of its own."""
    command = [sys.executable, "-m", "learnkit", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)

"""Which edits of a user's program change the fingerprint of its `evaluate`."""

import importlib
import sys

import pytest

from learnkit.engine.journal.fingerprint import fingerprint

PROGRAMS = {  # For each kind of edit: the program, and a helper module. `EDIT` is the place of the edit.
    "class constant": ("class A:\n  rate = EDIT\n  def __call__(self): return self.rate\nevaluate = A()", ""),
    "special method": ("class A:\n  def __lt__(self, b): return EDIT\ndef evaluate(): return A() < A()", ""),
    "global of a cached property": (
        "import functools\nrate = EDIT\nclass A:\n  @functools.cached_property\n  def x(self): return rate\n"
        "def evaluate(): return A().x",
        "",
    ),
    "enum": ("import enum\nclass A(enum.Enum):\n  fast = EDIT\ndef evaluate(a=A.fast): return a.value", ""),
    "mapping in a module": ("import helper\ndef evaluate(): return helper.table[0]", "table = {0: EDIT}"),
    "mapping behind a function": (
        "from helper import f\ndef evaluate(): return f()",
        "table = {0: EDIT}\ndef f(): return table[0]",
    ),
    "local import": ("def evaluate():\n  import helper\n  return helper.rate", "rate = EDIT"),
}


@pytest.fixture
def fingerprint_of(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def of(program, helper, edit):
        (tmp_path / "program.py").write_text(program.replace("EDIT", edit))
        (tmp_path / "helper.py").write_text(helper.replace("EDIT", edit))
        importlib.invalidate_caches()
        try:
            return fingerprint(importlib.import_module("program").evaluate, steady=True)
        finally:
            sys.modules.pop("program", None)
            sys.modules.pop("helper", None)

    return of


@pytest.mark.parametrize(("program", "helper"), PROGRAMS.values(), ids=PROGRAMS)
def test_an_edit_counts_and_a_comment_or_another_setting_of_the_script_does_not(fingerprint_of, program, helper):
    before = fingerprint_of(program, helper, "1")
    assert fingerprint_of(program, helper, "20") != before
    assert fingerprint_of(f"# A comment.\n{program}\nbudget = 5", f"# A comment.\n{helper}", "1") == before

"""MkDocs hooks. The site's first page is the README, the examples are pages, and the reference follows `__all__`."""

import importlib
import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parent.parent
PUBLIC = (
    "learnkit learnkit.events learnkit.spaces strategies learnkit.credit learnkit.credit.testbeds learnkit.comparison "
    "learnkit.evaluation.bounds learnkit.formats learnkit.report learnkit.display learnkit.estimators learnkit.checks "
    "learnkit.domains.jobshop learnkit.domains.binpacking learnkit.domains.programs learnkit.domains.proofs "
    "learnkit.domains.gym"
)


def on_files(files: Files, config: Any) -> Files:
    pages = {
        "index.md": (ROOT / "README.md").read_text(encoding="utf-8").replace("](docs/", "]("),
        "CHANGELOG.md": (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"),
        "reference.md": _reference(),
    }
    for path in sorted(ROOT.glob("examples/*.*")):
        source = path.read_text(encoding="utf-8")
        pages[f"examples/{path.name}.md"] = f"# {path.name}\n\n````{path.suffix[1:]}\n{source}````\n"
    listed = "".join(f"- [{name[9:-3]}]({name[9:]})\n" for name in pages if name.startswith("examples/"))
    pages["examples/index.md"] = f"# Examples\n\n{listed}"
    for name, text in pages.items():
        files.append(File.generated(config, name, content=text))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    """In the checkout, pages link to the examples' own files."""
    return re.sub(r"\]\((?:\.\./)?examples(/[\w.]+)?\)", lambda link: f"](examples{link[1] or '/index'}.md)", markdown)


def _reference() -> str:
    lines, seen = ["# Reference"], set()
    for name in PUBLIC.split():
        module = importlib.import_module(name)
        lines.append(f"## `{name}`")
        for exported in module.__all__:
            thing = getattr(module, exported)
            if id(thing) not in seen and callable(thing):
                seen.add(id(thing))
                lines.append(f"::: {thing.__module__}.{thing.__qualname__}")
    return "\n\n".join(lines)

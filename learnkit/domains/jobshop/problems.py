"""The learning problem: shop shapes as subdomains, and FDD/MWKR to beat."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from learnkit.checks import check_count
from learnkit.display import Section
from learnkit.domains.instances import subdomains_of
from learnkit.domains.jobshop import gantt
from learnkit.domains.jobshop.rules import NAMED, DispatchRules, Rule
from learnkit.domains.jobshop.schedules import Schedule, makespan, schedule
from learnkit.formats.jobshop import Shop, read_shops
from learnkit.problem import Problem
from learnkit.results.findings import Findings

_SHAPES = ((10, 10), (15, 15), (20, 20), (30, 10), (30, 20), (50, 15))
_TWO_STAGE_SHAPES = ((20, 10),)


def generate(jobs: int, machines: int, index: int, *, two_stage: bool = False) -> Shop:
    """Random shop number `index`: times are uniform on 1..99, and each job visits the machines in a random order.

    In a two-stage shop every job visits the first half of the machines before the second.
    """
    for name, value, least in (("jobs", jobs, 1), ("machines", machines, 1), ("index", index, 0)):
        check_count(name, value, least=least)
    rng = np.random.default_rng([jobs, machines, two_stage, index])
    order = rng.random((jobs, machines))
    order[:, machines // 2 :] += two_stage
    return Shop(f"{_name(jobs, machines, two_stage)} #{index}", order.argsort(), rng.integers(1, 100, order.shape))


def problem(instances: Any = None) -> Problem:
    """Learn a dispatching rule, on generated shops or on your own.

    `instances` is a folder, a list of files or shops, or a mapping from subdomain to either. A folder's subfolders are
    subdomains; otherwise shapes are, and a shape with under ten instances joins the next larger.
    """
    subdomains: dict[str, Any]
    if instances is None:
        kinds = [(*shape, False) for shape in _SHAPES] + [(*shape, True) for shape in _TWO_STAGE_SHAPES]
        subdomains = {_name(n, m, staged): partial(generate, n, m, two_stage=staged) for n, m, staged in kinds}
    else:
        subdomains = subdomains_of(instances, Shop, read_shops, lambda shop: shop.shape, "")
    incumbent = NAMED["fdd-mwkr"]
    makespan(incumbent, generate(2, 2, 0))  # Compile now: once for all workers, and before any clock starts.
    return Problem(DispatchRules(), incumbent, subdomains, makespan)


def before_and_after(problem: Problem, rule: Rule) -> tuple[Schedule, Schedule]:
    """The incumbent's schedule and the rule's, for a shop that is small enough to draw.

    Of up to nine shops in the first subdomain, it is the one with the median gain.
    """
    source = next(iter(problem.subdomains.values()))
    shops = map(source, range(9)) if callable(source) else source[:9]
    pairs = [(schedule(problem.incumbent, shop), schedule(rule, shop)) for shop in shops]
    return sorted(pairs, key=lambda pair: pair[1].makespan / (pair[0].makespan or 1))[len(pairs) // 2]


def _page_sections(result: Findings) -> Iterator[Section]:
    """For a run's page: a schedule before and after."""
    if result.problem and isinstance(result.verdict.hypothesis, Rule) and isinstance(result.problem.incumbent, Rule):
        before, after = before_and_after(result.problem, result.verdict.hypothesis)
        yield gantt.section(before, after, "Learned" if result.accepted else "Nearest miss")


makespan.page_sections = _page_sections  # type: ignore[attr-defined]


def _name(jobs: int, machines: int, two_stage: bool) -> str:
    return f"{jobs}x{machines} two-stage" if two_stage else f"{jobs}x{machines}"

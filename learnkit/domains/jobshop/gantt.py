"""A job shop's schedule before and after."""

from learnkit.display import Chart, Charts, Paragraph, Section, Series
from learnkit.domains.jobshop.schedules import Schedule

_MOST_OPERATIONS = 2_000
_MOST_MACHINES = 50
_TITLE = "A schedule before and after"


def section(before: Schedule, after: Schedule, name: str) -> Section:
    """Two Gantt charts on one scale; `name` is that of the second."""
    shop, (jobs, machines) = before.shop, before.shop.shape
    if shop.times.size > _MOST_OPERATIONS or machines > _MOST_MACHINES:
        why = f"With {jobs:,} jobs on {machines:,} machines, these shops are too large to draw."
        return Section(_TITLE, Paragraph(why))
    longest = max(before.makespan, after.makespan)
    lead = (
        f"Shop {shop.name}, which has the median gain among the first few of its subdomain. "
        "Each job keeps one colour. The dashed line is the longer makespan."
    )
    return Section(_TITLE, Charts([_chart("Incumbent", before, longest), _chart(name, after, longest)]), lead=lead)


def _chart(name: str, schedule: Schedule, longest: float) -> Chart:
    spans: dict[int, list[tuple[float, ...]]] = {}
    for one in schedule.bars():
        spans.setdefault(one.job, []).append((one.start, one.machine, one.start, one.end))
    series = [Series(f"job {job}", spans[job], "spans") for job in sorted(spans)]
    title = f"{name}: makespan {schedule.makespan:,.10g}"
    return Chart(title=title, across="time", up="machine", series=series, limit=longest)

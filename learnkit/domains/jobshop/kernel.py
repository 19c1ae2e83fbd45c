"""Running `dispatch` on one shop, at the speed of compiled code."""

import numpy as np

from learnkit.domains._compiled import as_rows, kernel, least, record_type, zeros
from learnkit.domains.jobshop import dispatch
from learnkit.domains.jobshop.dispatch import Features, Floor, Job, Machine, Operation, Totals, begin, offer, take
from learnkit.spaces.formula.program import Program

_OPERATION, _JOB, _MACHINE, _FEATURES, _TOTALS = map(record_type, (Operation, Job, Machine, Features, Totals))


@kernel(dispatch)
def start_times(machines: np.ndarray, times: np.ndarray, program: Program, delay: float) -> tuple[np.ndarray, float]:
    """Each operation's start, and the makespan."""
    jobs, steps = times.shape
    floor = Floor(
        operations=zeros(times.size, _OPERATION),
        jobs=zeros(jobs, _JOB),
        machines=zeros(machines.max() + 1, _MACHINE),
        rivals=zeros(jobs, np.int64),
        features=zeros(jobs, _FEATURES),
        totals=zeros(1, _TOTALS),
    )
    for job in range(jobs):
        floor.jobs[job].end = (job + 1) * steps
        for step in range(steps):
            floor.operations[job * steps + step].machine = machines[job, step]
            floor.operations[job * steps + step].time = times[job, step]

    rows = as_rows(floor.features)
    registers = zeros(len(rows[0]) + len(program.constants) + len(program.steps), float)
    begin(floor)
    for _ in range(times.size):
        count = offer(floor, delay)
        take(floor, least(program, rows, count, registers) if count > 1 else 0)
    starts = np.array([operation.start for operation in floor.operations])
    return starts.reshape(times.shape), floor.totals[0].makespan

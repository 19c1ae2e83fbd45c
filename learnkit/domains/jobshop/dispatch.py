"""Building a schedule in one pass: which jobs compete at each moment, and their features.

This file is portable: numba compiles it, a Python export carries its text, and a C export its translation.
`learnkit.spaces.formula.portable` says what it may hold.

Saved rules mention the features by name, so a feature's definition must never change: add a new one instead. The
numbers within the definitions were fitted on generated shops, and the manual gives each as a formula.
"""

import math
from typing import NamedTuple

_AHEAD = 6  # Some features look this many operations ahead.
_TIME_PER_OPERATION = 0.35  # The likely wait before each operation, in mean times.
_NONE = -1  # in place of the number of a job or of a machine


class Features:
    """The formula's arguments for one job. Times are in mean operation times."""

    time: float = 0.0
    idle: float = 0.0
    work_done: float = 0.0
    work_left: float = 0.0
    ops_left: float = 0.0
    next_time: float = 0.0
    next_queue: float = 0.0
    waited: float = 0.0
    urgency: float = 0.0
    lookahead: float = 0.0
    congestion: float = 0.0
    bottleneck_work: float = 0.0
    load: float = 0.0
    pressure: float = 0.0
    lost_time: float = 0.0
    strained_work: float = 0.0
    criticality: float = 0.0
    supply: float = 0.0
    handoff: float = 0.0
    next_wait: float = 0.0
    blocking: float = 0.0


class Operation:
    """One step of a job. The times of this and the following records are in the shop's own units."""

    machine: int = 0
    time: float = 0.0
    tail: float = 0.0  # the job's work after it
    start: float = 0.0


class Job:
    """Its operations are those of the floor from `next` up to `end`, where the following job's begin."""

    next: int = 0
    end: int = 0
    machine: int = 0  # the machine of its next operation
    behind: int = 0  # the next job in that machine's queue, which is in the order of the jobs' numbers
    ready: float = 0.0  # when its last scheduled operation ends
    done: float = 0.0  # its work that is scheduled
    left: float = 0.0  # its work that is not


class Machine:
    """The work that a machine has yet to do, and how it is rated at the present choice."""

    free: float = 0.0  # when its last scheduled operation ends
    front: int = 0  # the first job in its queue
    first_ready: float = 0.0  # when the first of the jobs in its queue is ready
    load: float = 0.0  # its work that is not scheduled
    queued: float = 0.0  # the part of that which is next for its jobs
    coming: float = 0.0  # the part which is next but one
    pending: int = 0  # the number of its operations that are not scheduled
    least_tail: float = 0.0  # the least of their tails
    total_tail: float = 0.0  # the sum of their tails
    backlog: float = 0.0  # mean times until its queue would be empty
    bottleneck: float = 0.0  # 1 for the busiest machine, and less for the others
    need: float = 0.0  # mean times for its work, corrected by the tails that must follow
    strain: float = 0.0  # 1 for the machine with the greatest need, and less for the others
    hunger: float = 0.0  # 1 if no work is queued or coming, and less the more there is


class Totals:
    """What holds for the whole shop."""

    unit: float = 0.0  # the factor that turns a time into mean times
    now: float = 0.0  # the earliest time at which an operation can start
    makespan: float = 0.0
    busiest: float = 0.0  # the busiest machine's remaining work, in mean times
    horizon: float = 0.0  # the greater of that and the longest job's remaining work
    span: float = 0.0  # a generous measure of the time that the shop still needs


class Floor(NamedTuple):
    """The state of the shop floor. `rivals` and `features` have room for every job, and `totals` holds one record."""

    operations: list[Operation]
    jobs: list[Job]
    machines: list[Machine]
    rivals: list[int]
    features: list[Features]
    totals: list[Totals]


def begin(floor: Floor) -> None:
    """Put every job in its first queue. Each operation must have its machine and time, and each job its end."""
    for machine in floor.machines:
        machine.least_tail = machine.first_ready = math.inf
        machine.front = _NONE
    first = 0
    work = 0.0
    for number in range(len(floor.jobs)):
        job = floor.jobs[number]
        job.next = first
        first = job.end
        for step in range(job.next, job.end):
            job.left += floor.operations[step].time
            floor.machines[floor.operations[step].machine].load += floor.operations[step].time
        work += job.left
        tail = 0.0
        for back in range(job.end - job.next):
            operation = floor.operations[job.end - 1 - back]
            operation.tail = tail
            machine = floor.machines[operation.machine]
            machine.pending += 1
            machine.total_tail += tail
            machine.least_tail = min(machine.least_tail, tail)
            tail += operation.time
        _join_queue(floor, number)
    floor.totals[0].unit = len(floor.operations) / work if work > 1e-100 else 1.0


def offer(floor: Floor, delay: float) -> int:
    """List the jobs that compete next, and return their number. If there are several, fill in their features."""
    now = math.inf
    first = _NONE
    for number in range(len(floor.machines)):
        start = max(floor.machines[number].free, floor.machines[number].first_ready)
        if start < now:
            now = start
            first = number
    floor.totals[0].now = now
    count = _jobs_in_reach(floor, floor.machines[first], now, delay) if delay > 0 else _startable_jobs(floor, now)
    if count > 1:
        _describe_rivals(floor, count)
    return count


def take(floor: Floor, rival: int) -> None:
    """Schedule the next operation of one of the jobs that were offered, and move the job on."""
    totals = floor.totals[0]
    job = floor.jobs[floor.rivals[rival]]
    operation = floor.operations[job.next]
    operation.start = max(totals.now, job.ready)
    job.ready = operation.start + operation.time
    job.done += operation.time
    job.left = max(job.left - operation.time, 0.0)
    job.next += 1
    totals.makespan = max(totals.makespan, job.ready)

    machine = floor.machines[operation.machine]
    machine.free = job.ready
    machine.load -= operation.time
    machine.queued -= operation.time
    machine.pending -= 1
    machine.total_tail -= operation.tail
    if operation.tail <= machine.least_tail:
        machine.least_tail = _least_tail(floor, operation.machine)
    if job.next < job.end:
        floor.machines[floor.operations[job.next].machine].coming -= floor.operations[job.next].time
    _leave_queue(floor, machine, floor.rivals[rival])
    _join_queue(floor, floor.rivals[rival])


def _join_queue(floor: Floor, number: int) -> None:
    """Queue a job for its next operation, if it has one."""
    job = floor.jobs[number]
    if job.next + 1 < job.end:
        floor.machines[floor.operations[job.next + 1].machine].coming += floor.operations[job.next + 1].time
    job.machine = floor.operations[job.next].machine if job.next < job.end else _NONE
    if job.machine != _NONE:
        machine = floor.machines[job.machine]
        machine.queued += floor.operations[job.next].time
        machine.first_ready = min(machine.first_ready, job.ready)
        if machine.front == _NONE or machine.front > number:
            job.behind = machine.front
            machine.front = number
        else:
            ahead = floor.jobs[machine.front]
            while ahead.behind != _NONE and ahead.behind < number:
                ahead = floor.jobs[ahead.behind]
            job.behind = ahead.behind
            ahead.behind = number


def _leave_queue(floor: Floor, machine: Machine, number: int) -> None:
    if machine.front == number:
        machine.front = floor.jobs[number].behind
    machine.first_ready = math.inf
    other = machine.front
    while other != _NONE:
        job = floor.jobs[other]
        if job.behind == number:
            job.behind = floor.jobs[number].behind
        machine.first_ready = min(machine.first_ready, job.ready)
        other = job.behind


def _least_tail(floor: Floor, machine: int) -> float:
    found = math.inf
    for job in floor.jobs:
        for step in range(job.next, job.end):
            if floor.operations[step].machine == machine:
                found = min(found, floor.operations[step].tail)
    return found


def _startable_jobs(floor: Floor, now: float) -> int:
    """The non-delay choice: every job that can start now, on whichever machine."""
    count = 0
    for number in range(len(floor.jobs)):
        job = floor.jobs[number]
        if job.machine != _NONE and job.ready <= now and floor.machines[job.machine].free <= now:
            floor.rivals[count] = number
            count += 1
    return count


def _jobs_in_reach(floor: Floor, machine: Machine, now: float, delay: float) -> int:
    """The machine's jobs that can start now, or within `delay` of the way to the earliest completion among them."""
    completion = math.inf
    queued = 0
    number = machine.front
    while number != _NONE:
        job = floor.jobs[number]
        completion = min(completion, max(now, job.ready) + floor.operations[job.next].time)
        floor.rivals[queued] = number
        queued += 1
        number = job.behind
    count = 0
    for place in range(queued):
        ready = floor.jobs[floor.rivals[place]].ready
        if ready <= now or ready - now < delay * (completion - now):
            floor.rivals[count] = floor.rivals[place]
            count += 1
    return count


def _describe_rivals(floor: Floor, count: int) -> None:
    totals = floor.totals[0]
    _rate_machines(floor, totals)
    most_left = 0.0
    for rival in range(count):
        most_left = max(most_left, floor.jobs[floor.rivals[rival]].left * totals.unit)
    for rival in range(count):
        _describe(floor, totals, floor.jobs[floor.rivals[rival]], floor.features[rival])
        floor.features[rival].pressure = _square(_square(most_left / totals.horizon))
    for rival in range(count):
        floor.features[rival].blocking = _blocking(floor, rival, count)


def _rate_machines(floor: Floor, totals: Totals) -> None:
    """Work out what the features of all rivals share."""
    now = totals.now
    unit = totals.unit
    busiest = 1e-9
    greatest_need = 1e-9
    for machine in floor.machines:
        running = max(machine.free - now, 0.0)
        machine.backlog = (running + machine.queued) * unit
        machine.need = 0.0
        if machine.pending:
            tails = machine.least_tail - 0.75 * machine.total_tail / machine.pending
            machine.need = (running + machine.load + tails) * unit
        busiest = max(busiest, (running + machine.load) * unit)
        greatest_need = max(greatest_need, machine.need)
    work_scale = busiest / 4 + 2
    need_scale = 0.65 * greatest_need + 6.5
    for machine in floor.machines:
        slack = busiest - (max(machine.free - now, 0.0) + machine.load) * unit
        machine.bottleneck = _square(work_scale / (work_scale + slack))
        machine.strain = _square(need_scale / (need_scale + greatest_need - machine.need))
        machine.hunger = _square(3.5 / (3.5 + machine.backlog + 0.4 * machine.coming * unit))
    horizon = busiest
    span = 1.85 * greatest_need
    for job in floor.jobs:
        remaining = (max(job.ready - now, 0.0) + job.left) * unit
        horizon = max(horizon, remaining)
        span = max(span, remaining + _TIME_PER_OPERATION * (job.end - job.next))
    totals.busiest = busiest
    totals.horizon = horizon
    totals.span = span


def _describe(floor: Floor, totals: Totals, job: Job, features: Features) -> None:
    """Fill in the features that do not depend on the other rivals."""
    unit = totals.unit
    time = floor.operations[job.next].time
    machine = floor.machines[job.machine]
    features.time = time * unit
    features.idle = max(job.ready - totals.now, 0.0) * unit
    features.waited = max(totals.now - job.ready, 0.0) * unit
    features.work_done = (job.done + time) * unit
    features.work_left = job.left * unit
    features.ops_left = float(job.end - job.next)
    features.urgency = _square(features.work_left / totals.horizon)
    features.load = machine.bottleneck * totals.busiest / totals.horizon
    features.lost_time = features.idle * (features.load + 0.2 * machine.strain)
    features.next_time = 0.0
    features.next_queue = 0.0
    if job.next + 1 < job.end:
        following = floor.operations[job.next + 1]
        features.next_time = following.time * unit
        features.next_queue = floor.machines[following.machine].backlog
    features.next_wait = min(max(features.next_queue - features.idle - features.time, 0.0), 2.0)
    _describe_route(floor, totals, job, features)


def _describe_route(floor: Floor, totals: Totals, job: Job, features: Features) -> None:
    """Fill in the features that are sums over the job's later operations."""
    bottleneck_work = strained_work = supply = lookahead = congestion = handoff = 0.0
    arrival = features.idle + features.time  # when the job would reach each machine, if it went first
    discount = 1.0
    for step in range(job.next + 1, job.end):
        machine = floor.machines[floor.operations[step].machine]
        time = floor.operations[step].time * totals.unit
        bottleneck_work += machine.bottleneck * time
        strained_work += machine.strain * time
        supply += _square(_square(machine.strain)) * machine.hunger * (time + 0.65) / _square(1 + arrival / 12)
        if step <= job.next + _AHEAD:
            wait = max(machine.backlog - arrival, 0.0)
            lookahead += machine.bottleneck * (1 + time) / (_cube(1 + arrival / 2.5) * _square(1 + wait / 3))
            handoff += machine.strain * machine.hunger * (time + 0.3) / _cube(1 + arrival / 3.5)
            congestion += discount * machine.backlog / (machine.backlog + 3)
            discount *= 0.75
        arrival += time
    features.bottleneck_work = bottleneck_work / totals.horizon
    features.strained_work = strained_work / totals.horizon
    features.supply = supply
    features.lookahead = lookahead
    features.congestion = congestion
    features.handoff = handoff
    remaining = features.work_left + _TIME_PER_OPERATION * features.ops_left + 0.65 * strained_work
    features.criticality = _cube(remaining / totals.span)


def _blocking(floor: Floor, rival: int, count: int) -> float:
    """The delays that this rival would cause the others, each by its weight: their sum, and the greatest again."""
    end = floor.features[rival].idle + floor.features[rival].time
    total = most = 0.0
    for place in range(count):
        if place != rival:
            other = floor.features[place]
            weight = other.criticality + 0.13 * other.supply + 0.7 * other.handoff - 0.35
            harm = weight * max(end - other.idle, 0.0)
            total += harm
            most = max(most, harm)
    return total / math.sqrt(count) + most


def _square(x: float) -> float:
    """Products are rounded alike in every language, and powers are not."""
    return x * x


def _cube(x: float) -> float:
    return x * (x * x)

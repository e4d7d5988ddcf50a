"""One job at a time goes to the vehicle that scores best, even a busy one."""

from collections import Counter
from collections.abc import Sequence

from dispatch.policies.base import Job
from dispatch.rules.fleet import DeviceState
from wes_site.warehouse.layout import Layout

PER_METRE = -0.5
PER_TASK = -10
URGENT = 900
URGENT_IN_OWN_ZONE = 50


def score(vehicle: DeviceState, job: Job, tasks: int) -> float:
    metres = abs(vehicle.x - job.start.x) + abs(vehicle.y - job.start.y)
    at_home = job.priority >= URGENT and job.end.zone != "" and vehicle.zone == job.end.zone
    return PER_METRE * metres + PER_TASK * tasks + URGENT_IN_OWN_ZONE * at_home


def weighted(jobs: Sequence[Job], floor: Layout) -> list[DeviceState]:
    given: Counter[str] = Counter()
    chosen = []
    for job in jobs:
        vehicle = job.queued_on
        if not vehicle:
            scores = [score(one, job, one.tasks + given.get(one.code, 0)) for one in job.candidates]
            vehicle = job.candidates[scores.index(max(scores))]
            given[vehicle.code] += 1
        chosen.append(vehicle)
    return chosen

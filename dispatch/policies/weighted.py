"""One job at a time goes to the vehicle that scores best, even a busy one."""

from collections.abc import Sequence
from typing import Any

from dispatch.fleet.rules.devices import DeviceState
from dispatch.policies.base import Job
from dispatch.policies.candidates import Candidates
from warehouse.layout import Layout

PER_METRE = -0.5
PER_TASK = -10
URGENT_IN_OWN_ZONE = 50


def score(vehicle: DeviceState | Candidates, job: Job, tasks: Any) -> Any:
    """Of one vehicle, or of each of the candidates."""
    across: tuple[Any, Any] = vehicle.x - job.start.x, vehicle.y - job.start.y
    metres = abs(across[0]) + abs(across[1])
    at_home = vehicle.zone == job.preferred_zone if job.preferred_zone else False
    return PER_METRE * metres + PER_TASK * tasks + URGENT_IN_OWN_ZONE * at_home


def weighted(jobs: Sequence[Job], floor: Layout, more_wait: bool = False) -> list[DeviceState]:
    candidates = Candidates([job for job in jobs if not job.queued_on])
    tasks, chosen = candidates.column("tasks"), []
    for job in jobs:
        vehicle = job.queued_on
        if not vehicle:
            rows = candidates.rows_for(job)
            best = rows[score(candidates, job, tasks)[rows].argmax()]
            tasks[best] += 1
            vehicle = candidates.devices[best]
        chosen.append(vehicle)
    return chosen

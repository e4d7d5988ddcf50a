"""The waiting jobs are matched to the fleet all at once, those with the strongest claim first."""

from collections import Counter
from collections.abc import Iterator, Sequence

from dispatch.fleet.rules.devices import AGV, CONVEYOR, DeviceState
from dispatch.policies.base import URGENT, Job
from dispatch.policies.pairing import Pairing
from warehouse.layout import Layout

# A job never goes before one of the same priority that is older by more than this.
OVERTAKING_S = 300


def matching(jobs: Sequence[Job], floor: Layout, more_wait: bool = False) -> list[DeviceState | None]:
    drives = [n for n, job in enumerate(jobs) if job.candidates[0].type == AGV]
    chosen = dict(_on_tracks(jobs))
    pairing = Pairing([jobs[n] for n in drives], floor)
    for tier in _tiers(jobs, drives):
        if not pairing.idle.any():
            break
        # Were it to wait for a better vehicle, work with a weaker claim would start before it.
        is_followed = more_wait or tier[-1] != drives[-1]
        is_pressed = is_followed or jobs[tier[0]].is_overdue or jobs[tier[0]].priority >= URGENT
        chosen.update((tier[column], vehicle) for column, vehicle in pairing.match([jobs[n] for n in tier], is_pressed))
    return [chosen.get(n) for n in range(len(jobs))]


def _on_tracks(jobs: Sequence[Job]) -> Iterator[tuple[int, DeviceState]]:
    """Lifts and conveyors serve in turn: of those with room, the one with the least to do."""
    given: Counter[str] = Counter()

    def load(device: DeviceState) -> tuple[bool, bool, int]:
        commands = device.commands + given[device.code]
        return commands >= (device.capacity if device.type == CONVEYOR else 1), device.free_in_s < 0, commands

    for n, job in enumerate(jobs):
        if job.candidates[0].type != AGV:
            device = min(job.candidates, key=load)
            given[device.code] += 1
            yield n, device


def _tiers(jobs: Sequence[Job], among: Sequence[int]) -> Iterator[list[int]]:
    """The runs of jobs that may start in any order."""
    tier: list[int] = []
    for n in among:
        if tier and not _may_overtake(jobs[n], jobs[tier[0]]):
            yield tier
            tier = []
        tier.append(n)
    if tier:
        yield tier


def _may_overtake(job: Job, first: Job) -> bool:
    return not first.is_overdue and job.priority == first.priority and first.age_s - job.age_s <= OVERTAKING_S

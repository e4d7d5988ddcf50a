"""Pairing jobs of equal claim with vehicles, for the least empty driving.

A job is served by an idle vehicle, by one that is about to be free, or by whichever brings another job to its end.
Only the first kind starts now. The rest is a forecast, made afresh in every round, that steers the idle vehicles.
Each table has a column for each job and a row for each vehicle, and infinity where the two cannot be paired.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from dispatch.fleet.rules.devices import DeviceState
from dispatch.policies.base import Job
from dispatch.policies.candidates import Candidates
from warehouse.layout import Array, Layout

# A busy vehicle counts when it is expected to be free within SOON_S, or within FORESEEN_S once work has backed up.
SOON_S, FORESEEN_S = 40, 90
BACKED_UP_S = 120
# A backlog is ending when no more than this many jobs are left for each vehicle.
LAST_JOBS_EACH = 2

# Costs are in seconds of empty driving.
# From one share of busy vehicles to the other. A slack fleet saves its batteries, and a full one the tasks' time.
BUSY_SHARES, PER_SECOND_WAITED = (0.7, 0.8), (0.2, 0.8)
PER_SECOND_OF_AGE, PER_PLACE_IN_LINE = -0.1, 0.001
IN_OWN_ZONE = -100
DEAD_END = 10
FORECAST_WEIGHT, LATE_FINISH_WEIGHT = 0.8, 0.7
RANK = 1e9  # Outweighs any cost, and so sets an order of preference.


class Pairing:
    """It remembers the vehicles that it has given away."""

    def __init__(self, jobs: Sequence[Job], floor: Layout) -> None:
        self.floor, self.candidates = floor, Candidates(jobs)
        self.idle = self.candidates.column("commands") == 0

    def match(self, jobs: Sequence[Job], is_pressed: bool) -> Iterator[tuple[int, DeviceState]]:
        """The jobs that start now or wait for a certain vehicle. In a hurry, none waits while a vehicle is idle."""
        is_backed_up = jobs[0].age_s > BACKED_UP_S
        rows, driving_s = self._approaches(jobs, FORESEEN_S if is_backed_up else SOON_S)
        if not (idle := self.idle[rows]).any():
            return
        wait_s = np.zeros(len(rows))
        wait_s[~idle] = [self.candidates.devices[row].free_in_s for row in rows[~idle].tolist()]
        per_second = np.interp(1 - self.idle.mean(), BUSY_SHARES, PER_SECOND_WAITED)
        costs = driving_s + np.where(idle, 0, per_second * wait_s + is_pressed * RANK)[:, None]
        costs += self._preferences(jobs, rows)
        is_short = len(jobs) > len(rows)
        is_ending = is_backed_up and not is_pressed and len(rows) > 1 and len(jobs) <= LAST_JOBS_EACH * len(rows)
        if is_short or is_ending:
            ends, speed = [(job.leg_end or job.end).code for job in jobs], self.candidates.column("speed")[rows].mean()
            onward_s = self.floor.distances(ends, [job.start for job in jobs]) / speed
            costs = _looking_ahead(costs, wait_s[:, None] + driving_s, onward_s, is_ending)
        for row, column in _cheapest_pairs(costs):
            if row < len(rows) and (idle[row] or not (is_pressed or is_short)):
                self.idle[rows[row]] = False
                yield column, self.candidates.devices[rows[row]]

    def _approaches(self, jobs: Sequence[Job], horizon_s: float) -> tuple[Array, Array]:
        """The vehicles that can serve any of these jobs, and the seconds that each would drive to each."""
        candidates, idle, floor = self.candidates, self.idle, self.floor
        starts = [job.start for job in jobs]
        metres = np.full((len(candidates.devices), len(jobs)), np.inf)
        now = [candidates.devices[row].location for row in np.flatnonzero(idle).tolist()]
        metres[idle] = floor.distances(now, starts, (candidates.x[idle], candidates.y[idle]))
        if soon := [
            row for row in np.flatnonzero(~idle).tolist() if _is_free_within(candidates.devices[row], horizon_s)
        ]:
            metres[soon] = floor.distances([candidates.devices[row].heading_to for row in soon], starts)
        is_candidate = np.zeros(metres.shape, bool)
        for column, job in enumerate(jobs):
            is_candidate[candidates.rows_for(job), column] = True
        seconds = np.where(is_candidate, metres / candidates.column("speed")[:, None], np.inf)
        rows = np.flatnonzero(np.isfinite(seconds).any(axis=1))
        return rows, seconds[rows]

    def _preferences(self, jobs: Sequence[Job], rows: Array) -> Array:
        """Older jobs start sooner, and urgent ones go to the vehicles of their zone."""
        ages = np.array([job.age_s - jobs[0].age_s for job in jobs])
        costs = np.outer(self.idle[rows], PER_SECOND_OF_AGE * ages + PER_PLACE_IN_LINE * np.arange(len(jobs)))
        for column, job in enumerate(jobs):
            if job.preferred_zone:
                costs[self.candidates.zone[rows] == job.preferred_zone, column] += IN_OWN_ZONE
        return costs


def _is_free_within(vehicle: DeviceState, seconds: float) -> bool:
    """One that is late may have stalled, so nothing waits for it."""
    return vehicle.busy and bool(vehicle.heading_to) and 0 <= vehicle.free_in_s <= seconds


def _looking_ahead(costs: Array, arrival_s: Array, onward_s: Array, is_ending: bool) -> Array:
    """`onward_s` runs from the end of each job to the start of each. It adds a row for each job, if vehicles lack."""
    vehicles, jobs = costs.shape
    loaded_s = np.nan_to_num(onward_s.diagonal(), posinf=0)
    typical_s = max(1, np.nan_to_num(arrival_s.min(axis=0) + loaded_s, posinf=0).mean())
    if jobs > vehicles:
        np.fill_diagonal(onward_s, np.inf)
        costs = np.vstack([costs, FORECAST_WEIGHT * onward_s + 2 * RANK])
        arrival_s = np.vstack([arrival_s, typical_s + onward_s])
    if is_ending:
        # A late finish costs ever more, so long jobs go early and the vehicles finish together.
        lateness = np.minimum((arrival_s + loaded_s) / typical_s, 10)
        costs = costs + LATE_FINISH_WEIGHT * typical_s * lateness**3
    if jobs > vehicles:
        # A job after which the forecast finds no use for its vehicle is best left for last.
        leads_on = [row - vehicles for row, _column in _cheapest_pairs(costs) if row >= vehicles]
        costs[:vehicles] += DEAD_END * np.isin(np.arange(jobs), leads_on, invert=True)
    return costs


def _cheapest_pairs(costs: Array) -> list[tuple[int, int]]:
    """As many pairs of a row and a column as there can be, at the least cost."""
    if 1 in costs.shape:
        return [divmod(int(costs.argmin()), costs.shape[1])]
    # It takes half a second to import, and only the engine needs it.
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(np.minimum(costs, 3 * RANK))
    return [pair for pair in zip(rows.tolist(), columns.tolist(), strict=True) if costs[pair] < np.inf]

"""The candidates of some jobs as arrays, with a row for each device."""

from collections.abc import Sequence
from functools import cached_property
from operator import attrgetter

import numpy as np

from dispatch.policies.base import Job
from warehouse.layout import Array


class Candidates:
    def __init__(self, jobs: Sequence[Job]) -> None:
        lists = {id(job.candidates): job.candidates for job in jobs}
        if len(lists) == 1:  # The usual case. Merging takes 0.1 ms for 500 vehicles.
            self.devices = list(jobs[0].candidates)
            self._rows = dict.fromkeys(lists, np.arange(len(self.devices)))
            return
        by_code = {device.code: device for devices in lists.values() for device in devices}
        self.devices = list(by_code.values())
        row_of = {code: row for row, code in enumerate(by_code)}
        self._rows = {key: np.array([row_of[device.code] for device in devices]) for key, devices in lists.items()}

    def rows_for(self, job: Job) -> Array:
        return self._rows[id(job.candidates)]

    def column(self, name: str) -> Array:
        return np.fromiter(map(attrgetter(name), self.devices), float, len(self.devices))

    @cached_property
    def x(self) -> Array:
        return self.column("x")

    @cached_property
    def y(self) -> Array:
        return self.column("y")

    @cached_property
    def zone(self) -> Array:
        return np.array([device.zone for device in self.devices])

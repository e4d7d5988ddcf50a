from collections.abc import Callable, Sequence
from typing import NamedTuple

from dispatch.rules.fleet import DeviceState
from wes_site.warehouse.layout import Layout, Place


class Job(NamedTuple):
    """A carry that has a route and room at its end."""

    priority: int
    start: Place
    end: Place
    candidates: Sequence[DeviceState]  # Never empty. All are fit and can reach the start, and some may be busy.
    queued_on: DeviceState | None = None


# Jobs come by priority, then age. The answer has each job's vehicle, or None to leave it in the pool.
Policy = Callable[[Sequence[Job], Layout], Sequence[DeviceState | None]]

"""One forecast, from the loaded snapshot to its result."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from dispatch.adapters.protocols import Adapters
from dispatch.alarms import AlarmKind
from dispatch.fleet import services as fleet
from outbound.orders.models import Order
from wes_core import clock
from wes_core.errors import Refusal
from wes_core.events.models import Alarm
from wes_site.engine.passes import Engine
from wes_site.engine.phases import phases
from wes_site.simulator.arrivals import TimedRequest
from wes_site.simulator.forecast.assumptions import BREAK, Assumptions
from wes_site.simulator.forecast.outlook import Outlook
from wes_site.simulator.forecast.resuming import floor_from_records, resume_commands, times_used
from wes_site.simulator.network import Wire
from wes_site.simulator.people import Supervisor
from wes_site.simulator.run import RunPass, Simulation

RELEASED_WITHIN = timedelta(seconds=1)  # How often the engine looks.
HORIZON = timedelta(days=31)


class OutOfTime(Exception):
    pass


class Timetable:
    """No new work arrives. But breaks end, and orders are released."""

    are_visits = True

    def __init__(self, breaks: dict[str, datetime]) -> None:
        now = clock.now()
        releases = Order.objects.filter(finished_at=None, release_at__gt=now).values_list("release_at", flat=True)
        moments = [
            *((at, {"device": code}) for code, at in breaks.items()),
            *((at + RELEASED_WITHIN, {}) for at in set(releases) if at),
        ]
        timed = (TimedRequest((at - now).total_seconds(), body) for at, body in moments)
        self.to_come = deque(sorted(timed, key=lambda one: one.at))

    def submit_due(self, now: float) -> None:
        while self.to_come and self.to_come[0].at <= now:
            if code := self.to_come.popleft().body.get("device"):
                fleet.release_device(code, BREAK)

    def has_due(self) -> bool:
        return False


class RetryingSupervisor(Supervisor):
    """The records are all that a forecast knows, so it cannot find a load whose place they do not have."""

    GO_AND_LOOK = (AlarmKind.CONVEYOR_STOPPED,)

    def _answer(self, alarm: Alarm, task_id: int) -> None:
        with suppress(Refusal):
            super()._answer(alarm, task_id)


def _engine_until(deadline: float) -> Callable[[Adapters], RunPass]:
    def start(adapters: Adapters) -> RunPass:
        engine = Engine(phases(adapters))  # Not strict: a row that the site has set aside costs its own work here too.

        def run_pass() -> bool:
            if time.monotonic() > deadline:
                raise OutOfTime
            return engine.run_pass()

        return run_pass

    return start


def play(header: dict[str, Any], deadline: float) -> dict[str, Any]:
    with clock.virtual(datetime.fromisoformat(header["taken_at"])) as virtual:
        outlook, assumed = Outlook(), Assumptions(header)
        assumed.apply()
        floor = floor_from_records(assumed)
        simulation = Simulation(Wire(floor), Timetable(assumed.breaks), _engine_until(deadline))
        simulation.supervisor = RetryingSupervisor(floor)
        resume_commands(floor, assumed.down)
        used = {"times": times_used(floor, assumed), "out_of_service": assumed.out_of_service}
        is_whole = False
        with suppress(OutOfTime):
            simulation.run(virtual, limit_s=HORIZON.total_seconds())
            is_whole = True
        return outlook.result(is_whole) | used

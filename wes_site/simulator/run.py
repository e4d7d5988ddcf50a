"""The real engine against the simulated floor, in virtual time."""

import math
from collections.abc import Callable
from datetime import timedelta
from random import Random

from dispatch.models import Command, Controller, Device
from dispatch.rules.fleet import Heartbeat
from dispatch.services import fleet, reports
from wes_site.core import clock, limits
from wes_site.core.services import current_site
from wes_site.engine.passes import Engine
from wes_site.engine.phases import phases
from wes_site.simulator.arrivals import OrderArrivals, TaskArrivals
from wes_site.simulator.floor import Message
from wes_site.simulator.network import FaultyWire, Wire
from wes_site.simulator.people import ExitCrew, Supervisor
from wes_site.simulator.staging import floor_as_recorded

TICK_S = 5  # The longest that the engine goes without a pass while there is work.
QUIET_S = 30  # With nothing happening for this long, whatever is unfinished will stay so.


class Simulation:
    def __init__(self, arrivals: OrderArrivals | TaskArrivals, faults: Random | None = None) -> None:
        controller = Controller.objects.get_or_create(code="simulator", defaults={"url": "http://simulator"})[0]
        Device.objects.update(controller=controller)
        self.arrivals, self.floor = arrivals, floor_as_recorded()
        self.wire = FaultyWire(self.floor, faults) if faults else Wire(self.floor)
        self.engine = Engine(phases(self.wire), strict=True)
        self.crew, self.supervisor = ExitCrew(self.floor, current_site().watermark), Supervisor()
        self.began = clock.now()
        self._active_at = 0.0

    def run(self, time: clock.VirtualClock, on_progress: Callable[[], None] = lambda: None) -> None:
        now = looked_at = 0.0
        is_awaited = False
        while now < math.inf:
            time.time = self.began + timedelta(seconds=now)
            if now - looked_at >= QUIET_S:
                looked_at, is_awaited = now, self.supervisor.look() or Command.objects.open().exists()
                self._active_at = now if is_awaited else self._active_at
                on_progress()
            self._settle(now)
            arrival = self.arrivals.to_come[0].at if self.arrivals.to_come else math.inf
            tick = now + TICK_S if now - self._active_at <= 2 * QUIET_S else math.inf
            now = min(arrival, tick, self.floor.next_event_at, self.wire.next_event_at)

    def _settle(self, now: float) -> None:
        """Does all that happens at this instant."""
        has_worked = True
        while has_worked or self.floor.outbox or self.floor.next_event_at <= now:
            self.floor.advance(now)
            self.crew.clear_exits()
            self.arrivals.submit_due(now)
            self._report(self.wire.arrived_reports())
            has_worked = self.engine.run_pass()
            self._active_at = now if has_worked else self._active_at

    def _report(self, messages: list[Message]) -> None:
        for start in range(0, len(messages), limits.BATCH):
            for rejection in reports.receive(messages[start : start + limits.BATCH]):
                self.floor.violations.append(f"a report was rejected: {rejection['detail']}")
        # Without a position, a vehicle counts as being where it last loaded or set down.
        at, machines = clock.now().timestamp(), self.floor.machines.values()
        fleet.record_heartbeats({one.code: Heartbeat(at, one.holding, one.working_on) for one in machines})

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
from wes_site.simulator.floor import Message, SimulatedFloor
from wes_site.simulator.network import FaultyWire, Wire
from wes_site.simulator.people import ExitCrew, Supervisor

TICK_S = 5  # The longest that the engine goes without a pass while there is work.
QUIET_S = 30  # With nothing happening for this long, whatever is unfinished will stay so.


class Simulation:
    def __init__(
        self, floor: SimulatedFloor, arrivals: OrderArrivals | TaskArrivals, faults: Random | None = None
    ) -> None:
        controller = Controller.objects.get_or_create(code="simulator", defaults={"url": "http://simulator"})[0]
        Device.objects.update(controller=controller)
        self.arrivals, self.floor = arrivals, floor
        self.wire = FaultyWire(self.floor, faults) if faults else Wire(self.floor)
        self.engine = Engine(phases(self.wire), strict=True)
        self.crew, self.supervisor = ExitCrew(self.floor, current_site().watermark), Supervisor()
        self.began = clock.now()

    def run(self, time: clock.VirtualClock, on_progress: Callable[[], None] = lambda: None) -> None:
        now = looked_at = active_at = 0.0
        while now < math.inf:
            time.time = self.began + timedelta(seconds=now)
            if now - looked_at >= QUIET_S:
                looked_at = now
                active_at = now if self.supervisor.look() or Command.objects.open().exists() else active_at
                on_progress()
            self._settle(now)
            arrival = self.arrivals.to_come[0].at if self.arrivals.to_come else math.inf
            event = min(arrival, self.floor.next_event_at, self.wire.next_event_at)
            tick = now + TICK_S if self.floor.outbox or now - active_at <= 2 * QUIET_S else math.inf
            now, active_at = (event, event) if event <= tick else (tick, active_at)

    def _settle(self, now: float) -> None:
        """Does all that happens at this instant. A `started` frees nothing, so it travels with the next reports."""
        has_more = True
        while has_more or self.floor.next_event_at <= now or any(one["type"] != "started" for one in self.floor.outbox):
            self.floor.advance(now)
            self.crew.clear_exits()
            self.arrivals.submit_due(now)
            self._report(self.wire.arrived_reports())
            has_more = self.engine.run_pass() or self.arrivals.has_due()

    def _report(self, messages: list[Message]) -> None:
        for start in range(0, len(messages), limits.BATCH):
            for rejection in reports.receive(messages[start : start + limits.BATCH]):
                self.floor.violations.append(f"a report was rejected: {rejection['detail']}")
        # Without a position, a vehicle counts as being where it last loaded or set down.
        at, machines = clock.now().timestamp(), self.floor.machines.values()
        fleet.record_heartbeats({one.code: Heartbeat(at, one.holding, one.working_on) for one in machines})

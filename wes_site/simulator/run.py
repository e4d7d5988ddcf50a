"""The real engine against the simulated floor, in virtual time."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Protocol

from dispatch.adapters.protocols import Adapters
from dispatch.models import Command, Controller, Device
from warehouse.layout import STATION, STORAGE
from warehouse.site import current_site
from wes_core import clock, limits, live
from wes_site.engine.passes import Engine
from wes_site.engine.phases import phases
from wes_site.simulator.checker import Checker, Watcher
from wes_site.simulator.faults import FaultyWire
from wes_site.simulator.machines import Message
from wes_site.simulator.network import Wire
from wes_site.simulator.people import ExitCrew, Supervisor
from wes_site.simulator.steered.floor import VehicleFloor

START = datetime(2026, 1, 1, tzinfo=UTC)  # Fixed, so that ids repeat along with the run.
TICK_S = 5
QUIET_S = 30  # With nothing happening for twice this long, whatever is unfinished will stay so.
PASSES_PER_INSTANT = 100_000


class Arrivals(Protocol):
    to_come: deque[Any]  # Each has `at`, its time in seconds.
    are_visits: bool  # Every trip to a station is a visit.

    def submit_due(self, now: float) -> None: ...

    def has_due(self) -> bool: ...


RunPass = Callable[[], bool]


def start_strict_engine(adapters: Adapters) -> RunPass:
    return Engine(phases(adapters), strict=True).run_pass


class Simulation:
    def __init__(
        self,
        wire: Wire,
        arrivals: Arrivals,
        start_engine: Callable[[Adapters], RunPass] = start_strict_engine,
        watchers: Sequence[Watcher] = (),
    ) -> None:
        controller = Controller.objects.get_or_create(code="simulator", defaults={"url": "http://simulator"})[0]
        Device.objects.filter(controller=None).update(controller=controller)
        self.wire, self.floor, self.arrivals = wire, wire.floor, arrivals
        self.crew, self.supervisor = ExitCrew(self.floor, current_site().watermark), Supervisor(self.floor)
        self.checker = Checker(self.floor, watchers) if isinstance(wire, FaultyWire) else None
        self.began, self._start_engine = clock.now(), start_engine
        self._restart_engine()

    def _restart_engine(self) -> None:
        live.state.cache_clear()
        self.floor.note_restart()
        self._run_pass = self._start_engine(self.wire.for_every_protocol())

    def run(
        self, time: clock.VirtualClock, on_progress: Callable[[], None] = lambda: None, limit_s: float = math.inf
    ) -> None:
        now = looked_at = active_at = passed_at = self.floor.now
        # Without faults, only the sweep has a reason to run while the floor is silent.
        tick_s = TICK_S if self.checker else min(QUIET_S, max(TICK_S, current_site().sweep_interval_s))
        is_due = True
        while now < limit_s:
            time.time = self.began + timedelta(seconds=now)
            self.floor.advance(now)
            if is_due or self._has_news():
                self._settle(now)
                passed_at = now
            if now - looked_at >= QUIET_S:
                looked_at = now
                is_working = Command.objects.open().exists() and not self.floor.is_at_standstill
                is_active = self.supervisor.look() or is_working or self._is_charging()
                active_at = now if is_active else active_at
                on_progress()
            arrival = min(self.arrivals.to_come[0].at if self.arrivals.to_come else math.inf, self.wire.next_event_at)
            event = min(arrival, self.floor.next_event_at)
            tick = passed_at + tick_s if self.floor.outbox or now - active_at <= 2 * QUIET_S else math.inf
            now, active_at = (event, event) if event <= tick else (tick, active_at)
            is_due = now in (arrival, tick)
        if isinstance(self.floor, VehicleFloor):
            self.floor.check_standing_vehicles()

    def _has_news(self) -> bool:
        return not all(map(self._can_wait, self.floor.outbox))

    def _can_wait(self, report: Message) -> bool:
        """A report that frees nothing travels with the next ones. A container on a visit keeps its slot."""
        if report["type"] != "loaded" or self.checker:
            return bool(report["type"] == "started")
        command = self.floor.machines[report["device_code"]].commands.get(report["msg_id"])
        kinds = command and [self.floor.layout[command[end]].kind for end in ("start_point", "end_point")]
        return kinds == [STORAGE, STATION] and self.arrivals.are_visits

    def _is_charging(self) -> bool:
        charging = (one for one in self.floor.machines.values() if one.charging_since is not None)
        return any(one.battery_at(self.floor.now) not in (None, 100) for one in charging)

    def _settle(self, now: float) -> None:
        """Does all that happens at this instant."""
        for _pass in range(PASSES_PER_INSTANT):
            self.floor.advance(now)
            self.crew.clear_exits()
            self.arrivals.submit_due(now)
            self._report(self.wire.arrived_reports())
            if self.wire.engine_has_crashed():
                self._restart_engine()
            has_more = self._run_pass() or self.arrivals.has_due() or self.floor.next_event_at <= now
            if self.checker:
                self.checker.check()
            if not (has_more or self._has_news()):
                return
        raise RuntimeError(f"The engine does not come to rest at {now} s.")

    def _report(self, messages: list[Message]) -> None:
        for start in range(0, len(messages), limits.BATCH):
            for rejection in self.wire.inbox.receive(messages[start : start + limits.BATCH]):
                self.floor.violations.append(f"a report was rejected: {rejection['detail']}")
        self.floor.tell_state()

"""Devices: their configuration, their heartbeats and their state."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from dispatch.assignment.rules.routes import Track
from dispatch.assignment.rules.waits import Cause
from dispatch.fleet.rules.devices import CONVEYOR, DeviceState, Heartbeat, contradicts
from dispatch.models import Action, Command, Controller, Device, DeviceHold, DeviceType, SignOn, Step, Task
from dispatch.states import StepStatus
from warehouse.models import Container
from warehouse.services.floor import layout
from warehouse.services.stations import keeping_vehicles
from warehouse.site import Site, change_site, current_site
from wes_core import live
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.errors import Conflict
from wes_core.events.services import record
from wes_core.messages import StoredMessage, stored_message, translated

HEARTBEATS = "heartbeats"


def record_heartbeats(beats: Mapping[str, Heartbeat]) -> None:
    if beats:
        live.state().write(HEARTBEATS, beats)


def heartbeats() -> dict[str, Heartbeat]:
    return live.state().read(HEARTBEATS, lambda stored: Heartbeat(*stored))


def is_fresh(beat: Heartbeat, site: Site, now: datetime) -> bool:
    return now.timestamp() - beat.at <= site.offline_after_s


@lru_cache(maxsize=1)
def _configurations(layout_stamp: str) -> dict[str, tuple[bool, str, tuple[Any, ...]]]:
    """By code: whether it has a controller, its type, and the fields that a `DeviceState` has after its location."""
    fields = (
        "code",
        "controller",
        "type",
        "zone",
        "serves",
        "speed",
        "handling_s",
        "capacity",
        "vehicle_type",
        "container_types",
    )
    places = layout().places
    return {
        code: (bool(controller), kind, (zone, [stop for stop in serves if stop in places], *rest))
        for code, controller, kind, zone, serves, *rest in Device.objects.values_list(*fields)
    }


@prepared
def device_rows(types: Collection[str]) -> QuerySet[Device, Any]:
    devices = Device.objects.filter(type__any_of=types).order_by("code")
    return devices.values_list("code", "location", "freed_at", "rests_until", "charging")


@prepared
def _held() -> QuerySet[DeviceHold, Any]:
    return DeviceHold.objects.values_list("device")


@prepared
def _engagements() -> QuerySet[Command, Any]:
    return Command.objects.open().filter(cancels=None).values_list("device", "withdrawal", "end_point", "expected_at")


@prepared
def loads() -> QuerySet[Container, Any]:
    return Container.objects.filter(device_code__gt="").values_list("device_code", "code")


@prepared
def _queued() -> QuerySet[Step, Any]:
    return Step.objects.filter(status=StepStatus.DUE, waiting_cause=Cause.QUEUED).values_list("waiting_for")


@prepared
def kept_at(stations: Collection[str]) -> QuerySet[Task, Any]:
    """Not if another vehicle was sent for the rack, or a load in its way needs this one. Both would wait for ever."""
    fetching = Command.objects.open().filter(task=OuterRef("id"), action=Action.MOVE)
    is_taken_over = Exists(fetching.exclude(device=OuterRef("kept_vehicle")))
    due = Step.objects.filter(status=StepStatus.DUE)
    needs_it = due.filter(waiting_cause=Cause.UNDER_RACK, waiting_for=OuterRef(OuterRef("kept_vehicle")))
    in_the_way = Exists(needs_it.filter(container__location=OuterRef("waiting_for")))
    is_locked_in = Exists(due.filter(in_the_way, task=OuterRef("id"), waiting_cause=Cause.FULL))
    visits = Task.objects.unfinished().filter(container__location__any_of=stations, kept_vehicle__gt="")
    return visits.filter(~is_taken_over, ~is_locked_in).values_list("kept_vehicle", "container", "container__location")


@prepared
def _with_picker() -> QuerySet[SignOn, str]:
    return SignOn.objects.filter(on_break=False).values_list("device", flat=True)


def page_handhelds(site: Site) -> list[str]:
    """Those that have no controller, and so are worked from the station page."""
    return _page_handhelds(site.layout_stamp)


@lru_cache(maxsize=1)
def _page_handhelds(layout_stamp: str) -> list[str]:
    return [code for code, (has_controller, *_rest) in _configurations(layout_stamp).items() if not has_controller]


class Workload(NamedTuple):
    """What the records hold against the devices. Each row begins with a device's code."""

    holds: Sequence[tuple[str]]
    queued: Sequence[tuple[str]]
    engagements: Sequence[Any]
    loads: Sequence[tuple[str, str]]
    racks: Sequence[tuple[str, str, str]]


def workload(site: Site, types: Collection[str]) -> Workload:
    keeping = keeping_vehicles(site) if DeviceType.AGV in types else ()
    return Workload(_held(), _queued(), _engagements(), loads(), kept_at(keeping) if keeping else ())


def device_states(site: Site, now: datetime, types: Collection[str] = tuple(DeviceType)) -> list[DeviceState]:
    return list(states_from(device_rows(types), heartbeats(), workload(site, types), site, now).values())


def states_from(
    rows: Sequence[Any], beats: Mapping[str, Heartbeat], work: Workload, site: Site, now: datetime
) -> dict[str, DeviceState]:
    places, configurations = layout(site).places, _configurations(site.layout_stamp)
    moment, states, recent_beats = now.timestamp(), {}, []
    for code, location, freed_at, rests_until, charging in rows:
        if code not in configurations:  # Added since `site` was read.
            continue
        has_controller, kind, configuration = configurations[code]
        x, y = places[location][2:4] if location else (0, 0)
        state = states[code] = DeviceState(code, kind, x, y, location, *configuration)
        state.online, state.resting, state.charging = not has_controller, rests_until > moment, charging
        if beat := beats.get(code):
            state.online |= moment - beat.at <= site.offline_after_s
            state.fault, state.battery = beat.fault, beat.battery
            if beat.at > freed_at:
                recent_beats.append((state, beat))
    _add_work(states, work, now)
    _add_stations(states, work, site)
    for state, beat in recent_beats:
        if beat.x is not None and beat.y is not None:
            state.x, state.y = beat.x, beat.y
        if beat.charging is not None:
            state.charging = beat.charging
        if not state.commands and state.type != CONVEYOR:
            state.unaccounted = contradicts(beat, state.holding)
    return states


def _add_work(states: Mapping[str, DeviceState], work: Workload, now: datetime) -> None:
    for (code,) in work.holds:
        if state := states.get(code):
            state.on_hold = True
    for (code,) in work.queued:
        if state := states.get(code):
            state.queued += 1
    for code, withdrawal, end, expected_at in work.engagements:
        if state := states.get(code):
            state.commands += 1
            state.unaccounted |= bool(withdrawal)
            state.heading_to, state.free_in_s = end or None, (expected_at - now).total_seconds()
    carried: Counter[str] = Counter()
    for code, container in work.loads:
        if state := states.get(code):
            state.holding = container
            carried[code] += 1
            if state.type == CONVEYOR and 0 < state.commands < carried[code]:
                state.commands = state.capacity  # Nothing more goes onto a stranded load.


def _add_stations(states: Mapping[str, DeviceState], work: Workload, site: Site) -> None:
    if by_page := states.keys() & page_handhelds(site):
        for code in by_page.difference(_with_picker()):
            states[code].lacks_picker = True
    for code, rack, station in work.racks:
        # One that a person has moved elsewhere is free again, and so is its rack.
        if (state := states.get(code)) and state.location == station and not state.commands:
            state.kept_for = rack


def tracks(site: Site) -> list[Track]:
    return _tracks(site.layout_stamp)[0]


def served_by_tracks(site: Site) -> set[str]:
    return _tracks(site.layout_stamp)[1]


@lru_cache(maxsize=1)
def _tracks(layout_stamp: str) -> tuple[list[Track], set[str]]:
    devices = Device.objects.filter(type__in=[DeviceType.LIFT, DeviceType.CONVEYOR]).order_by("code")
    places = layout().places
    found = [Track(*row) for row in devices.values_list(*Track._fields)]
    found = [track._replace(serves=[code for code in track.serves if code in places]) for track in found]
    return found, {code for track in found for code in track.serves}


@writing()
def hold_device(code: str, source: str, reason: StoredMessage, cuts_off: bool = False) -> None:
    values = {"phrase": reason, "cuts_off": cuts_off}
    if DeviceHold.objects.update_or_create(device_id=code, source=source, defaults=values)[1]:
        record("device.held", device_code=code, source=source, reason=translated(reason))


@writing()
def release_device(code: str, source: str, **more: Any) -> None:
    if DeviceHold.objects.filter(device=code, source=source).delete()[0]:
        record("device.released", device_code=code, source=source, **more)


@writing()
def pause_device(code: str, by: str, stop: bool = False) -> None:
    if stop and not Device.objects.filter(code=code, controller__protocol=Controller.Protocol.VDA5050).exists():
        message = _("Berthline does not steer %(code)s, and so cannot stop it where it is.")
        raise Conflict("not_steered", message % {"code": code})
    hold_device(code, DeviceHold.PAUSE, stored_message(gettext_noop("Paused by %(by)s"), by=by))
    if stop:
        hold_device(code, DeviceHold.STOP, stored_message(gettext_noop("Stopped where it is by %(by)s"), by=by))


@writing()
def resume_device(code: str, by: str) -> None:
    for source in (DeviceHold.STOP, DeviceHold.PAUSE):
        release_device(code, source, by=by)


@writing()
def set_site_paused(paused: bool, by: str, stop: bool = False) -> None:
    """Only a resume ends a stop."""
    site = current_site()
    stopped = paused and (stop or site.stopped)
    if (site.paused, site.stopped) != (paused, stopped):
        change_site(paused=paused, stopped=stopped)
        record("site.paused" if paused else "site.resumed", by=by, **({"stopped": True} if stopped else {}))

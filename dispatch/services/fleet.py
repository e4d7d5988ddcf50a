"""Devices: their configuration, their heartbeats and their state."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.db.models import F, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from dispatch.models import Command, Controller, Device, DeviceHold, DeviceType, Step
from dispatch.rules.fleet import DeviceState, Heartbeat, contradicts
from dispatch.rules.routes import Track
from dispatch.rules.waits import Cause
from dispatch.states import StepStatus
from wes_site.core import live
from wes_site.core.errors import BadInput, Conflict
from wes_site.core.locks import writing
from wes_site.core.models import Site
from wes_site.core.phrases import Phrase, phrase, spoken
from wes_site.core.queries import prepared
from wes_site.core.services import change_site, configure, current_site
from wes_site.events.services import record
from wes_site.warehouse.models import Container
from wes_site.warehouse.services.floor import layout, layout_changed, place_named

HEARTBEATS = "heartbeats"


def record_heartbeats(beats: Mapping[str, Heartbeat]) -> None:
    if beats:
        live.state().write(HEARTBEATS, beats)


def heartbeats() -> dict[str, Heartbeat]:
    return {code: Heartbeat._make(beat) for code, beat in live.state().read(HEARTBEATS).items()}


def is_fresh(beat: Heartbeat, site: Site, now: datetime) -> bool:
    return now.timestamp() - beat.at <= site.offline_after_s


@prepared
def _devices(types: Collection[str]) -> QuerySet[Device, Any]:
    state = ("location", "freed_at", "rests_until", "holds__source")
    devices = Device.objects.filter(type__any_of=types).order_by("code")
    return devices.values_list(
        "code", "type", "controller", "zone", "serves", "speed", "handling_s", "capacity", *state
    )


@prepared
def _engagements() -> QuerySet[Command, Any]:
    return Command.objects.open().filter(cancels=None).values_list("device", "withdrawal", "end_point", "expected_at")


@prepared
def loads() -> QuerySet[Container, Any]:
    return Container.objects.filter(device_code__gt="").values_list("device_code", "code")


@prepared
def _queued() -> QuerySet[Step, str]:
    return Step.objects.filter(status=StepStatus.DUE, waiting_cause=Cause.QUEUED).values_list("waiting_for", flat=True)


def device_states(site: Site, now: datetime, types: Collection[str] = tuple(DeviceType)) -> list[DeviceState]:
    floor, beats, carried, engagements = layout(site), heartbeats(), loads(), _engagements()
    holding, load_counts = dict(carried), Counter(code for code, _container in carried)
    commands, owing = Counter(one.device for one in engagements), {one.device for one in engagements if one.withdrawal}
    current = {one.device: one for one in engagements}
    queued, states = Counter(_queued()), {}
    for row in _devices(types):
        state = DeviceState(row.code, row.type, 0, 0, row.location, *row[3:8])
        state.online = not row.controller
        state.on_hold, state.resting = bool(row.holds__source), bool(row.rests_until and row.rests_until > now)
        state.holding, state.queued = holding.get(row.code), queued.get(row.code, 0)
        state.commands, state.unaccounted = commands.get(row.code, 0), row.code in owing
        if row.type == DeviceType.CONVEYOR and load_counts[row.code] > state.commands:
            state.commands = state.capacity if state.commands else 0  # Nothing more goes onto a stranded load.
        if command := current.get(row.code):
            state.heading_to, state.free_in_s = command.end_point or None, (command.expected_at - now).total_seconds()
        if row.location:
            state.x, state.y = floor[row.location].x, floor[row.location].y
        if beat := beats.get(row.code):
            state.online |= is_fresh(beat, site, now)
            state.fault, state.battery = beat.fault, beat.battery
            if not row.freed_at or beat.at > row.freed_at.timestamp():
                _believe(state, beat)
        states[row.code] = state
    return list(states.values())


def _believe(state: DeviceState, beat: Heartbeat) -> None:
    if beat.x is not None and beat.y is not None:
        state.x, state.y = beat.x, beat.y
    if not state.commands and state.type != DeviceType.CONVEYOR:
        state.unaccounted = contradicts(beat, state.holding)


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
def load_controllers(entries: Sequence[dict[str, Any]]) -> None:
    configure(Controller, entries, sticky=["token"])


@writing()
def load_devices(entries: Sequence[dict[str, Any]]) -> None:
    floor, controllers = layout(), set(Controller.objects.values_list("code", flat=True))
    for entry in entries:
        for code in filter(None, [entry.get("home_id"), *entry.get("serves", ())]):
            place_named(floor, code)
        controller = entry.get("controller_id")
        if controller and controller not in controllers:
            raise BadInput("unknown_controller", _("There is no controller %(code)s.") % {"code": controller})
        if not controller and entry["type"] != DeviceType.HANDHELD:
            raise BadInput("invalid", _("%(code)s needs a controller.") % {"code": entry["code"]})
    engaged = {row[0] for row in [*_engagements(), *loads()]}
    for old, device in configure(Device, entries):
        if old and old.type != device.type and device.code in engaged:
            raise Conflict("device_busy", _("The type of %(code)s cannot change while it works.") % {"code": old.code})
        if old and old.home_id != device.home_id:
            Device.objects.filter(code=device.code).update(location=device.home_id)
    Device.objects.filter(location=None).update(location=F("home"))
    layout_changed()


@writing()
def delete_devices(unused: QuerySet[Device]) -> None:
    unused.delete()
    layout_changed()


@writing()
def hold_device(code: str, source: str, reason: Phrase, cuts_off: bool = False) -> None:
    values = {"phrase": reason, "cuts_off": cuts_off}
    if DeviceHold.objects.update_or_create(device_id=code, source=source, defaults=values)[1]:
        record("device.held", device_code=code, source=source, reason=spoken(reason))


@writing()
def release_device(code: str, source: str, **more: Any) -> None:
    if DeviceHold.objects.filter(device=code, source=source).delete()[0]:
        record("device.released", device_code=code, source=source, **more)


def pause_device(code: str, by: str) -> None:
    hold_device(code, DeviceHold.PAUSE, phrase(gettext_noop("Paused by %(by)s"), by=by))


def resume_device(code: str, by: str) -> None:
    release_device(code, DeviceHold.PAUSE, by=by)


@writing()
def set_site_paused(paused: bool, by: str) -> None:
    if current_site().paused != paused:
        change_site(paused=paused)
        record("site.paused" if paused else "site.resumed", by=by)

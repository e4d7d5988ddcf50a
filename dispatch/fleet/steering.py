"""What the master control shows of steered vehicles, in live state, and what the engine makes of it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from dispatch.alarms import STEERING_KINDS, SteeringAlarm
from dispatch.engine_pass import Moment
from dispatch.fleet import services as fleet
from dispatch.fleet.device_alarms import AlarmChange
from dispatch.models import Device
from warehouse.services.floor import layout
from wes_core import clock, live
from wes_core.db.prepared import prepared
from wes_core.events.services import open_alarms_of
from wes_core.messages import StoredMessage

VIEWS, MESSAGES, SUMMARY = "vehicle views", "vehicle messages", "steering"
MALFORMED = "malformed"  # In place of a topic.
STALE_S = 10


class VehicleView(NamedTuple):
    route: list[str]  # From the last node that it has reported.
    held: int  # So many of these nodes are released to it.
    ground: list[str]  # More nodes that it holds, because it stands off its own.
    waits_for: list[str]  # Devices' codes, or manufacturer/serial number for a vehicle that is not set up.
    waits_at: str
    is_obstructed: bool  # It has no plan. Without `waits_for`, no way leads to `waits_at` at all.
    trouble: StoredMessage | None  # To follow "it is".
    malformed: int
    malformed_because: str

    @property
    def held_nodes(self) -> list[str]:
        return list(dict.fromkeys([*self.route[: self.held], *self.ground]))

    @property
    def waiting(self) -> str:
        """What it waits for, in words, or nothing."""
        if self.waits_for:
            return _("%(others)s at %(place)s") % {"others": ", ".join(self.waits_for), "place": self.waits_at}
        return _("an open path to %(place)s") % {"place": self.waits_at} if self.is_obstructed else ""


def show(views: Mapping[str, VehicleView], standing: Sequence[SteeringAlarm], malformed: int) -> None:
    if views:
        live.state().write(VIEWS, views)
    live.state().write(SUMMARY, {"now": [clock.now().timestamp(), list(views), list(standing), malformed]})


def _summary() -> Sequence[Any]:
    summary = live.state().read(SUMMARY).get("now")
    return summary if summary and abs(clock.now().timestamp() - summary[0]) <= STALE_S else (0, [], [], 0)


def views() -> dict[str, VehicleView]:
    codes = _summary()[1]
    shown = live.state().read(VIEWS, lambda stored: VehicleView(*stored)) if codes else {}
    return {code: shown[code] for code in codes if code in shown}


def malformed_messages() -> int:
    return int(_summary()[3])


def show_messages(messages: Mapping[str, Mapping[str, tuple[float, str]]]) -> None:
    if messages:
        live.state().write(
            MESSAGES, {name: [(topic, *last) for topic, last in own.items()] for name, own in messages.items()}
        )


def last_messages(name: str) -> list[tuple[str, float, str]]:
    """The last of each topic, newest first: its topic, Unix time and text. `name` is as in `waits_for`."""
    return sorted(map(tuple, live.state().read(MESSAGES).get(name, ())), key=lambda one: -one[1])


class SteeringAlarms:
    def __init__(self) -> None:
        self._may_be_open = True

    def changes(self, moment: Moment) -> list[AlarmChange]:
        """A master control that has just started needs a while to find again what was wrong before."""
        wanted = {one[0]: SteeringAlarm(*one) for one in _summary()[2]}
        if not (wanted or self._may_be_open):
            return []
        standing = {alarm.subject: alarm.phrase for alarm in open_alarms_of(STEERING_KINDS)}
        self._may_be_open = bool(wanted or standing)
        raised = [one.as_alarm() for one in wanted.values() if standing.get(one.subject) != one.phrase]
        is_settled = (moment.now - moment.awake_since).total_seconds() > 3 * moment.site.offline_after_s
        gone = standing.keys() - wanted.keys() if is_settled or wanted else ()
        return [*((alarm.subject, alarm) for alarm in raised), *((subject, None) for subject in sorted(gone))]


@prepared
def _places(codes: Sequence[str]) -> QuerySet[Device, Any]:
    return Device.objects.filter(code__any_of=codes).values_list("code", "location", "freed_at")


def moved_aside(moment: Moment) -> list[tuple[str, str]]:
    """The steered vehicles that rest elsewhere than their last command left them, each with its node."""
    if not (resting := {code: beat for code, beat in fleet.heartbeats().items() if beat.node}):
        return []
    floor = layout(moment.site)
    return [
        (code, str(node))
        for code, location, freed_at in _places(list(resting))
        if (node := resting[code].node) in floor.places and resting[code].at > freed_at
        if fleet.is_fresh(resting[code], moment.site, moment.now)
        if location not in floor.places or node not in floor.nodes_of(location)
    ]


def note_places(moved: Sequence[tuple[str, str]], moment: Moment) -> None:
    for code, node in moved:
        Device.objects.filter(code=code).update(location=node, charging=False)

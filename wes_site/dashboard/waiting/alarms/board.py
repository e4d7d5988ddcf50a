"""Open alarms, with those of one root cause together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dispatch.alarms import AlarmKind, task_subject
from outbound.deliveries.models import Trouble as DeliveryTrouble
from polling.rules.stops import CardAlarm
from wes_core.events.models import Alarm
from wes_site.dashboard.waiting.alarms.actions import ACTIONS, AlarmContext, key_of
from wes_site.dashboard.waiting.chains.graph import Graph
from wes_site.dashboard.waiting.chains.links import ChainLink, ChainNode
from wes_site.dashboard.waiting.fixes.offers import Fix, Offer


class AlarmEntry(NamedTuple):
    alarm: Alarm
    actions: Sequence[Offer]

    @property
    def acknowledgement(self) -> Fix:
        return Fix("acknowledge", self.alarm.id)


@dataclass
class Incident:
    cause: ChainLink | None = None  # None where an alarm says all that is known.
    entries: list[AlarmEntry] = field(default_factory=list)

    @property
    def is_acknowledged(self) -> bool:
        return all(entry.alarm.acknowledged_by for entry in self.entries)


def _about(alarm: Alarm) -> ChainNode | None:
    if alarm.task_id and alarm.subject == task_subject(alarm.task_id):
        return ChainNode("task", str(alarm.task_id))
    if alarm.kind in (AlarmKind.DEVICE_OFFLINE, AlarmKind.DEVICE_FAULT, AlarmKind.DEVICE_DISAGREES):
        return ChainNode("device", alarm.device_code)
    if alarm.kind in DeliveryTrouble.values:
        return ChainNode("hold" if alarm.kind == DeliveryTrouble.CART_HELD else "container", alarm.container_code)
    return ChainNode("card", key_of(alarm)) if alarm.kind in tuple(CardAlarm) else None


def incidents(alarms: Sequence[Alarm]) -> list[Incident]:
    """Those that nobody has acknowledged come first. Otherwise the order of `alarms` stands."""
    graph, found = Graph(), dict[ChainNode | int, Incident]()
    context, alarmed = AlarmContext(graph.facts, alarms), {_about(alarm) for alarm in alarms}
    for alarm in alarms:
        node = _about(alarm)
        root = graph.end(graph.link(node))[0] if node else None
        root = root if root and root.needs_person else None
        cause = root if root and root.node not in alarmed else None
        incident = found.setdefault(root.node if root else alarm.id, Incident(cause))
        actions = ACTIONS[alarm.kind](alarm, context) if alarm.kind in ACTIONS else []
        # The alarm about the root itself leads.
        incident.entries.insert(0 if root and root.node == node else len(incident.entries), AlarmEntry(alarm, actions))
    return sorted(found.values(), key=lambda incident: incident.is_acknowledged)

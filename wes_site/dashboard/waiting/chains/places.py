"""Why a container stays where it is, and why a place cannot take another."""

from django.utils.translation import gettext_lazy as _

from dispatch.models import TaskType
from dispatch.states import ACTIVE_STEP
from warehouse.models import Kind
from wes_site.dashboard.waiting.chains import devices
from wes_site.dashboard.waiting.chains.facts import Facts
from wes_site.dashboard.waiting.chains.links import ChainLink, ChainNode, cleared
from wes_site.dashboard.waiting.fixes.offers import AdminLink, Fix, Offer

MOST_OFFERED = 6
PATHS = AdminLink(_("Open the paths"), "warehouse.path")
DEVICES = AdminLink(_("Open the devices"), "dispatch.device")
NEW_TASK = AdminLink(_("Create a task"), "dispatch.task", adds=True)
LOCATIONS = AdminLink(_("Open the locations"), "warehouse.location")
CONTAINERS = AdminLink(_("Open the containers"), "warehouse.container")
SET_UP = {
    "no_way": (_("No paths, lifts or conveyors lead to %(code)s from there."), [PATHS, DEVICES]),
    "no_vehicle": (_("No vehicle can reach %(code)s."), [PATHS, DEVICES]),
    "wrong_type": (_("%(code)s does not take this type of container."), [LOCATIONS, CONTAINERS]),
    "no_handheld": (_("No handheld serves %(code)s."), [DEVICES]),
}


def container(facts: Facts, node: ChainNode) -> ChainLink:
    if not (row := facts.containers.get(node.code)):
        fixes: list[Offer] = [AdminLink(_("Book a container in"), "warehouse.container", adds=True)]
        return ChainLink(node, "left", _("%(code)s is not in the building."), fixes=fixes)
    values, task_id = {"place": row.location, "device": row.device_code}, facts.task_of.get(node.code)
    on_device = _("%(code)s is on %(device)s.")
    if row.device_code and facts.is_down(row.device_code):
        fixes = [Fix("settle-task", task_id)] if task_id else [Fix("locate-container", row.code)]
        return ChainLink(node, "on_device", on_device, values, ChainNode("device", row.device_code), fixes)
    whereabouts = on_device if row.device_code else _("%(code)s stands at %(place)s.")
    if not (row.location or row.device_code):
        whereabouts = _("Nobody knows where %(code)s is.")
    if task_id:
        return ChainLink(node, "has_task", whereabouts, values, ChainNode("task", task_id))
    if not row.location:
        fixes = [
            Fix("locate-container", row.code),
            *([] if row.device_code else [Fix("write-off-container", row.code)]),
        ]
        return ChainLink(node, "on_device" if row.device_code else "lost", whereabouts, values, fixes=fixes)
    template = _("%(code)s stands at %(place)s, and no task takes it away.")
    if row.code in facts.left_at_entries:
        filled_in = {"container": row.code, "type": TaskType.INBOUND.value}
        put_away = AdminLink(_("Put it away"), "dispatch.task", adds=True, query=filled_in)
        return ChainLink(node, "standing", template, values, fixes=[put_away])
    return ChainLink(node, "standing", template, values, fixes=[NEW_TASK])


def hold(facts: Facts, node: ChainNode) -> ChainLink:
    if not ((row := facts.containers.get(node.code)) and row.held):
        return cleared(node)
    template = _("%(code)s is on hold: %(reason)s") if row.hold_reason else _("%(code)s is on hold.")
    return ChainLink(node, "held", template, {"reason": row.hold_reason}, fixes=[Fix("release-container", row.code)])


def location(facts: Facts, node: ChainNode) -> ChainLink:
    if not (place := facts.floor.unblocked.places.get(node.code)):
        return cleared(node)
    if node.aspect == "no_way" and facts.floor.has_rules:
        text = _(
            "No paths, lifts or conveyors lead to %(code)s from there that the vehicles' types may use with a load."
        )
        return ChainLink(node, node.aspect, text, fixes=[PATHS, DEVICES])
    if node.aspect in SET_UP:
        return ChainLink(node, node.aspect, SET_UP[node.aspect][0], fixes=SET_UP[node.aspect][1])
    if node.aspect != "disabled":
        return _taken(facts, node)
    if place.enabled:
        return cleared(node)
    return ChainLink(node, "disabled", _("%(code)s is disabled."), fixes=[Fix("enable-location", node.code)])


def _taken(facts: Facts, node: ChainNode) -> ChainLink:
    """It follows the occupant that will leave first."""
    place, coming = facts.floor[node.code], sorted(facts.expected[node.code])
    standing = sorted(row.code for row in facts.standing[node.code])
    leaving = [code for code in standing if code in facts.task_of]
    idle = [code for code in standing if code not in facts.task_of]
    values: dict[str, object] = {"count": len(standing), "coming": len(coming), "capacity": place.capacity}
    used = len(standing) + len(coming)
    has_room = used < place.capacity and (place.kind == Kind.STORAGE or used / place.capacity <= facts.site.watermark)
    if not used or (has_room and not node.aspect):
        return cleared(node)
    if idle and place.kind == Kind.EXIT:
        template = _("The exit %(code)s is full until someone takes containers away. Standing there: %(count)d.")
        free = [Fix("remove-container", code, code) for code in idle if not facts.containers[code].held]
        fixes: list[Offer] = [*free[:MOST_OFFERED], *([NEW_TASK] if len(free) < len(idle) else [])]
        return ChainLink(node, "full", template, values, fixes=fixes)

    def is_moving(code: str) -> bool:
        step = facts.steps.get(facts.task_of.get(code, ""))
        return bool(step and step.status in ACTIVE_STEP and not facts.is_down(step.device))

    first = next(filter(is_moving, leaving), None) or [*leaving, *idle, *coming][0]
    values["first"] = first
    if place.capacity > 1:
        template = _(
            "%(code)s takes no more. Places: %(capacity)d, standing there: %(count)d, on their way: %(coming)d."
        )
    else:
        template = _("%(first)s occupies %(code)s.") if standing else _("%(code)s is kept for %(first)s.")
    # Dispatch clears a front slot by itself, as soon as it has a vehicle.
    is_dug_out = node.aspect == "front" and first in idle
    return ChainLink(
        node, "full", template, values, devices.busy_vehicles(facts) if is_dug_out else ChainNode("container", first)
    )


def storage(facts: Facts, node: ChainNode) -> ChainLink:
    if node.aspect == "no_way":
        return ChainLink(node, "no_way", _("No route leads from there to a storage slot."), fixes=[PATHS, DEVICES])
    template = _("No storage slot is free. Ship a container, or add or enable slots.")
    if facts.floor.has_container_types:
        template = _("No storage slot for its type of container is free. Ship a container, or add or enable slots.")
    return ChainLink(node, "no_slot", template, fixes=[NEW_TASK, LOCATIONS])

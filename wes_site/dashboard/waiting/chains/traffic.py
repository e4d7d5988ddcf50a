"""Why a steered vehicle stands, through those in its way to the one that needs a person."""

from collections import deque
from collections.abc import Callable
from typing import Any

from django.utils.translation import gettext_lazy as _

from dispatch.assignment.rules.waits import Cause
from dispatch.models import DeviceHold
from wes_core.messages import translated
from wes_site.dashboard.waiting.chains.devices import MOST_OFFERED, fixes_for_breakdown, open_device
from wes_site.dashboard.waiting.chains.facts import Facts
from wes_site.dashboard.waiting.chains.links import SITE, ChainLink, ChainNode, cleared
from wes_site.dashboard.waiting.chains.places import PATHS
from wes_site.dashboard.waiting.fixes.offers import AdminLink, Fix, Offer

MOVING = ChainNode("traffic")


def is_held_up(facts: Facts, code: str) -> bool:
    view = facts.steering.get(code)
    return bool(view and (view.waits_for or view.is_obstructed or facts.site.stopped or _why_standing(facts, code)))


def _why_standing(facts: Facts, name: str) -> Any:
    """To follow "it is". None for a vehicle that moves on by itself."""
    if not (state := facts.devices.get(name)):
        return _("not set up") if name in facts.unknown_vehicles else None
    sources, view = {hold.source for hold in facts.holds[name]}, facts.steering.get(name)
    if not state.online:
        return _("offline")
    if view and view.trouble:
        return translated(view.trouble)
    if DeviceHold.STOP in sources:
        return _("stopped where it is")
    return _("out of service") if sources and not state.commands else None


def _is_obstructed(facts: Facts, name: str) -> bool:
    return name in facts.steering and facts.steering[name].is_obstructed


def _toward(facts: Facts, code: str, is_cause: Callable[[Facts, str], object]) -> str | None:
    """Of those in its way, the one that leads soonest to such a cause. So a chain never runs in a circle."""
    queue, seen = deque((name, name) for name in facts.steering[code].waits_for), {code}
    while queue:
        first, name = queue.popleft()
        if name not in seen:
            seen.add(name)
            if is_cause(facts, name):
                return first
            if view := facts.steering.get(name):
                queue.extend((first, other) for other in view.waits_for)
    return None


def _node_of(facts: Facts, name: str) -> ChainNode:
    if name in facts.devices:
        return ChainNode("device" if facts.is_down(name) else "vehicle", name)
    return ChainNode("unknown_vehicle", name)


def vehicle(facts: Facts, node: ChainNode) -> ChainLink:
    code = node.code
    if not (view := facts.steering.get(code)):
        return cleared(node)
    if facts.site.stopped:
        return ChainLink(node, "site_stopped", _("%(code)s was told to stop where it is."), then=SITE)
    if state := _why_standing(facts, code):
        if view.trouble:
            template = _("%(code)s is %(state)s. Look at it, and clear whatever it senses in its way.")
            return ChainLink(node, "vehicle_stalled", template, {"state": state}, fixes=[open_device(code)])
        template = _("%(code)s is %(state)s, and makes no way for others.")
        return ChainLink(node, Cause.DEVICE_HELD, template, {"state": state}, fixes=fixes_for_standing(facts, code))
    other = _toward(facts, code, _why_standing)
    if not other and view.is_obstructed:
        return _without_a_way(facts, node)
    values = {"place": view.waits_at}
    if other := other or _toward(facts, code, _is_obstructed):
        then = _node_of(facts, other)
    elif view.waits_for:
        other, then = view.waits_for[0], MOVING
    else:
        return cleared(node)
    if state := _why_standing(facts, other):
        template = _("%(code)s waits for %(other)s, which is %(state)s.")
    else:
        template = _("%(code)s waits for %(other)s at %(place)s.")
    return ChainLink(node, "in_traffic", template, values | {"other": other, "state": state}, then)


def _without_a_way(facts: Facts, node: ChainNode) -> ChainLink:
    view = facts.steering[node.code]
    if view.waits_for:
        template = _("%(code)s cannot get past %(others)s at %(place)s, and no way leads round.")
    else:
        template = _("No open path leads %(code)s to %(place)s.")
    values = {"others": ", ".join(view.waits_for), "place": view.waits_at}
    fixes = [*_ways_round(facts), *_giving_up(facts, node.code)]
    return ChainLink(node, "traffic_blocked", template, values, fixes=fixes)


def unknown_vehicle(facts: Facts, node: ChainNode) -> ChainLink:
    if node.code not in facts.unknown_vehicles:
        return cleared(node)
    template = _("%(code)s is not set up, so it cannot be sent aside. Set it up, or take it off the floor.")
    return ChainLink(node, "unknown_vehicle", template, fixes=fixes_for_standing(facts, node.code))


def moving(facts: Facts, node: ChainNode) -> ChainLink:
    return ChainLink(
        node, "traffic", _("Vehicles take their turns in traffic. Nothing needs doing."), clears_itself=True
    )


def fixes_for_standing(facts: Facts, name: str) -> list[Offer]:
    if name in facts.devices:
        is_paused = any(hold.source == DeviceHold.PAUSE for hold in facts.holds[name])
        return [*([Fix("resume-device", name, name)] if is_paused else []), *fixes_for_breakdown(facts, name)]
    key = facts.unknown_vehicles[name]
    set_up = AdminLink(_("Set it up"), "dispatch.device", adds=True, query={"heard": key})
    return [set_up, Fix("forget-vehicle", key, name)]


def _ways_round(facts: Facts) -> list[Offer]:
    return [*([AdminLink(_("Open the blocks"), "warehouse.block")] if facts.blocks else []), PATHS]


def _giving_up(facts: Facts, code: str) -> list[Offer]:
    if code in facts.on_idle_moves:
        return [Fix("free-device", code, code)]
    tasks = (facts.tasks.get(str(step.task)) for step in facts.steps_on[code])
    return [Fix("cancel-task", task.id, task.container) for task in tasks if task and not task.origin]


def fixes_for_place(facts: Facts, place: str) -> list[Offer]:
    """What gets those going that cannot get through here, or else takes them elsewhere."""
    waiting = [code for code, view in facts.steering.items() if view.is_obstructed and view.waits_at == place]
    in_the_way = sorted({name for code in waiting for name in facts.steering[code].waits_for})
    standing = [name for name in in_the_way if _why_standing(facts, name)]
    return [
        *(fix for name in standing[:MOST_OFFERED] for fix in fixes_for_standing(facts, name)),
        *_ways_round(facts),
        *(fix for code in waiting[:MOST_OFFERED] for fix in _giving_up(facts, code)),
    ]

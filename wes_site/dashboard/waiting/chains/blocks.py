"""Which block is in a task's way."""

from itertools import pairwise
from typing import Any

from django.utils.translation import gettext_lazy as _

from dispatch.fleet.rules.devices import AGV
from warehouse.models import Block
from wes_core.accounts.actors import name_of
from wes_site.dashboard.waiting.chains.facts import Facts
from wes_site.dashboard.waiting.chains.links import NEXT_PASS, ChainLink, ChainNode, cleared
from wes_site.dashboard.waiting.fixes.offers import Fix

MOST_OFFERED = 10


def at_the_place(facts: Facts, step: Any) -> ChainNode:
    return closing(facts, step.waiting_for)


def closing(facts: Facts, code: str) -> ChainNode:
    """A blocked front slot closes its rear too."""
    place = facts.floor.places.get(code)
    found = place and (_covering(facts, code) or (place.behind and _covering(facts, place.behind)))
    return ChainNode("block", str(found.id)) if found else NEXT_PASS


def _covering(facts: Facts, code: str) -> Block | None:
    zone = facts.floor[code].zone
    return next((one for one in facts.blocks if one.location == code or (zone and one.zone == zone)), None)


def on_the_way(facts: Facts, step: Any) -> ChainNode:
    """The way is the container's, or that of a vehicle that would fetch it."""
    barring = [one for one in facts.blocks if not one.awaits_check]
    if len(barring) < 2:
        return ChainNode("block", str(barring[0].id)) if barring else NEXT_PASS
    vehicles = (device.location for device in facts.devices.values() if device.type == AGV)
    for start in filter(None, [step.container__location, *vehicles]):
        if (way := (start, step.waiting_for)) not in facts.ways:
            facts.ways[way] = _cutting_off(facts, *way)
        if found := facts.ways[way]:
            return ChainNode("block", str(found.id))
    return ChainNode("block")


def _cutting_off(facts: Facts, start: str, end: str) -> Block | None:
    """The block just past the last place on the usual route that can still be reached. Earlier ones have a detour."""
    floor = facts.floor
    if not {start, end} <= floor.places.keys() or floor.reaches(start, end) or not floor.unblocked.reaches(start, end):
        return None
    hops = list(pairwise(floor.unblocked.route(start, end)))
    here, there = next(hop for hop in reversed(hops) if floor.reaches(start, hop[0]))
    cut = (one for one in facts.blocks if {one.path_from, one.path_to} == {here, there})
    return next(cut, None) or _covering(facts, there)


def block(facts: Facts, node: ChainNode) -> ChainLink:
    if not node.code:
        fixes = [Fix("lift-block", one.id, str(one)) for one in facts.blocks[:MOST_OFFERED]]
        return ChainLink(node, "blocked", _("Blocks close the way."), fixes=fixes)
    if not (found := next((one for one in facts.blocks if str(one.id) == node.code), None)):
        return cleared(node)
    if found.awaits_check:
        template = _(
            "%(what)s is blocked until someone checks it: %(by)s found it otherwise than recorded (%(reason)s)."
        )
    elif found.reason:
        template = _("%(what)s was blocked by %(by)s: %(reason)s")
    else:
        template = _("%(what)s was blocked by %(by)s.")
    values = {"what": found, "by": name_of(found.by), "reason": found.reason}
    return ChainLink(node, "blocked", template, values, fixes=[Fix("lift-block", found.id)])

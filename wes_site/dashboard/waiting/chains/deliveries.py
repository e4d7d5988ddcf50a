"""Why a delivery line's cart is not with its crew."""

from django.utils.translation import gettext_lazy as _

from outbound.deliveries.models import Pace, PlannedLine
from wes_site.dashboard.waiting.chains import blocks
from wes_site.dashboard.waiting.chains.facts import Facts
from wes_site.dashboard.waiting.chains.links import NEXT_PASS, ChainLink, ChainNode
from wes_site.dashboard.waiting.fixes.offers import AdminLink, Fix

BERTHS = ChainNode("berths")


def delivery_line(facts: Facts, node: ChainNode) -> ChainLink:
    if not (row := facts.delivery_lines.get(node.code)):
        return ChainLink(
            node, "not_called", _("Line %(code)s is not called, or has been handed over."), clears_itself=True
        )
    code = str(row.handcart_id)
    cart, values = facts.containers.get(code), {"cart": code, "berth": row.berth}
    needs, withdraw = _("Line %(code)s waits for its cart %(cart)s."), [Fix("withdraw-line", row.id)]
    if cart and cart.held:
        return ChainLink(node, "needs", needs, values, ChainNode("hold", code), withdraw)
    if row.pace == Pace.AT_BERTH:
        template = _("The cart of line %(code)s is at %(berth)s, and waits for its crew.")
        return ChainLink(node, "at_berth", template, values, fixes=[Fix("hand-over", row.id)], clears_itself=True)
    if not (cart and cart.location):
        return ChainLink(
            node, "needs", needs, values, ChainNode("container", code), [] if code in facts.task_of else withdraw
        )
    if code in facts.task_of:
        return ChainLink(node, "needs", needs, values, ChainNode("container", code))
    if (ahead := _first_in_line(facts)) and ahead.line_id != node.code:
        template = _("Line %(code)s is behind line %(ahead)s, which was called first.")
        return ChainLink(node, "behind", template, {"ahead": ahead.line_id}, ChainNode("delivery_line", ahead.line_id))
    return ChainLink(node, "no_berth", _("Line %(code)s is next for a berth."), then=BERTHS)


def _first_in_line(facts: Facts) -> PlannedLine | None:
    """A cart heads the lane until a vehicle has lifted it."""
    for row in facts.delivery_lines.values():
        cart = facts.containers.get(str(row.handcart_id))
        if row.pace == Pace.CALLED and (
            row.place_id not in facts.bay.berths or (cart and cart.location in facts.bay.lane)
        ):
            return row
    return None


def berths(facts: Facts, node: ChainNode) -> ChainLink:
    bay = facts.bay
    if not bay.berths:
        fixes = [AdminLink(_("Add a berth"), "outbound.berth", adds=True)]
        return ChainLink(node, "no_berths", _("The site has no berth."), fixes=fixes)
    if not (usable := bay.usable(bay.berths)):
        first = bay.berths[0]
        then = blocks.closing(facts, first)
        closed = ChainNode("location", first, "disabled") if then == NEXT_PASS else then
        return ChainLink(node, "berths_closed", _("Every berth is disabled or blocked."), then=closed)
    if bay.free(usable):
        return ChainLink(node, "berth_free", _("A berth is free."), then=NEXT_PASS)
    if ready := [row for row in facts.delivery_lines.values() if row.pace == Pace.AT_BERTH]:
        template = _("Every berth is taken until a crew takes its cart.")
        return ChainLink(node, "berths_full", template, fixes=[Fix("hand-over", row.id, row.line_id) for row in ready])
    template = _("Every berth is taken.")
    if coming := next((row for row in facts.delivery_lines.values() if row.place_id in usable), None):
        return ChainLink(node, "berths_full", template, then=ChainNode("container", str(coming.handcart_id)))
    return ChainLink(node, "berths_full", template, then=ChainNode("location", usable[0]))

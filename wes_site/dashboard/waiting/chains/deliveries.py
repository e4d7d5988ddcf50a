"""Why a delivery line's cart is not with its crew."""

from django.utils.translation import gettext_lazy as _

from outbound.deliveries.models import Pace, PlannedLine
from wes_site.dashboard.waiting.chains import blocks
from wes_site.dashboard.waiting.chains.facts import Facts
from wes_site.dashboard.waiting.chains.links import NEXT_PASS, Link, Node
from wes_site.dashboard.waiting.fixes.offers import Fix, Visit

BERTHS = Node("berths")


def delivery_line(facts: Facts, node: Node) -> Link:
    if not (row := facts.delivery_lines.get(node.code)):
        return Link(node, "not_called", _("Line %(code)s is not called, or has been handed over."), passes=True)
    code = str(row.handcart_id)
    cart, values = facts.containers.get(code), {"cart": code, "berth": row.berth}
    needs, withdraw = _("Line %(code)s waits for its cart %(cart)s."), [Fix("withdraw-line", row.id)]
    if cart and cart.held:
        return Link(node, "needs", needs, values, Node("hold", code), withdraw)
    if row.pace == Pace.AT_BERTH:
        words = _("The cart of line %(code)s is at %(berth)s, and waits for its crew.")
        return Link(node, "at_berth", words, values, fixes=[Fix("hand-over", row.id)], passes=True)
    if not (cart and cart.location):
        return Link(node, "needs", needs, values, Node("container", code), [] if code in facts.task_of else withdraw)
    if code in facts.task_of:
        return Link(node, "needs", needs, values, Node("container", code))
    if (ahead := _first_in_line(facts)) and ahead.line_id != node.code:
        words = _("Line %(code)s is behind line %(ahead)s, which was called first.")
        return Link(node, "behind", words, {"ahead": ahead.line_id}, Node("delivery_line", ahead.line_id))
    return Link(node, "no_berth", _("Line %(code)s is next for a berth."), then=BERTHS)


def _first_in_line(facts: Facts) -> PlannedLine | None:
    """A cart heads the lane until a vehicle has lifted it."""
    for row in facts.delivery_lines.values():
        cart = facts.containers.get(str(row.handcart_id))
        if row.pace == Pace.CALLED and (
            row.place_id not in facts.bay.berths or (cart and cart.location in facts.bay.lane)
        ):
            return row
    return None


def berths(facts: Facts, node: Node) -> Link:
    bay = facts.bay
    if not bay.berths:
        fixes = [Visit(_("Add a berth"), "outbound.berth", adds=True)]
        return Link(node, "no_berths", _("The site has no berth."), fixes=fixes)
    if not (usable := bay.usable(bay.berths)):
        first = bay.berths[0]
        then = blocks.closing(facts, first)
        closed = Node("location", first, "disabled") if then == NEXT_PASS else then
        return Link(node, "berths_closed", _("Every berth is disabled or blocked."), then=closed)
    if bay.free(usable):
        return Link(node, "berth_free", _("A berth is free."), then=NEXT_PASS)
    if ready := [row for row in facts.delivery_lines.values() if row.pace == Pace.AT_BERTH]:
        words = _("Every berth is taken until a crew takes its cart.")
        return Link(node, "berths_full", words, fixes=[Fix("hand-over", row.id, row.line_id) for row in ready])
    words = _("Every berth is taken.")
    if coming := next((row for row in facts.delivery_lines.values() if row.place_id in usable), None):
        return Link(node, "berths_full", words, then=Node("container", str(coming.handcart_id)))
    return Link(node, "berths_full", words, then=Node("location", usable[0]))

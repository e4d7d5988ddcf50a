"""What a scan at a station means, given how far the picker has got with the work in hand."""

import re
from typing import NamedTuple

from django.utils.translation import gettext as _

from dispatch.models import Action, Command
from outbound.orders.models import Order
from outbound.receipts.models import Receipt
from outbound.stations.models import Tote
from outbound.stations.services import totes
from warehouse.products import services as products
from wes_core.api.serializers import Code, validated
from wes_core.db.locks import writing
from wes_core.errors import BadInput, Conflict
from wes_site.dashboard.handheld import services
from wes_site.dashboard.handheld.walls import state_of
from wes_site.dashboard.handheld.work import handhelds

SLOT_LABEL = re.compile(r"SLOT-(\d{1,3})", re.IGNORECASE)


class Reading(NamedTuple):
    # container, product, tote, cleared, receipt, or confirmation: the page then sends the whole quantity.
    meaning: str
    detail: str = ""


@writing()
def read(
    scanned: str, by: str, msg_id: str = "", container: str = "", product: str = "", device: str = "", station: str = ""
) -> Reading:
    """`container` and `product` are the scans that this work has had already."""
    walls = [station, *(code for one in handhelds().filter(code=device) for code in one.serves)]
    named = _order_named(scanned, walls)
    if named and (tote := named.totes.filter(in_slot=True).first()) and state_of(named, tote) != "picking":
        totes.clear(tote.code, by)
        return Reading("cleared", _("Slot %(slot)d is clear.") % {"slot": named.slot})
    if not msg_id and device and Receipt.objects.filter(ref=scanned).exists():
        return Reading("receipt", services.receive_here(device, scanned, by))
    if not msg_id:
        raise Conflict("no_work", _("There is no work for %(code)s just now.") % {"code": scanned})
    command = services.command_of(msg_id)
    if not container:
        services.begin(command, scanned)
        return Reading("container")
    return _read_at_the_container(command, scanned, container, product, by)


def _order_named(scanned: str, walls: list[str]) -> Order | None:
    """By its tote. A slot's label names one only where the handheld serves a single wall."""
    if tote := Tote.objects.filter(code__iexact=scanned, in_slot=True, order__destination__in=walls).first():
        return tote.order
    if (label := SLOT_LABEL.fullmatch(scanned)) and len(set(filter(None, walls))) == 1:
        return Order.objects.filter(destination__in=walls, slot=int(label[1])).first()
    return None


def _read_at_the_container(command: Command, scanned: str, container: str, product: str, by: str) -> Reading:
    asked = command.message
    if "sku" in asked and products.matches(asked["sku"], scanned):
        return Reading("product")
    is_container = scanned.casefold() == container.casefold()
    if is_container and command.action == Action.PUT:
        services.require_product(command, product)
        return Reading("confirmation")
    if is_container:
        return Reading("container")
    label, in_a_slot = SLOT_LABEL.fullmatch(scanned), Tote.objects.filter(code__iexact=scanned, in_slot=True).first()
    if command.action == Action.PICK and (label or in_a_slot):
        if not (
            int(label[1]) == asked.get("slot") if label else in_a_slot and in_a_slot.order.order_id == asked["order_id"]
        ):
            message = _("Wrong slot. This goes into slot %(slot)s.")
            raise BadInput("wrong_slot", message % {"slot": asked.get("slot", "–")})
        services.require_product(command, product)
        services.tote_for(command)
        return Reading("confirmation")
    if services.lacks_tote(command) and not (products.identify(scanned) or services.lacks_product(command, product)):
        totes.put_in(asked["order_id"], validated(Code(), scanned, "tote"), by)
        return Reading("tote", _("Tote %(tote)s is in slot %(slot)d.") % {"tote": scanned, "slot": asked["slot"]})
    message = _("Wrong product: %(scanned)s is not %(sku)s. Check what you have taken.")
    raise BadInput("wrong_product", message % {"scanned": scanned, "sku": asked.get("sku", "–")})

"""A picker's answers. They go in as a controller's reports do, and so each takes effect once."""

from typing import Any

from django.utils.translation import gettext as _

from dispatch.fleet import pickers, reports
from dispatch.models import STATION_WORK, Action, Command, Report, ReportType, SignOn
from dispatch.states import Outcome
from dispatch.tasks import removal
from dispatch.tasks import services as tasks
from outbound.receipts.models import Receipt
from outbound.receipts.services import receipts
from outbound.stations.models import Tote
from outbound.stations.services import totes
from warehouse.models import Container, Kind, Stock, WriteOff
from warehouse.products import services as products
from warehouse.products.models import Sku
from warehouse.services.stations import stations
from warehouse.site import current_site
from wes_core import ids, limits
from wes_core.api.serializers import Code, validated
from wes_core.db.locks import writing
from wes_core.errors import BadInput, Conflict, NotFound
from wes_core.events.services import record
from wes_site.dashboard.handheld.work import handhelds

CONTAINER_MISSING = "container_missing"
# A count is doubted from this many units on, if that is also more than so many times the recorded stock.
DOUBTED_FROM, DOUBTED_FACTOR = 1000, 10
SMALLEST_BARCODE = 1_000_000  # An EAN-8 or UPC-E that begins with a zero.


def begin(command: Command, scanned: str) -> None:
    _require_container(command, scanned)
    if not command.outcome:
        _report(command, ReportType.STARTED)


def lacks_product(command: Command, product: str) -> bool:
    sku = command.message.get("sku", "")
    is_checked = command.action != Action.COUNT and products.describe([sku])[sku].barcodes
    return bool(is_checked and not (product and products.matches(sku, product)))


def require_product(command: Command, product: str) -> None:
    if lacks_product(command, product):
        raise BadInput("product_needed", _("Scan the product first."))


def _standing_tote(command: Command) -> Tote | None:
    return Tote.objects.filter(order__order_id=command.message.get("order_id"), in_slot=True).first()


def lacks_tote(command: Command) -> bool:
    """A pick that was taken back needs none, since its order may have left the wall."""
    station = stations(current_site()).get(command.message["start_point"])
    is_due = command.action == Action.PICK and "slot" in command.message and not (command.outcome or command.withdrawal)
    return bool(is_due and station and station.needs_totes and not _standing_tote(command))


def tote_for(command: Command) -> str:
    if lacks_tote(command):
        raise Conflict("tote_needed", _("Scan a tote into slot %(slot)d first.") % {"slot": command.message["slot"]})
    return tote.code if command.action == Action.PICK and (tote := _standing_tote(command)) else ""


@writing()
def tote_full(msg_id: str, tote: str, qty: int, by: str) -> str:
    """`qty` units of the pick in hand went in before it was full."""
    command = command_of(msg_id)
    if (standing := _standing_tote(command)) and standing.code == tote and command.action == Action.PICK:
        earlier = standing.order.totes.filter(last_step=command.step_id or 0).exclude(id=standing.id)
        if qty + sum(one.last_qty for one in earlier) >= (command.qty or 0):
            raise BadInput("bad_qty", _("If all of this pick fits, confirm it. Say that the tote is full at the next."))
        totes.full(tote, by, command.step_id, qty)
    return _("Tote %(tote)s is full. Take it out, and scan an empty one.") % {"tote": tote}


def set_presence(device: str, presence: str, by: str) -> str:
    if not handhelds().filter(code=device).exists():
        raise NotFound("unknown_device", _("There is no device %(code)s.") % {"code": device})
    if presence == "off":
        pickers.sign_off(SignOn.objects.filter(device=device), by)
        return _("You are signed off.")
    pickers.sign_on(device, by, on_break=presence == "break")
    return _("You are on a break.") if presence == "break" else _("You are signed on.")


@writing()
def finish(
    msg_id: str, scanned: str, qty: int, by: str, is_confirmed: bool = False, product: str = "", is_full: bool = False
) -> str:
    """Returns what to tell the picker."""
    command = command_of(msg_id)
    _require_container(command, scanned)
    pending = Report.objects.filter(msg_id=command.id, type=ReportType.FINISHED).first()
    if pending or command.outcome in (Outcome.FINISHED, Outcome.DONE_BY_HAND):
        recorded = pending.qty if pending else command.step and command.step.reported_qty
        if recorded not in (None, qty):
            message = _("This was already answered with %(qty)d. Ask a supervisor to correct the stock.")
            raise Conflict("already_answered", message % {"qty": recorded})
        return _("This was already recorded.")
    _require_plausible(command, qty, is_confirmed)
    if qty:
        require_product(command, product)
    is_receipt = "receipt_ref" in command.message
    reason = (receipts.FULL if is_full else receipts.NO_MORE) if is_receipt else ""
    _report(command, ReportType.FINISHED, qty=qty, picker=by, tote=tote_for(command) if qty else "", reason=reason)
    _log(command, by, ReportType.FINISHED, qty=qty)
    values = {"qty": qty, "sku": command.message.get("sku"), "asked": command.message.get("qty")}
    if command.outcome or command.withdrawal:
        return _("This work had been taken back. Your %(qty)d × %(sku)s is recorded: tell a supervisor.") % values
    if command.action == Action.COUNT:
        return _("Counted %(qty)d × %(sku)s.") % values if values["sku"] else _("This is recorded.")
    if is_receipt and is_full and qty < values["asked"]:
        return _("Put in %(qty)d × %(sku)s. Another container comes for the rest.") % values
    if command.action == Action.PUT:
        return _("Put in %(qty)d × %(sku)s.") % values
    if qty < values["asked"]:
        return _("Shortage recorded: %(qty)d of %(asked)d × %(sku)s.") % values
    return _("Picked %(qty)d × %(sku)s.") % values


@writing()
def count_also(msg_id: str, product: str, batch: str) -> str:
    """Something that the records do not have in this container. It gets a count of its own."""
    command = command_of(msg_id)
    if command.action != Action.COUNT or command.outcome or command.withdrawal or not command.task_id:
        raise Conflict("no_work", _("This work has already ended."))
    sku = products.identify(product) or validated(Code(), product, "product")
    if not any(model.objects.filter(sku=sku).exists() for model in (Sku, Stock, WriteOff)):
        message = _("No product is known as %(scanned)s. Set it aside, and tell a supervisor.")
        raise BadInput("wrong_product", message % {"scanned": product})
    tasks.add_count(command.task_id, sku, batch)
    return _("%(sku)s is counted next. Finish this count first.") % {"sku": sku}


@writing()
def receive_here(device: str, ref: str, by: str) -> str:
    if not (handheld := handhelds().filter(code=device).first()) or not handheld.serves:
        raise NotFound("unknown_device", _("There is no device %(code)s.") % {"code": device})
    if not (receipt := Receipt.objects.filter(ref=ref).first()):
        raise NotFound("not_found", _("There is no receipt %(ref)s.") % {"ref": ref})
    station = receipt.station_id if receipt.station_id in handheld.serves else handheld.serves[0]
    receipts.move_to(ref, str(station), by)
    return _("The containers for %(ref)s come to %(station)s.") % {"ref": ref, "station": station}


@writing()
def report_missing(msg_id: str, by: str) -> str:
    command = command_of(msg_id)
    answers = Report.objects.filter(msg_id=command.id, type__in=[ReportType.FINISHED, ReportType.FAILED])
    if command.outcome or answers.exists():
        return _("This work has already ended.")
    _report(command, ReportType.FAILED, reason=CONTAINER_MISSING)
    _log(command, by, ReportType.FAILED)
    return _("A supervisor is told that %(code)s is not here.") % {"code": command.message["container_code"]}


@writing()
def take_from_exit(scanned: str, by: str) -> str:
    containers = Container.objects.select_related("location")
    at_exits = containers.filter(location__kind=Kind.EXIT)
    container = containers.filter(code=scanned).first() or _only(list(at_exits.filter(code__iexact=scanned)[:2]))
    if not container:
        raise BadInput("unknown_container", _("There is no container %(code)s.") % {"code": scanned})
    if container.left_at:
        return _("%(code)s has already left.") % {"code": container.code}
    if not container.location or container.location.kind != Kind.EXIT:
        raise Conflict("not_at_exit", _("%(code)s is not at an exit.") % {"code": container.code})
    if container.held:
        message = _("Do not ship %(code)s: it is on hold (%(reason)s). Leave it at the exit, and tell a supervisor.")
        raise Conflict("container_held", message % {"code": container.code, "reason": container.hold_reason or "–"})
    removal.remove(container.code, by)
    return _("%(code)s was taken from %(exit)s.") % {"code": container.code, "exit": container.location_id}


def _only(found: list[Container]) -> Container | None:
    return found[0] if len(found) == 1 else None


def command_of(msg_id: str) -> Command:
    asked = Command.objects.filter(id=ids.parse(msg_id) or 0, action__in=STATION_WORK, device__in=handhelds())
    if not (command := asked.first()):
        raise NotFound("unknown_command", _("No handheld that is worked from this page was given this work."))
    return command


def _require_container(command: Command, scanned: str) -> None:
    """Caps Lock inverts the case that a scanner types, so case counts only where it tells two containers apart."""
    wanted = command.message["container_code"]
    if scanned != wanted and (scanned.casefold() != wanted.casefold() or Container.objects.filter(code=scanned)):
        message = _("That is %(scanned)s. Scan %(wanted)s.")
        raise BadInput("wrong_container", message % {"scanned": scanned, "wanted": wanted})


def _require_plausible(command: Command, qty: int, is_confirmed: bool) -> None:
    """A scanner types into the quantity field and presses Enter, just as a picker does."""
    if "receipt_ref" in command.message:
        _require_confirmed_surplus(command.message["qty"], qty, is_confirmed)
        return
    if qty and "sku" not in command.message:
        raise BadInput("bad_qty", _("Say first what you have found."))
    if qty < DOUBTED_FROM:
        return
    lot = {"container": command.message["container_code"], "sku": command.message["sku"]}
    recorded = sum(Stock.objects.filter(**lot).values_list("qty", flat=True))
    written_off = sum(WriteOff.objects.filter(**lot).values_list("missing_qty", flat=True))
    if qty <= min(limits.QUANTITY, DOUBTED_FACTOR * (recorded + written_off)):
        return
    _require_no_barcode(qty)
    if command.action == Action.COUNT and not is_confirmed:
        message = _("%(qty)d is far more than expected, and is not recorded yet. Correct it, or confirm it below.")
        raise Conflict("unlikely_qty", message % {"qty": qty})


def _require_confirmed_surplus(announced: int, qty: int, is_confirmed: bool) -> None:
    if qty > DOUBTED_FACTOR * announced:
        _require_no_barcode(qty)
    if qty > announced and not is_confirmed:
        message = _("%(qty)d is more than the %(asked)d announced, and is not recorded yet. Correct it, or confirm it.")
        raise Conflict("unlikely_qty", message % {"qty": qty, "asked": announced})


def _require_no_barcode(qty: int) -> None:
    if qty >= SMALLEST_BARCODE:
        message = _("%(qty)d looks like a barcode, and was not recorded. Type the number of units.")
        raise BadInput("bad_qty", message % {"qty": qty})


def _report(command: Command, kind: str, **values: Any) -> None:
    body = {"device_code": command.device_id, "msg_id": str(command.id), "type": kind} | values
    for rejection in reports.receive([body]):
        raise BadInput(rejection["code"], rejection["detail"])


def _log(command: Command, by: str, answer: str, **more: Any) -> None:
    about = {name: command.message.get(name) for name in ("device_code", "task_id", "container_code", "order_id")}
    record("handheld.answered", answer=str(answer), by=by, **about, **more)

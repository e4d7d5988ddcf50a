"""A cart passes to its crew at a berth, and comes back at an entry. Both are on record."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db.models import Q
from django.utils.translation import gettext as _

from dispatch.tasks import services as tasks
from outbound.deliveries import events
from outbound.deliveries.models import Handover, Line, Pace, PlannedLine
from outbound.deliveries.services import bay, endings, progress
from warehouse.models import Container, Kind, Location, Stock
from warehouse.services import containers
from wes_core import clock, ids
from wes_core.db.locks import writing
from wes_core.errors import BadInput, Conflict
from wes_core.events.services import Journal

APPROVE = "outbound.approve_handover"


class Checks(NamedTuple):
    """What was scanned or typed at the cart."""

    scanned: str = ""
    seal_no: str = ""
    crew: str = ""

    @classmethod
    def of(cls, values: dict[str, Any]) -> "Checks":
        return cls(*(values[name] for name in cls._fields))

    def contradict(self, seal_no: str, crew: str) -> bool:
        return self.seal_no not in ("", seal_no) or self.crew not in ("", crew)


@writing()
def hand_over(row_id: int, by: str, checks: Checks, clerk: str = "") -> PlannedLine:
    """Cart and crew are clear of the berth, or will be once a second person approves. A repeat changes nothing.

    `clerk` is the user name of the person for whom a token acts.
    """
    row = progress.detailed_rows().get(id=row_id)
    if row.pace < Pace.AT_BERTH:
        raise Conflict("not_at_berth", _("Line %(line)s is not at a berth.") % {"line": row.line_id})
    _require_own_cart(row, checks)
    earlier = Handover.objects.filter(trip=row).first()
    if row.pace == Pace.AT_BERTH:
        _record(row, by, checks, clerk, earlier)
    elif earlier and checks.contradict(earlier.seal_no, earlier.crew):
        message = _("Line %(line)s was handed over already, with another seal or crew.")
        raise Conflict("already_handed_over", message % {"line": row.line_id})
    return progress.detailed_rows().get(id=row_id)


def _record(row: PlannedLine, by: str, checks: Checks, clerk: str, earlier: Handover | None) -> None:
    _require_checks(checks, with_seal=True)
    _require_fresh_seal(row, checks.seal_no)
    _require_ready(row)
    needs_approval = bay.current_settings().require_approval
    person = _clerk(by, clerk, needs_approval)
    if earlier and needs_approval and earlier.clerk_id and _checks_of(earlier) == checks:
        return
    # A correction gets a new number, so that an approval of what stood here before does not pass for one of this.
    handover = Handover(next(ids.snowflakes(Handover)), trip=row, recorded_by=by, clerk=person)
    handover.cart_scanned, handover.seal_no, handover.crew = bool(checks.scanned), checks.seal_no, checks.crew
    handover.clerk_name = person.get_username() if person else ""
    if earlier:
        earlier.delete()
    if needs_approval:
        _save(handover, "delivery.approval_asked", sealNo=handover.seal_no, crew=handover.crew, by=by)
    else:
        _complete(handover)


def _checks_of(handover: Handover) -> Checks:
    return Checks(str(handover.trip.handcart_id) if handover.cart_scanned else "", handover.seal_no, handover.crew)


def _clerk(by: str, named: str, is_required: bool) -> User | None:
    kind, _colon, name = by.partition(":")
    username = name if kind == "user" else named
    person = User.objects.filter(username=username, is_active=True).first() if username else None
    if not person and (is_required or named):
        raise BadInput("clerk_required", _("Give as clerk the user name of the person who hands the cart over."))
    return person


def _require_own_cart(row: PlannedLine, checks: Checks) -> None:
    if checks.scanned and checks.scanned != row.handcart_id:
        message = _("%(scanned)s is not the cart of line %(line)s, which is %(cart)s.")
        raise Conflict(
            "wrong_cart", message % {"scanned": checks.scanned, "line": row.line_id, "cart": row.handcart_id}
        )
    codes = [code for code in (row.handcart_id, checks.seal_no, checks.crew) if code]
    if len(set(codes)) < len(codes):
        raise BadInput("scanned_twice", _("The cart, the seal and the crew cannot have the same code. Scan each once."))


def _require_checks(checks: Checks, with_seal: bool) -> None:
    settings = bay.current_settings()
    if settings.require_cart_scan and not checks.scanned:
        raise BadInput("cart_scan_required", _("This site requires the cart's scan."))
    if settings.require_seal and with_seal and not checks.seal_no:
        raise BadInput("seal_required", _("This site requires a seal number."))
    if settings.require_crew and not checks.crew:
        raise BadInput("crew_required", _("This site requires the crew's identity."))


def _require_fresh_seal(row: PlannedLine, seal_no: str) -> None:
    """A seal closes once. Its number may come round again, with a new roll."""
    recent = Handover.objects.filter(Q(returned_at=None) | Q(trip__plan__date=row.plan.date)).exclude(trip=row)
    if seal_no and (other := recent.detailed().filter(seal_no__iexact=seal_no).first()):
        message = _("The seal %(seal)s is on record for line %(line)s.")
        raise Conflict("seal_used", message % {"seal": seal_no, "line": other.trip})


def _require_ready(row: PlannedLine) -> None:
    cart = Container.objects.get(code=str(row.handcart_id))
    names = {"cart": cart.code, "line": row.line_id, "berth": row.berth}
    if cart.left_at:
        return
    if cart.held:
        raise Conflict("cart_held", _("The cart %(cart)s of line %(line)s is on hold.") % names)
    if not (cart.is_lost or cart.location_id == row.place_id) or tasks.busy_containers([cart.code]):
        raise Conflict("not_at_berth", _("The cart %(cart)s of line %(line)s is no longer at %(berth)s.") % names)


@writing()
def approve(receipt_no: int, by: str) -> Handover:
    """`by` has proved who they are. The cart leaves. A repeat changes nothing."""
    if not (handover := Handover.objects.detailed().filter(id=receipt_no).first()):
        message = _("No handover %(receipt)s awaits approval. It may have been corrected, or its line withdrawn.")
        raise Conflict("no_such_handover", message % {"receipt": receipt_no})
    if handover.handed_over_at:
        if handover.approved_by != by:
            message = _("Line %(lines)s was handed over already.")
            raise Conflict("already_handed_over", message % {"lines": handover.trip.line_id})
        return handover
    _require_second_person(handover, by)
    _require_checks(_checks_of(handover), with_seal=True)
    _require_ready(handover.trip)
    handover.approved_by = by
    _complete(handover)
    return handover


def _require_second_person(handover: Handover, by: str) -> None:
    kind, _colon, name = by.partition(":")
    person = User.objects.filter(username=name).first() if kind == "user" else None
    if not (person and person.has_perm(APPROVE)):
        raise Conflict("may_not_approve", _("%(name)s may not approve handovers.") % {"name": name})
    names = {one.casefold() for one in (person.get_username(), person.get_full_name()) if one}
    if person.pk == handover.clerk_id or names & {handover.clerk_name.casefold(), handover.crew.casefold()}:
        raise Conflict("same_person", _("A second person must approve: neither the clerk nor the crew."))


def _complete(handover: Handover) -> None:
    row = handover.trip
    lots = Stock.objects.filter(container=str(row.handcart_id)).order_by("sku", "batch")
    handover.stock = [{"sku": lot.sku, "batch": lot.batch or None, "qty": lot.qty} for lot in lots]
    endings.hand_over(row, handover.recorded_by)
    handover.handed_over_at = row.finished_at
    told = {"sealNo": handover.seal_no, "crew": handover.crew, "approvedBy": handover.approved_by}
    _save(handover, "delivery.handed_over", **told, by=handover.recorded_by)


def _save(handover: Handover, event: str, **data: Any) -> None:
    handover.save()
    journal = Journal()
    events.record_custody(journal, event, handover, **data)
    journal.save()


def last_handover(line_no: str, receipt_no: int | None = None) -> Handover:
    """Whatever its plan: a cart may be away for days."""
    if not Line.objects.filter(code=line_no).exists():
        raise BadInput("unknown_line", _("There is no line %(lines)s.") % {"lines": line_no})
    went = Handover.objects.filter(trip__line=line_no).exclude(handed_over_at=None).order_by("-id")
    named = went if receipt_no is None else went.filter(id=receipt_no)
    if not (handover := named.out().first() or named.first()):
        raise Conflict("not_handed_over", _("Line %(lines)s has not been handed over.") % {"lines": line_no})
    return handover


def entries() -> list[str]:
    return list(Location.objects.filter(kind=Kind.ENTRY, enabled=True).order_by("code").values_list("code", flat=True))


@writing()
def take_back(
    receipt_no: int, by: str, checks: Checks, location: str = "", note: str = "", stock: Sequence[Any] = ()
) -> Handover:
    """The cart comes in at an entry, unless it has been announced as a container. A repeat changes nothing."""
    handover = Handover.objects.detailed().get(id=receipt_no)
    row = handover.trip
    _require_own_cart(row, checks)
    if handover.returned_by:
        if checks.contradict(handover.return_seal_no, handover.return_crew):
            message = _("The return of line %(line)s is on record already, with another seal or crew.")
            raise Conflict("already_returned", message % {"line": row.line_id})
        return handover
    _require_checks(checks, with_seal=False)
    is_out = not handover.returned_at
    if stock and not is_out:
        raise Conflict("container_inside", _("%(code)s is in the building already.") % {"code": row.handcart_id})
    handover.returned_by, handover.return_note = by, note
    handover.return_seal_no, handover.return_crew = checks.seal_no, checks.crew
    _save_return(handover)
    if is_out:
        containers.arrive([{"code": row.handcart_id, "location": location or _only_entry(), "stock": list(stock)}])
    return handover


def _only_entry() -> str:
    if len(codes := entries()) != 1:
        raise BadInput("entry_needed", _("Name the entry at which the cart stands."))
    return codes[0]


def note_returns(codes: Collection[str]) -> None:
    """Call under the write lock, for containers that have come in."""
    for handover in Handover.objects.out().detailed().filter(trip__handcart__any_of=codes):
        _save_return(handover)


def _save_return(handover: Handover) -> None:
    handover.returned_at = handover.returned_at or clock.now()
    told = {"sealNo": handover.return_seal_no, "crew": handover.return_crew, "note": handover.return_note}
    _save(handover, "delivery.cart_returned", **told, by=handover.returned_by)

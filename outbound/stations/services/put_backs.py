"""Goods that an order no longer needs go back into stock: by a PUT at their station, or on a person's word."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from dispatch.engine_pass import Moment
from dispatch.models import Step, Task, TaskType
from dispatch.tasks import ownership
from dispatch.tasks import services as tasks
from dispatch.tasks.stations import served_stations, worked_from_page
from outbound.orders import alarms
from outbound.orders.models import TASK_ORIGIN, Allocation, Order
from outbound.stations.models import PutBack
from outbound.stations.services.contents import asked_back
from warehouse.models import Container, Kind
from warehouse.services.containers import open_inventory, require_inside
from warehouse.services.floor import layout
from warehouse.services.inventory import DATES
from warehouse.services.stations import stations
from warehouse.site import Site, current_site
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.errors import BadInput, Conflict
from wes_core.events.services import Journal

# A container that stands elsewhere is leaving, or is not where a vehicle should fetch it from.
FETCHED_FROM = (Kind.STORAGE, Kind.STATION, Kind.TRANSFER, Kind.ENTRY)
DETAILS = ("compartment", "outbound_at")  # Of a lot, which hold only in the container that it came from.


def _takes_puts(site: Site, station: str | None) -> bool:
    settings = stations(site).get(station or "")
    return bool(settings and (settings.put_commands or station in worked_from_page(site)))


def ask_for(order: Order, picked: Allocation, qty: int, journal: Journal) -> None:
    """`picked` says where the units came from. It is not stored if they never counted for the order."""
    lot = {name: getattr(picked, name) for name in ("container_id", "sku", "batch", "expires_at", "tote_id", *DETAILS)}
    put_back = PutBack.objects.create(
        order=order,
        allocation_id=picked.id,
        station_id=order.destination_id,
        qty=qty,
        received_at=picked.received_at or order.created_at,
        created_at=journal.now,
        **lot,
    )
    journal.record("order.put_back_due", **_facts(put_back), qty=qty)
    if not _takes_puts(current_site(), order.destination_id):
        _ask_a_person(put_back, journal)


def ask_for_lines(order: Order, units: Mapping[int, int], journal: Journal) -> None:
    """So many of each line's picked units, the last picked first. Whole containers come back by their own tasks."""
    if order.whole_containers or not any(units.values()):
        return
    left, returned = dict(units), asked_back([order.id])
    for picked in order.allocations.filter(line__any_of=units, picked_qty__gt=0).order_by("-id"):
        if qty := min(left[picked.line_id], (picked.picked_qty or 0) - returned[picked.id]):
            left[picked.line_id] -= qty
            ask_for(order, picked, qty, journal)


def _facts(put_back: PutBack) -> dict[str, Any]:
    lot = {"sku": put_back.sku, "batch": put_back.batch or None, "container_code": put_back.container_id}
    tote = put_back.tote.code if put_back.tote else None
    return {"put_back_id": put_back.id, "order_id": put_back.order.order_id, "tote": tote, **lot}


def _ask_a_person(put_back: PutBack, journal: Journal) -> None:
    put_back.by_person, put_back.step_id = True, None
    put_back.save()
    journal.raise_alarm(alarms.put_back_due(put_back))


# By command


@prepared
def _awaiting_a_put() -> QuerySet[PutBack, Any]:
    is_planned = Exists(Step.objects.filter(id=OuterRef("step_id"), ended_at=None))
    is_busy = Exists(Task.objects.unfinished().filter(container=OuterRef("container")))
    due = PutBack.objects.by_command().filter(~is_planned).annotate(is_busy=is_busy)
    return due.values_list("id", "station", "container", "container__location__kind", "step", "is_busy")


def to_see_to(moment: Moment) -> list[int]:
    """Those that need a trip, a new PUT because theirs was dropped, or a person after all."""
    if not (waiting := sorted(_awaiting_a_put())):
        return []
    manned, floor, due = served_stations(moment.site, moment.now), layout(moment.site), []
    queued = defaultdict[str, set[str]](set)
    for one in waiting:
        is_gone = not one.is_busy and one.container__location__kind not in FETCHED_FROM
        if one.step or is_gone or one.station not in manned or not _takes_puts(moment.site, one.station):
            due.append(one.id)
        elif manned[one.station] and len(queued[one.station]) < floor[one.station].capacity:
            queued[one.station].add(one.container)
            due += [] if one.is_busy else [one.id]
    return due


def _can_be_fetched(container: Container) -> bool:
    """Good units do not go into a held container, or into one that another app has taken."""
    is_in_place = container.location and container.location.kind in FETCHED_FROM
    return bool(is_in_place and not container.held and not ownership.busy_or_owned([container.code]))


def see_to(keys: Sequence[int], moment: Moment) -> None:
    served, journal, trips = served_stations(moment.site, moment.now), Journal(), dict[str, tasks.NewTask]()
    for put_back in (
        PutBack.objects.filter(id__any_of=keys).select_related("order", "container__location").order_by("id")
    ):
        station = str(put_back.station_id)
        if put_back.step_id:
            PutBack.objects.filter(id=put_back.id).update(step=None)
        elif station in served and _takes_puts(moment.site, station) and _can_be_fetched(put_back.container):
            what = (TaskType.OUTBOUND, put_back.container_id, station, put_back.order.priority, put_back.order.order_id)
            trips.setdefault(put_back.container_id, tasks.NewTask(*what, origin=TASK_ORIGIN, is_visit=True))
        else:
            _ask_a_person(put_back, journal)
    journal.save()
    tasks.create(list(trips.values()), moment.site)


@writing()
def count_put(step: Step, qty: int, by: str) -> None:
    """A PUT has ended, on time or late. A person is asked about what did not go in."""
    lot = {"container": step.container_id, "sku": step.sku, "batch": step.batch}
    candidates = list(PutBack.objects.open().filter(order__order_id=step.order_id, qty=step.qty or 0, **lot))
    if not (put_back := min(candidates, key=lambda one: (one.step_id != step.id, one.id), default=None)):
        return
    if repeat := Step.objects.filter(id=put_back.step_id or 0, ended_at=None).first():
        tasks.drop_steps({repeat.task_id: [repeat.id]})
    journal = Journal()
    if rest := put_back.qty - qty:
        remainder = PutBack.objects.get(id=put_back.id)
        remainder.pk, remainder.qty = None if qty else put_back.id, rest
        _ask_a_person(remainder, journal)
    if qty:
        put_back.qty = qty
        _finish(put_back, qty, by)
    journal.save()


# On a person's word


@writing()
def confirm(key: int, by: str, qty: int | None = None, container_code: str = "") -> None:
    """`qty` units are in the container again. Any others have shipped or are lost, and stay off the records."""
    put_back = PutBack.objects.get(id=key)
    qty, code = put_back.qty if qty is None else qty, container_code or put_back.container_id
    if put_back.finished_at:
        if (qty, code) != (put_back.put_qty, put_back.container_id):
            message = _("This was already confirmed, with %(qty)d in %(code)s.")
            raise Conflict("already_answered", message % {"qty": put_back.put_qty, "code": put_back.container_id})
        return
    if Step.objects.filter(id=put_back.step_id or 0, ended_at=None).exists():
        raise Conflict("put_back_in_hand", _("A picker has been asked to put this back. Settle that step instead."))
    if qty > put_back.qty:
        raise BadInput("bad_qty", _("Only %(asked)d were to be put in.") % {"asked": put_back.qty})
    if not (container := Container.objects.filter(code=code).first()):
        raise BadInput("unknown_container", _("There is no container %(code)s.") % {"code": code})
    if qty:
        require_inside(container)
    if code != put_back.container_id:
        put_back.container, put_back.compartment, put_back.outbound_at = container, "", None
    _finish(put_back, qty, by)


def _finish(put_back: PutBack, qty: int, by: str) -> None:
    code, dates = put_back.container_id, {name: getattr(put_back, name) for name in DATES}
    with open_inventory([code]) as inventory:
        if qty and not inventory[code].left_at:
            details = {name: getattr(put_back, name) for name in DETAILS}
            inventory.restore_lot(code, put_back.sku, put_back.batch, dates, **details)
            inventory.correct(
                code, put_back.sku, put_back.batch, qty, "put_back", dates, order_id=put_back.order.order_id, by=by
            )
        inventory.journal.record("order.put_back", **_facts(put_back), qty=qty, by=by)
        inventory.journal.close_alarm(alarms.put_back_subject(put_back.id))
        put_back.put_qty, put_back.finished_at = qty, inventory.journal.now
    put_back.save()

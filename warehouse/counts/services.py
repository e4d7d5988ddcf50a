"""Asking for counts, and what follows from their figures."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from warehouse.counts.models import CountDifference, CountRecord, DifferenceStatus
from warehouse.counts.rules import Verdict, judge
from warehouse.models import Container, Location, Stock, WriteOff
from warehouse.services.containers import open_inventory, require_inside
from warehouse.services.inventory import Inventory
from warehouse.site import Site
from wes_core import clock
from wes_core.db.locks import in_turns, parts_of, writing
from wes_core.errors import BadInput, Conflict
from wes_core.events.models import Alarm
from wes_core.events.services import record
from wes_core.messages import stored_message

DIFFERENCE_TEXT = gettext_noop(
    "%(container)s is recorded with %(recorded)d × %(sku)s, but the counts were %(counts)s. Approve the last count, or "
    "reject it. Until then the stock stays as recorded."
)


class Count(NamedTuple):
    container: str
    sku: str
    batch: str | None  # None: all batches together.
    figures: Sequence[int]  # Of this visit, the latest last.
    by: str
    task_id: str


def take(inventory: Inventory, count: Count, site: Site) -> Verdict:
    code, sku, batch, figures, by, task_id = count
    recorded = inventory.units(code, sku, batch)
    # A count that finds all that a short pick wrote off agrees with the record from before that pick.
    verdict = judge(figures, {recorded, recorded + inventory.missing(code, sku, batch)}, site.count_approval_above)
    about = {"container_code": code, "sku": sku, "batch": batch or None, "task_id": task_id, "by": by or None}
    inventory.journal.record("stock.counted", **about, qty=figures[-1], recorded=recorded, outcome=verdict.value)
    if verdict != Verdict.COUNT_AGAIN:
        inventory.supersede_differences(code, sku, batch)
    if verdict == Verdict.ACCEPTED:
        inventory.recount(code, sku, batch, figures[-1], task_id=task_id)
    elif verdict == Verdict.NEEDS_APPROVAL:
        inventory.recount(code, sku, batch, recorded)  # It has had the count that a short pick is owed.
        _ask_a_supervisor(inventory, count, recorded)
    return verdict


def _ask_a_supervisor(inventory: Inventory, count: Count, recorded: int) -> None:
    difference = CountDifference.objects.create(
        container_id=count.container,
        sku=count.sku,
        batch=count.batch or "",
        by_batch=count.batch is not None,
        recorded=recorded,
        counted=count.figures[-1],
        counts=list(count.figures),
        counted_by=count.by,
        created_at=inventory.journal.now,
    )
    goods, figures = f"{count.sku} ({count.batch})" if count.batch else count.sku, ", ".join(map(str, count.figures))
    words = stored_message(DIFFERENCE_TEXT, container=count.container, recorded=recorded, sku=goods, counts=figures)
    inventory.journal.raise_alarm(
        Alarm(kind="count_difference", subject=difference.alarm_subject, phrase=words, container_code=count.container)
    )


@writing()
def decide(key: int, status: DifferenceStatus, by: str) -> None:
    """Approval books the difference and not the figure, since picking has gone on."""
    difference = CountDifference.objects.get(id=key)
    if difference.status == status:
        return
    if difference.status != DifferenceStatus.OPEN:
        message = _("This difference is no longer open: %(status)s.")
        raise Conflict("already_answered", message % {"status": difference.get_status_display()})
    code, sku, batch = difference.container_id, difference.sku, difference.batch if difference.by_batch else None
    with open_inventory([code]) as inventory:
        inventory.close_difference(difference, status, by)
        if status == DifferenceStatus.APPROVED:
            qty = inventory.units(code, sku, batch) + difference.counted - difference.recorded
            inventory.recount(code, sku, batch, max(0, qty), by=by)


def ask(by: str, skus: Collection[str] = (), zone: str = "", containers: Collection[str] = ()) -> list[str]:
    """For the containers that fit all that is named. Asking again before the count changes nothing."""
    named = Container.objects.in_bulk(list(containers))
    for code in containers:
        if code not in named:
            raise BadInput("unknown_container", _("There is no container %(code)s.") % {"code": code})
        require_inside(named[code])
    if zone and not Location.objects.filter(zone=zone).exists():
        raise BadInput("unknown_zone", _("No location is in the zone %(zone)s.") % {"zone": zone})
    holding = {"container": OuterRef("code"), "sku__any_of": skus}
    wanted = Container.objects.filter(
        Q(code__any_of=containers) if containers else Q(),
        Exists(Stock.objects.filter(**holding)) | Exists(WriteOff.objects.filter(**holding)) if skus else Q(),
        # One that is away on a visit belongs to the slot that is kept for it.
        Q(location__zone=zone) | Q(claims__is_home=True, claims__location__zone=zone) if zone else Q(),
        left_at=None,
    )
    codes = list(wanted.order_by("code").values_list("code", flat=True).distinct())
    for part in in_turns(parts_of(codes)):
        with writing():
            waiting = CountRecord.objects.filter(container__any_of=part, asked_at__isnull=False)
            if new := sorted(set(part) - set(waiting.values_list("container", flat=True))):
                _note(new, asked_at=clock.now())
                record("count.asked", containers=new, by=by)
    return codes


@writing()
def withdraw(code: str) -> None:
    CountRecord.objects.filter(container=code).update(asked_at=None)


def note_sent(codes: Collection[str], now: datetime) -> None:
    _note(codes, sent_at=now, asked_at=None)


def note_counted(code: str, now: datetime) -> None:
    _note([code], counted_at=now, asked_at=None)


def _note(codes: Collection[str], **values: Any) -> None:
    records = [CountRecord(container_id=code, **values) for code in codes]
    CountRecord.objects.bulk_create(
        records, update_conflicts=True, unique_fields=["container"], update_fields=list(values)
    )

"""Applying versions of orders through `outbound`'s services."""

import math
import time
from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from ordersync import alarms
from ordersync.adapters.mapping import Reading
from ordersync.models import OrderSource, SyncedOrder
from ordersync.rules.versions import Verdict, Version, judge, placed
from ordersync.services import holds
from outbound.orders.models import HoldReason, Order
from outbound.orders.services import holds as order_holds
from outbound.orders.services import orders, revision
from outbound.orders.services.pruning import pruned_among
from warehouse.services.floor import layout
from wes_core import idempotency
from wes_core.db import bulk
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.errors import Conflict, Refusal
from wes_core.events.services import Journal
from wes_core.models import PrunedKey


@prepared
def _synced(code: str, upstream_ids: Collection[str]) -> QuerySet[SyncedOrder]:
    return SyncedOrder.objects.filter(source=code, upstream_id__any_of=upstream_ids)


@prepared
def _owners(order_ids: Collection[str]) -> QuerySet[SyncedOrder, Any]:
    return SyncedOrder.objects.filter(order_id__any_of=order_ids).values_list("order_id", "source")


class Intake:
    """Judges readings against what is stored. New orders are gathered, and submitted together by `save`."""

    def __init__(self, source: OrderSource, readings: Sequence[Reading]) -> None:
        sound = [reading for reading in readings if reading.version]
        self.source, self.by, self.floor, self.journal = source, f"source:{source.code}", layout(), Journal()
        self.synced = bulk.Rows(_synced(source.code, {reading.upstream_id for reading in sound}))
        self.known = {one.upstream_id: one for one in self.synced}
        for reading in sound:
            if known := self.known.get(reading.upstream_id):
                reading.body["order_id"] = known.order_id
        order_ids = {reading.body["order_id"] for reading in sound}
        self.owners, self.stored = dict(_owners(order_ids)), orders.stored_fingerprints(order_ids)
        self.new: dict[str, dict[str, Any]] = {}
        self.to_review: set[str] = set()

    def verdict(self, reading: Reading, version: Version, wins_ties: bool = False) -> Verdict:
        """Raises a refusal for what has to be set aside."""
        order_id, known = reading.body["order_id"], self.known.get(reading.upstream_id)
        if not known and order_id in self.owners:
            message = _("The id %(id)s belongs to an order from %(source)s. Give one of the sources a prefix.")
            raise Conflict("id_taken", message % {"id": order_id, "source": self.owners[order_id]})
        last = known.newest if known else None
        verdict = judge(placed(version, last, reading.repeated_until), last, self.stored.get(order_id), wins_ties)
        if verdict is Verdict.FOREIGN:
            message = _("Another order has the id %(id)s, and did not come from this source.")
            raise Conflict("id_taken", message % {"id": order_id})
        if verdict is Verdict.AMBIGUOUS:
            message = _("It differs from the version already taken, but has the same time. Replay it if it is newer.")
            raise Conflict("ambiguous_version", message)
        if verdict in (Verdict.CREATE, Verdict.REVISE):
            orders.check_end_point(self.floor, reading.body["end_point"])
        return verdict

    def apply(self, reading: Reading, version: Version, verdict: Verdict) -> None:
        order_id = reading.body["order_id"]
        if verdict is Verdict.CREATE:
            self.new[order_id], self.stored[order_id] = reading.body, version.fingerprint
        elif verdict is not Verdict.NOTE:
            self._change(reading, version, verdict)
        if not (known := self.known.get(reading.upstream_id)):
            known = SyncedOrder(order_id=order_id, source_id=self.source.code, upstream_id=reading.upstream_id)
            self.known[reading.upstream_id] = self.synced.add(known)
        else:
            version = placed(version, known.newest, reading.repeated_until)
        if version.hold:  # Its contents were not applied.
            version = version._replace(
                fingerprint=self.stored[order_id] if verdict is Verdict.HOLD else known.fingerprint
            )
        known.updated_at, known.fingerprint, known.canceled, known.hold = version

    def _change(self, reading: Reading, version: Version, verdict: Verdict) -> None:
        order_id = reading.body["order_id"]
        if order_id in self.new:
            orders.submit([self.new.pop(order_id)])
        self.to_review.add(reading.upstream_id)
        try:
            if pruned := pruned_among([order_id]).get(order_id):
                _require_no_change(pruned, version, verdict)
            elif verdict is Verdict.CANCEL:
                orders.cancel(order_id, self.by)
            elif verdict is Verdict.REVISE:
                self._revise(Order.objects.get(order_id=order_id), reading)
            elif verdict is Verdict.REVIVE:
                raise Conflict("order_finished", _("The source had already cancelled it."))
            elif version.hold == HoldReason.SHIPPED and Order.objects.filter(order_id=order_id, finished_at=None):
                message = _("It is on hold, because the source says that it has been shipped.")
                raise Conflict("shipped_at_source", message)
        except Conflict as conflict:
            self.journal.raise_alarm(alarms.too_late(self.source.code, order_id, conflict.detail))

    def _revise(self, order: Order, reading: Reading) -> None:
        try:
            revision.revise(reading.body, self.by)
        except Conflict as conflict:
            if _asks_the_same(order, reading):
                revision.amend(reading.body, self.by)
            elif order.finished_at or not revision.takes_away(order, reading.body):
                raise
            # What the source has booked as shipped may be what was picked here, and must not be put back.
            elif any(line["shipped_qty"] for line in reading.ordered) or not revision.reduce_to(reading.body, self.by):
                order_holds.hold(order.order_id, HoldReason.REDUCED)
                message = _("It is on hold, because less is wanted now. Cancel it, or release it to pick all of it.")
                raise Conflict(conflict.code, message) from None
        if order.hold_reason == HoldReason.REDUCED:
            order_holds.release(order.order_id, self.by, HoldReason.REDUCED)

    def save(self) -> None:
        if self.new:
            orders.submit(list(self.new.values()))
        self.synced.save()
        self.journal.save()
        holds.review(self.source.code, self.to_review)


def _require_no_change(pruned: PrunedKey, version: Version, verdict: Verdict) -> None:
    is_as_it_ended = {
        Verdict.HOLD: True,
        Verdict.CANCEL: pruned.was_canceled,
        Verdict.REVISE: version.fingerprint == pruned.fingerprint,
    }
    if not is_as_it_ended.get(verdict):
        raise idempotency.record_pruned(pruned.key)


def _asks_the_same(order: Order, reading: Reading) -> bool:
    """Only its priority, times, group or sequence of lines differ, or the source has booked what was picked here."""
    body, lines = reading.body, list(order.lines.values())
    if (order.end_point_id or "") != body["end_point"]:
        return False
    here, wanted = revision.quantities(lines), revision.quantities(body["lines"])
    picked = revision.quantities(line | {"qty": line["picked_qty"]} for line in lines)
    return here == wanted or (here == revision.quantities(reading.ordered) and here - wanted <= picked)


@writing()
def take(source: OrderSource, readings: Sequence[Reading], within_s: float = math.inf, wins_ties: bool = False) -> int:
    """Returns how many of the readings it got through, at least one. Each gets its `refusal` or `is_news`."""
    intake, until, done = Intake(source, readings), time.monotonic() + within_s, 0
    for reading in readings:
        done += 1
        if not (version := reading.version):
            continue
        try:
            verdict = intake.verdict(reading, version, wins_ties)
        except Refusal as refusal:
            reading.refusal = refusal
            continue
        if verdict is not Verdict.IGNORE:
            intake.apply(reading, version, verdict)
            reading.is_news = True
        if verdict in (Verdict.REVISE, Verdict.CANCEL, Verdict.HOLD) and time.monotonic() > until:
            break
    intake.save()
    return done

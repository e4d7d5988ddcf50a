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
from ordersync.rules.versions import Verdict, Version, judge
from outbound.orders.services import orders, revision
from warehouse.services.floor import layout
from wes_core.db import bulk
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.errors import Conflict, Refusal
from wes_core.events.services import Journal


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

    def verdict(self, reading: Reading, version: Version, wins_ties: bool = False) -> Verdict:
        """Raises a refusal for what has to be set aside."""
        order_id, known = reading.body["order_id"], self.known.get(reading.upstream_id)
        if not known and order_id in self.owners:
            message = _("The id %(id)s belongs to an order from %(source)s. Give one of the sources a prefix.")
            raise Conflict("id_taken", message % {"id": order_id, "source": self.owners[order_id]})
        verdict = judge(version, known.newest if known else None, self.stored.get(order_id), wins_ties)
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
            self._change(reading.body, verdict)
        if not (known := self.known.get(reading.upstream_id)):
            known = SyncedOrder(order_id=order_id, source_id=self.source.code, upstream_id=reading.upstream_id)
            self.known[reading.upstream_id] = self.synced.add(known)
        known.updated_at, known.fingerprint, known.canceled = version

    def _change(self, body: dict[str, Any], verdict: Verdict) -> None:
        order_id = body["order_id"]
        if order_id in self.new:
            orders.submit([self.new.pop(order_id)])
        try:
            if verdict is Verdict.CANCEL:
                orders.cancel(order_id, self.by)
            elif verdict is Verdict.REVISE:
                revision.revise(body, self.by)
            else:
                raise Conflict("order_finished", _("The source had already cancelled it."))
        except Conflict as conflict:
            self.journal.raise_alarm(alarms.too_late(self.source.code, order_id, conflict.detail))

    def save(self) -> None:
        if self.new:
            orders.submit(list(self.new.values()))
        self.synced.save()
        self.journal.save()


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
        if verdict in (Verdict.REVISE, Verdict.CANCEL) and time.monotonic() > until:
            break
    intake.save()
    return done

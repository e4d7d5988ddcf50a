"""The embedded back end. The write lock makes each step atomic."""

from collections.abc import Collection, Mapping

from django.db.models import Q, QuerySet

from polling.models import QueueEntry, SlotLease
from polling.queues.base import IMPOSSIBLE_LEASE_S, LEASE_S, Depth, LeasedCards
from polling.rules.checks import Check
from wes_core.db.bulk import Rows
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared


@prepared
def _entries_in_any_queue(iccids: Collection[str]) -> QuerySet[QueueEntry]:
    return QueueEntry.objects.filter(iccid__any_of=iccids)


def _entries(checks: Collection[Check], iccids: Collection[str]) -> list[QueueEntry]:
    """Given the type as well, SQLite would walk that whole queue instead of looking the cards up."""
    return [entry for entry in _entries_in_any_queue(iccids) if entry.type in checks]


@prepared
def _first_due(check: str) -> QuerySet[QueueEntry, float]:
    return QueueEntry.objects.filter(type=check).order_by("due").values_list("due", flat=True)[:1]


class TableQueues:
    def add(self, check: Check, due: Mapping[str, float]) -> None:
        if not due:
            return
        with writing():
            entries, missing = Rows(_entries([check], due)), dict(due)
            for entry in entries:
                entry.due = min(entry.due, missing.pop(entry.iccid))
            for iccid, time in missing.items():
                entries.add(QueueEntry(None, check.value, iccid, time))
            entries.save()

    def remove(self, checks: Collection[Check], iccids: Collection[str]) -> None:
        if found := [entry.id for entry in _entries(checks, iccids)]:
            with writing():
                QueueEntry.objects.filter(id__any_of=found).delete()

    @writing()
    def claim(self, check: Check, now: float, most: int) -> LeasedCards:
        due = QueueEntry.objects.filter(type=check, due__lte=now).order_by("due")
        found = list(due.values_list("id", "iccid", "due")[:most])
        QueueEntry.objects.filter(id__any_of=[key for key, _iccid, _due in found]).update(due=now + LEASE_S)
        return LeasedCards(check, now + LEASE_S, {iccid: time for _key, iccid, time in found})

    @writing()
    def requeue(self, claim: LeasedCards, due: Mapping[str, float]) -> None:
        entries = Rows(entry for entry in _entries([claim.check], due) if entry.due == claim.until)
        for entry in entries:
            entry.due = due[entry.iccid]
        entries.save()

    def earliest(self) -> dict[Check, float]:
        return {check: due for check in Check for due in _first_due(check.value)}

    def depth(self, check: Check, now: float) -> Depth:
        entries = QueueEntry.objects.filter(type=check)
        return Depth(entries.count(), entries.filter(due__lte=now).count())

    def is_intact(self) -> bool:
        return True

    def is_partly_lost(self) -> bool:
        return False

    def mark_intact(self) -> None:
        """A table loses nothing."""


class TableSlots:
    @writing()
    def take(self, holder: str, wanted: int, limit: int, now: float) -> int:
        SlotLease.objects.filter(Q(expires__lte=now) | Q(expires__gt=now + IMPOSSIBLE_LEASE_S)).delete()
        taken = max(0, min(wanted, limit - sum(SlotLease.objects.values_list("slots", flat=True))))
        if taken:
            SlotLease.objects.create(holder=holder, slots=taken, expires=now + LEASE_S)
        return taken

    @writing()
    def give_back(self, holder: str) -> None:
        SlotLease.objects.filter(holder=holder).delete()

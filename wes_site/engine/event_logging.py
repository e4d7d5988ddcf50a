"""What the engine writes to the log about tasks, so that one search for an id tells their story."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet

from dispatch.models import Command, Report
from wes_core.db.prepared import prepared
from wes_core.events.models import Event

logger = logging.getLogger(__name__)

IDS = ("task_id", "msg_id", "device_code", "container_code", "order_id")


@prepared
def _events_after(seq: int) -> QuerySet[Event]:
    return Event.objects.filter(seq__gt=seq).order_by("seq")[:5000]


def ids_of(item: Any) -> dict[str, Any]:
    """The log's fields for whatever a phase works on."""
    if isinstance(item, Command):
        return {"task_id": item.task_id, "msg_id": item.id, "device_code": item.device_id}
    return {name: getattr(getattr(item, "step", item), name, None) for name in IDS}


def log_reports(items: Sequence[Any]) -> None:
    def write() -> None:
        for report in items:
            logger.info("Report applied: %s", report.type, extra=ids_of(report))

    if logger.isEnabledFor(logging.INFO) and isinstance(items[0], Report):
        transaction.on_commit(write)


class EventLogger:
    """Reads the event log, which holds only what was committed, by whichever process."""

    def __init__(self) -> None:
        self._last: int | None = None

    @contextmanager
    def following(self) -> Iterator[None]:
        if not logger.isEnabledFor(logging.INFO):
            yield
            return
        if self._last is None:
            self._last = Event.objects.aggregate(last=Max("seq"))["last"] or 0
        yield
        for event in _events_after(self._last):
            ids = {name: event.data.get(name) for name in IDS}
            rest = {name: value for name, value in event.data.items() if name not in IDS}
            logger.info(event.type, extra=ids | {"seq": event.seq, "data": rest})
            self._last = event.seq

"""The events of one order, container or task, newest first, a page at a time."""

from collections.abc import Collection
from typing import NamedTuple

from django.db.models import QuerySet

from wes_core.events.models import Alarm, Event
from wes_site.dashboard.waiting.timelines.sentences import sentence

PAGE = 200


class TimelineEntry(NamedTuple):
    event: Event
    text: str

    @property
    def tone(self) -> str:
        kind, status = self.event.type, self.event.data.get("to")
        if kind in ("alarm.raised", "order.short", "container.held") or status == "EXCEPTION":
            return "trouble"
        return "minor" if kind == "task.step_finished" or status in ("POOLED", "DISPATCHED", "EXECUTING") else ""


class TimelinePage(NamedTuple):
    entries: list[TimelineEntry]
    older: int | None  # The `before` of the next page.


def of_order(order_id: str) -> QuerySet[Event]:
    return Event.objects.filter(order_id=order_id)


def of_container(code: str) -> QuerySet[Event]:
    return Event.objects.filter(container_code=code)


def of_tasks(task_ids: Collection[int], containers: Collection[str]) -> QuerySet[Event]:
    """The index leads with the container."""
    return Event.objects.filter(
        container_code__isnull=False, container_code__any_of=containers, task_id__any_of=task_ids
    )


def read(before: int | None, *sources: QuerySet[Event]) -> TimelinePage:
    """The numbers come from the indexes alone, and only one page of rows is fetched."""
    numbers: set[int] = set()
    for source in sources:
        earlier = source if before is None else source.filter(seq__lt=before)
        numbers.update(earlier.order_by("-seq").values_list("seq", flat=True)[: PAGE + 1])
    newest = sorted(numbers, reverse=True)[:PAGE]
    events = list(Event.objects.filter(seq__in=newest).order_by("-seq"))
    alarms = Alarm.objects.filter(id__in=[int(one.data["alarm_id"]) for one in events if one.type == "alarm.raised"])
    messages = {str(alarm.id): alarm.message for alarm in alarms}
    _drop_credit_for_settled_steps(events)
    entries = [TimelineEntry(event, sentence(event, messages.get(event.data.get("alarm_id")))) for event in events]
    return TimelinePage(entries, newest[-1] if len(numbers) > PAGE else None)


def _drop_credit_for_settled_steps(events: list[Event]) -> None:
    """Events stored by release 0.1.0 name the device that failed as the one that finished."""
    settled = {(one.task_id, one.at) for one in events if one.type == "task.settled"}
    for event in events:
        if event.type == "task.step_finished" and (event.task_id, event.at) in settled:
            event.data["device_code"] = None

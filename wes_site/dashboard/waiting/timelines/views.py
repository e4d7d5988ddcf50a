"""One page for each order, container and task."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from dispatch.models import ArchivedTask, Task, TaskType
from dispatch.states import Status
from dispatch.tasks.serializers import TaskSerializer
from outbound.orders.models import Allocation, Order
from warehouse.models import Container
from wes_core import clock, ids
from wes_core.events.models import Alarm
from wes_site.dashboard.access import shift_page
from wes_site.dashboard.waiting.chains import queries
from wes_site.dashboard.waiting.fixes.offers import Fix
from wes_site.dashboard.waiting.pages import live_page, not_found
from wes_site.dashboard.waiting.timelines import history
from wes_site.dashboard.waiting.timelines.axis import axis_of, moment

MOST_LINES = 500


def _before(request: HttpRequest) -> int | None:
    return ids.parse(request.GET.get("before", ""))


def _tasks_of(order: Order) -> dict[int, str]:
    """With their containers. A visit that another order sent for serves this one too."""
    served = Allocation.objects.filter(order=order, task_id__isnull=False).values_list("task_id", "container")
    on_its_way = Task.objects.unfinished().filter(
        container__in=order.allocations.filter(picked_qty=None).values("container")
    )
    own = Task.objects.filter(source_order_no=order.order_id)
    archived = ArchivedTask.objects.filter(orders__order_id=order.order_id).values_list("id", "container_code")
    return dict([*served, *archived, *own.values_list("id", "container"), *on_its_way.values_list("id", "container")])


@shift_page
def order(request: HttpRequest, order_id: str) -> HttpResponse:
    if not (row := Order.objects.filter(order_id=order_id).first()):
        return not_found(request, order_id)
    line_no, tasks = ids.parse(request.GET.get("line", "")), _tasks_of(row)
    sources = history.of_order(order_id), history.of_tasks(list(tasks), set(tasks.values()))
    context = {
        "order": row,
        "cancel": Fix("cancel-order", row.id),
        "lines": row.lines.order_by("line_no")[:MOST_LINES],
        "more_lines": max(0, row.lines.count() - MOST_LINES),
        "line_no": line_no,
        "chains": queries.of_order(row, line_no),
        "notices": Alarm.objects.open().filter(subject=f"order-change:{order_id}"),
        "history": history.read(_before(request), *sources),
    }
    return live_page(request, "waiting/order.html", context)


@shift_page
def container(request: HttpRequest, code: str) -> HttpResponse:
    if not (row := Container.objects.filter(code=code).first()):
        return not_found(request, code)
    context = {
        "container": row,
        "stock": row.stock.order_by("sku", "batch")[:MOST_LINES],
        "chains": queries.of_container(code),
        "notices": Alarm.objects.open().filter(container_code=code, is_notice=True),
        "history": history.read(_before(request), history.of_container(code)),
    }
    return live_page(request, "waiting/container.html", context)


@shift_page
def task(request: HttpRequest, task_id: str) -> HttpResponse:
    key = ids.parse(task_id) or 0
    if not (row := Task.objects.filter(id=key).first() or ArchivedTask.objects.filter(id=key).first()):
        return not_found(request, task_id)
    record: dict[str, Any] = TaskSerializer(row).data
    containers = {record["container_code"], *(step["container_code"] for step in record["steps"])}
    named = {record["source_order_no"], *(step["order_id"] for step in record["steps"])} - {None}
    context = {
        "task": record,
        "is_archived": isinstance(row, ArchivedTask),
        "type": TaskType[record["type"].upper()].label,
        "status": Status(record["status"]).label,
        "created_at": moment(record["created_at"]),
        "finished_at": row.finished_at,
        "orders": Order.objects.filter(order_id__in=named).order_by("order_id"),
        "axis": axis_of(record, clock.now()),
        "chains": [] if row.finished_at else queries.of_task(key),
        "history": history.read(_before(request), history.of_tasks([key], containers)),
    }
    return live_page(request, "waiting/task.html", context)

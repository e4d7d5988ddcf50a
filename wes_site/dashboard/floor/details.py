"""What the panel says of a thing on the map, and what the reader may do with it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django.db.models import Q
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from dispatch.fleet import steering
from dispatch.fleet.rules.devices import why_unfit
from dispatch.fleet.services import device_states, tracks
from dispatch.models import Command, Device, Task, UnknownVehicle
from dispatch.tasks.removal import tasks_handling
from dispatch.tasks.waiting import device_condition, waiting_of
from warehouse.models import Block, Claim, Container, Location, Path
from warehouse.services.floor import layout
from warehouse.site import current_site
from wes_core import clock, ids
from wes_core.events.models import Alarm
from wes_core.messages import translated
from wes_site.dashboard.floor.actions import adding, editing, operations

MOST_LISTED = 20

Context = dict[str, Any]


def location(request: HttpRequest, code: str) -> Context:
    place = get_object_or_404(Location, code=code)
    ends = [code, *filter(None, [place.behind_id])]
    blocks = Block.objects.filter(Q(location__in=ends) | (Q(zone=place.zone) & ~Q(zone="")))
    claims = Claim.objects.filter(location=code).exclude(container__location=code)
    standing, count = list(place.containers.order_by("code")[:MOST_LISTED]), place.containers.count()
    is_a_load = len(standing) == place.capacity == 1  # Whoever clicks a full slot means what is in it.
    return {
        "place": place,
        "count": count,
        "standing": standing,
        "load": _load(request, standing[0]) if is_a_load else None,
        "coming": claims.order_by("container").values_list("container", flat=True).distinct()[:MOST_LISTED],
        "served_by": [track.code for track in tracks(current_site()) if code in track.serves],
        "blocks": [(block, operations(request, block)) for block in blocks],
        "actions": [
            *([] if layout()[code].blocked else adding(request, Block, _("Block this location"), location=code)),
            *editing(request, place),
        ],
    }


def path(request: HttpRequest, code: str) -> Context:
    start, end = code, request.GET.get("to", "")
    link = get_object_or_404(Path, start=start, end=end)
    blocks = Block.objects.filter(path_from=min(start, end), path_to=max(start, end))
    block = [] if blocks else adding(request, Block, _("Block this path"), path_from=start, path_to=end)
    return {
        "path": link,
        "blocks": [(one, operations(request, one)) for one in blocks],
        "actions": [*block, *editing(request, link)],
    }


def device(request: HttpRequest, code: str) -> Context:
    row, site = get_object_or_404(Device, code=code), current_site()
    state = next(one for one in device_states(site, clock.now(), [row.type]) if one.code == code)
    unfit, view = why_unfit(state, site.min_battery), steering.views().get(code)
    commands = Command.objects.open().filter(device=code, cancels=None).select_related("task").order_by("id")
    loads = Container.objects.filter(device_code__gt="", device_code=code).order_by("code")
    alarms = list(Alarm.objects.open().filter(device_code=code).order_by("id")[:MOST_LISTED])
    tasks = [command.task for command in commands if command.task]
    # A device that has given up has no command, but its alarm names the task that needs a person.
    tasks += Task.objects.unfinished().filter(id__in=[alarm.task_id for alarm in alarms if alarm.task_id])
    # After a retry there is no such alarm either, but the load may still be on board.
    tasks += Task.objects.filter(id__in=tasks_handling([load.code for load in loads])).order_by("id")
    return {
        "device": row,
        "state": state,
        "unfit": unfit,
        "traffic": view,
        "trouble": view and view.trouble and translated(view.trouble),
        "condition": device_condition(replace(state, holding=None), unfit),  # Its loads have a row of their own.
        "commands": commands[:MOST_LISTED],
        "loads": loads[:MOST_LISTED],
        "alarms": alarms,
        "tasks": [_task(request, task) for task in list(dict.fromkeys(tasks))[:MOST_LISTED]],
        "actions": [*operations(request, row), *editing(request, row)],
    }


def unknown(request: HttpRequest, code: str) -> Context:
    row = get_object_or_404(UnknownVehicle, pk=ids.parse(code) or 0)
    return {
        "vehicle": row,
        "actions": [*adding(request, Device, _("Set it up"), heard=code), *operations(request, row)],
    }


def container(request: HttpRequest, code: str) -> Context:
    return {"load": _load(request, get_object_or_404(Container, code=code))}


KINDS: dict[str, Callable[[HttpRequest, str], Context]] = {
    "location": location,
    "path": path,
    "device": device,
    "unknown": unknown,
    "container": container,
}


def _load(request: HttpRequest, row: Container) -> Context:
    task = Task.objects.unfinished().filter(container=row).first()
    send = adding(request, Task, _("Send it somewhere"), container=row.code) if row.location_id and not task else []
    stock = row.stock.filter(qty__gt=0).order_by("sku", "batch")
    return {
        "container": row,
        "stock": stock[:MOST_LISTED],
        "more_stock": max(0, stock.count() - MOST_LISTED),
        "task": task and _task(request, task),
        "actions": [*send, *operations(request, row)],
    }


def _task(request: HttpRequest, task: Task) -> Context:
    steps = list(task.steps.order_by("seq_no"))
    orders = {task.source_order_no, *(step.order_id for step in steps)} - {""}
    return {
        "row": task,
        "waiting": waiting_of(task, steps, current_site().paused),
        "orders": sorted(orders)[:MOST_LISTED],
        "actions": operations(request, task),
    }

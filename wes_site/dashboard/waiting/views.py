"""The waiting page, the alarm page, and finding a thing by its code."""

from typing import Any

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from dispatch.models import ArchivedTask, Task
from outbound.deliveries.models import Handover, Line
from outbound.orders.models import Order
from warehouse.models import Container
from wes_core import ids
from wes_core.events.models import Alarm
from wes_site.dashboard.access import shift_page
from wes_site.dashboard.waiting.alarms.board import incidents
from wes_site.dashboard.waiting.chains import queries
from wes_site.dashboard.waiting.chains.links import KINDS
from wes_site.dashboard.waiting.page_urls import page_of
from wes_site.dashboard.waiting.pages import live_page, not_found

SHOWN_GROUPS = 100
SHOWN_ALARMS = 200
SHOWN_CLOSED = 20
SHOWN_MATCHES = 20
SHOWN_HANDOVERS = 30


@shift_page
def waiting(request: HttpRequest) -> HttpResponse:
    groups, count = queries.waiting_groups(SHOWN_GROUPS)
    context = {
        "stuck": [group for group in groups if group.root.needs_person],
        "passing": [group for group in groups if not group.root.needs_person],
        "more": count - len(groups),
    }
    return live_page(request, "waiting/waiting.html", context)


@shift_page
def delivery_line(request: HttpRequest, line_no: str) -> HttpResponse:
    if not (line := Line.objects.filter(code=line_no).first()):
        return not_found(request, line_no)
    handovers = Handover.objects.detailed().filter(trip__line=line).order_by("-id")[:SHOWN_HANDOVERS]
    context = {"line": line, "chains": queries.of_delivery_line(line_no), "handovers": handovers}
    return live_page(request, "waiting/line.html", context)


@shift_page
def alarms(request: HttpRequest) -> HttpResponse:
    shown = list(Alarm.objects.open().order_by("acknowledged_by", "-id")[:SHOWN_ALARMS])
    context = {
        "incidents": incidents(shown),
        "more": Alarm.objects.open().count() - len(shown),
        "closed": Alarm.objects.filter(closed_at__isnull=False).order_by("-id")[:SHOWN_CLOSED],
    }
    return live_page(request, "waiting/alarms.html", context)


@shift_page
def find(request: HttpRequest) -> HttpResponse:
    code = request.GET.get("q", "").strip()
    # No index serves a search that ignores case, so that comes second.
    found = _find(code, "exact") or _find(code, "iexact")
    if len(found) == 1:
        return redirect(found[0][2])
    return render(request, "waiting/found.html", {"code": code, "found": found}, status=200 if found else 404)


def _find(code: str, lookup: str) -> list[tuple[Any, Any, str]]:
    """The kind, the key and the page of each match."""

    def keys(model: Any, field: str) -> list[str]:
        return list(model.objects.filter(**{f"{field}__{lookup}": code}).values_list(field, flat=True)[:SHOWN_MATCHES])

    is_task = Q(id=ids.parse(code) or 0) | Q(ref=code)
    matches: dict[str, list[Any]] = {
        "order": keys(Order, "order_id"),
        "container": keys(Container, "code"),
        "delivery_line": keys(Line, "code"),
        "task": [
            key for model in (Task, ArchivedTask) for key in model.objects.filter(is_task).values_list("id", flat=True)
        ],
    }
    return [(KINDS[kind], key, str(page_of(kind, key))) for kind, found in matches.items() for key in found]

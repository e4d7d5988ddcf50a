from typing import Any

from django.contrib.auth.decorators import permission_required
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_POST

from dispatch.fleet.services import set_site_paused
from dispatch.tasks.waiting import CONDITIONS
from warehouse.site import current_site
from wes_core import ids, limits
from wes_core.adminkit import actor
from wes_core.events.models import Event
from wes_core.events.serializers import EventSerializer
from wes_site.dashboard.access import shift_page
from wes_site.dashboard.floor.details import KINDS
from wes_site.dashboard.floor.floor_map import floor_map
from wes_site.dashboard.floor.rules import BUCKET_S
from wes_site.dashboard.floor.search import find

SHOWN_MESSAGES = 30
FIRST_MATCHES = 12


def _texts() -> dict[str, str]:
    return {
        "order.completed": _("Order %(order_id)s is complete."),
        "order.short": _("Order %(order_id)s is short of stock."),
        "order.canceled": _("Order %(order_id)s was cancelled."),
        "task.completed": _("Task %(ref)s is complete: %(container_code)s."),
        "level": _("Level %(level)s"),
        "carrying": _("carrying %(code)s"),
        "working": _("working"),
        "idle": _("idle"),
        "moreDevices": _("Search finds the others: %(count)s."),
        "noMatch": _("Nothing on the floor has this code."),
        "noAnswer": _("Berthline did not answer. Try again."),
        "moreMatches": _("Show more (%(count)s)"),
        "gone": _("This is no longer on record."),
    } | {cause: str(words) for cause, words in CONDITIONS.items()}


@shift_page
def dashboard(request: HttpRequest) -> HttpResponse:
    last = Event.objects.order_by("-seq").values_list("seq", flat=True).first() or 0
    recent = Event.objects.filter(type="order.completed", seq__lte=last).order_by("-seq")[:SHOWN_MESSAGES]
    start: dict[str, Any] = {
        "after": last,
        "recent": EventSerializer(recent, many=True).data[::-1],
        "shownMessages": SHOWN_MESSAGES,
        "timeZone": current_site().timezone,
        "bucketS": BUCKET_S,
        "texts": _texts(),
    }
    return render(request, "dashboard.html", {"start": start})


@shift_page
@gzip_page
def floor_plan(request: HttpRequest) -> HttpResponse:
    return HttpResponse(floor_map(current_site()).document, content_type="application/json")


@shift_page
def details(request: HttpRequest) -> HttpResponse:
    if (kind := request.GET.get("kind", "")) not in KINDS:
        raise Http404
    return render(request, f"floor/{kind}.html", KINDS[kind](request, request.GET.get("code", "")))


@shift_page
def search(request: HttpRequest) -> HttpResponse:
    limit = ids.parse(request.GET.get("limit", "")) or FIRST_MATCHES
    return JsonResponse(find(request.GET.get("q", "")[: limits.TEXT_LENGTH], limit))


@require_POST
@shift_page
@permission_required("core.change_site", raise_exception=True)
def pause(request: HttpRequest) -> HttpResponse:
    wanted = request.POST.get("paused")
    set_site_paused(wanted in ("yes", "stop"), actor(request), stop=wanted == "stop")
    return HttpResponse(status=204)

from typing import Any

from django.contrib.admin.views.decorators import staff_member_required
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from dispatch.services.fleet import set_site_paused
from wes_site.core.operations import actor
from wes_site.core.services import current_site
from wes_site.dashboard import snapshot
from wes_site.events.models import Event
from wes_site.events.serializers import EventSerializer

SHOWN_MESSAGES = 30


def _texts() -> dict[str, str]:
    return {
        "order.completed": _("Order %(order_id)s is complete."),
        "order.short": _("Order %(order_id)s is short of stock."),
        "order.canceled": _("Order %(order_id)s was cancelled."),
        "task.completed": _("Task %(ref)s is complete: %(container_code)s."),
        "level": _("Level %(level)s"),
    }


@never_cache
@staff_member_required
def dashboard(request: HttpRequest) -> HttpResponse:
    last = Event.objects.order_by("-seq").values_list("seq", flat=True).first() or 0
    recent = Event.objects.filter(type="order.completed", seq__lte=last).order_by("-seq")[:SHOWN_MESSAGES]
    start: dict[str, Any] = {
        "after": last,
        "recent": EventSerializer(recent, many=True).data[::-1],
        "shownMessages": SHOWN_MESSAGES,
        "timeZone": current_site().timezone,
        "texts": _texts(),
    }
    return render(request, "dashboard.html", {"start": start})


@never_cache
@staff_member_required
def floor_plan(request: HttpRequest) -> HttpResponse:
    return JsonResponse(snapshot.floor_plan())


@require_POST
@staff_member_required
@permission_required("core.change_site", raise_exception=True)
def pause(request: HttpRequest) -> HttpResponse:
    set_site_paused(request.POST.get("paused") == "yes", actor(request))
    return redirect("dashboard")

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from warehouse.services.stations import stations
from warehouse.site import current_site
from wes_core.accounts.groups import SEE_THE_FLOOR
from wes_core.adminkit import actor
from wes_core.api.problems import answer_exception, problem
from wes_core.api.serializers import Input, validated
from wes_core.errors import Refusal
from wes_core.files import parse_json
from wes_core.outages import OUTAGES
from wes_site.dashboard.access import shift_page
from wes_site.dashboard.handheld import barcodes, scanning, services
from wes_site.dashboard.handheld.serializers import (
    FinishInput,
    FoundInput,
    JobInput,
    PresenceInput,
    ReceiveInput,
    ScanInput,
    TakeInput,
    ToteFullInput,
)
from wes_site.dashboard.handheld.work import handhelds

MAY_WORK = "dispatch.change_step"

Act = Callable[[dict[str, Any], str], str | scanning.Reading]


@shift_page
def station(request: HttpRequest, is_receiving: bool = False) -> HttpResponse:
    """A handheld's work, or a station's wall and work for those who only watch."""
    choices, walls, code = list(handhelds()), stations(current_site()), request.GET.get("device")
    if not code and request.GET.get("station") in walls:
        return render(request, "handheld/station.html", {"station": request.GET["station"]})
    code = code or request.GET.get("station")
    chosen = [one for one in choices if one.code == code] if code else choices
    if len(chosen) == 1:
        shown = {"device": chosen[0], "has_others": len(choices) > 1, "is_receiving": is_receiving}
        return render(request, "handheld/station.html", shown)
    page = {"choices": choices, "stations": list(walls), "unknown": code}
    return render(request, "handheld/choose.html", page, status=404 if code else 200)


@shift_page
def label_sheet(request: HttpRequest) -> HttpResponse:
    slots = max((one.slots for one in stations(current_site()).values()), default=0)
    return render(request, "handheld/labels.html", {"groups": barcodes.sheet(slots)})


@shift_page
def exits(request: HttpRequest) -> HttpResponse:
    return render(request, "handheld/exits.html")


def answer(shape: type[Input]) -> Callable[[Act], Callable[[HttpRequest], Any]]:
    """Takes JSON from a person who is logged in, and gives a sentence for them or a problem."""

    def as_view(act: Act) -> Callable[[HttpRequest], Any]:
        @require_POST
        @wraps(act)
        def view(request: HttpRequest) -> HttpResponse | None:
            try:
                if not (request.user.is_staff and request.user.has_perms([SEE_THE_FLOOR, MAY_WORK])):
                    return problem(403, "permission_denied", _("Log in as somebody who may do this."))
                told = act(validated(shape(), parse_json(request.body)), actor(request))
                return JsonResponse({"detail": told} if isinstance(told, str) else told._asdict())
            except (Refusal, *OUTAGES) as error:
                return answer_exception(error, None)

        return view

    return as_view


@answer(ScanInput)
def scan(body: dict[str, Any], by: str) -> scanning.Reading:
    return scanning.read(**body, by=by)


@answer(PresenceInput)
def presence(body: dict[str, Any], by: str) -> str:
    return services.set_presence(**body, by=by)


@answer(ToteFullInput)
def tote_full(body: dict[str, Any], by: str) -> str:
    return services.tote_full(**body, by=by)


@answer(FinishInput)
def finish(body: dict[str, Any], by: str) -> str:
    return services.finish(**body, by=by)


@answer(FoundInput)
def found(body: dict[str, Any], by: str) -> str:
    return services.count_also(**body)


@answer(ReceiveInput)
def receive_here(body: dict[str, Any], by: str) -> str:
    return services.receive_here(**body, by=by)


@answer(JobInput)
def missing(body: dict[str, Any], by: str) -> str:
    return services.report_missing(**body, by=by)


@answer(TakeInput)
def take(body: dict[str, Any], by: str) -> str:
    return services.take_from_exit(**body, by=by)

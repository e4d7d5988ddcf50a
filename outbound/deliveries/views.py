"""The delivery board: its page, the part of it that is fetched anew after each event, and its buttons."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.admin.views.decorators import staff_member_required
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from outbound.deliveries import board
from outbound.deliveries.models import LineType
from outbound.deliveries.serializers import (
    ApprovalInput,
    CallInput,
    HandoverInput,
    ReturnInput,
    StartInput,
    TripInput,
    WithdrawalInput,
)
from outbound.deliveries.services import calls, custody, endings, progress
from wes_core.accounts.groups import SEE_THE_FLOOR
from wes_core.adminkit import actor
from wes_core.api.problems import answer_exception, problem
from wes_core.api.serializers import Input, validated
from wes_core.audit import log
from wes_core.audit.changes import FieldChange, stored_value
from wes_core.errors import Refusal
from wes_core.files import parse_json
from wes_core.outages import OUTAGES

RUN, WITHDRAW = "outbound.run_delivery", "outbound.change_plannedline"

Handler = Callable[[dict[str, Any], str], object]


@never_cache
@staff_member_required
@permission_required(SEE_THE_FLOOR, raise_exception=True)
def page(request: HttpRequest) -> HttpResponse:
    return render(request, "deliveries/board.html", board.read() | {"entries": custody.entries()})


@never_cache
@staff_member_required
@permission_required(SEE_THE_FLOOR, raise_exception=True)
def state(request: HttpRequest) -> HttpResponse:
    return render(request, "deliveries/state.html", board.read())


@translation.override(None)
def _asked_for(body: dict[str, Any]) -> list[FieldChange]:
    if "lineType" in body:
        return [
            {"label": gettext_noop("line type"), "new": stored_value("lineType", body["lineType"], LineType.choices)}
        ]
    if "lineNo" not in body and "receiptNo" in body:
        return [{"label": gettext_noop("receipt number"), "new": str(body["receiptNo"])}]
    return [{"label": gettext_noop("line"), "new": ", ".join(info["lineNo"] for info in body.get("lineInfos", [body]))}]


def button(permission: str, shape: type[Input], label: Any) -> Callable[[Handler], Callable[[HttpRequest], Any]]:
    """Takes the API's body and gives its refusals, but for a person who is logged in. An approval is its signer's."""

    def as_view(act: Handler) -> Callable[[HttpRequest], Any]:
        @require_POST
        @wraps(act)
        def view(request: HttpRequest) -> HttpResponse | None:
            try:
                if not (request.user.is_staff and request.user.has_perm(permission)):
                    return problem(403, "permission_denied", _("Log in as somebody who may do this."))
                body = validated(shape(context={"request": request}), parse_json(request.body))
                with log.action(body.get("by", actor(request)), label, changes=_asked_for(body)):
                    act(body, actor(request))
            except (Refusal, *OUTAGES) as error:
                return answer_exception(error, None)
            return HttpResponse(status=204)

        return view

    return as_view


@button(RUN, StartInput, gettext_noop("Start the delivery"))
def start(body: dict[str, Any], by: str) -> None:
    calls.start(body["lineType"], by, body["day"])


@button(RUN, CallInput, gettext_noop("Call lines"))
def call(body: dict[str, Any], by: str) -> None:
    calls.call([info["lineNo"] for info in body["lineInfos"]], by, body["day"])


@button(RUN, HandoverInput, gettext_noop("Hand over"))
def hand_over(body: dict[str, Any], by: str) -> None:
    custody.hand_over(progress.trip(body["lineNo"], body["day"], body["trip"]).id, by, custody.Checks.of(body))


@button(RUN, ApprovalInput, gettext_noop("Approve the handover"))
def approve(body: dict[str, Any], by: str) -> None:
    custody.approve(body["receiptNo"], body["by"])


@button(RUN, ReturnInput, gettext_noop("Record the return"))
def take_back(body: dict[str, Any], by: str) -> None:
    went = custody.last_handover(body["lineNo"], body["receiptNo"])
    custody.take_back(went.id, by, custody.Checks.of(body), body["location"], body["note"], body["stock"])


@button(RUN, TripInput, gettext_noop("Send out again"))
def next_trip(body: dict[str, Any], by: str) -> None:
    calls.add_trip(body["lineNo"], by, body["day"], body["trip"])


@button(WITHDRAW, WithdrawalInput, gettext_noop("Withdraw"))
def withdraw(body: dict[str, Any], by: str) -> None:
    endings.withdraw_line(body["lineNo"], by, body["day"], body["outPace"], body["trip"])

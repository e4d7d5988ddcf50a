"""Errors as RFC 9457 problem JSON."""

import logging
import sys
from http import HTTPStatus
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _
from django.views import defaults
from rest_framework import exceptions

from wes_core import limits
from wes_core.api.serializers import faults
from wes_core.django_internals import keep_out_of_the_log
from wes_core.errors import Refusal
from wes_core.outages import OUTAGES, note_outage

logger = logging.getLogger(__name__)


def problem(status: int, code: str, detail: str, **more: Any) -> JsonResponse:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "code": code, "detail": detail}
    answer = JsonResponse(body | more, status=status, content_type="application/problem+json")
    keep_out_of_the_log(answer)  # Or each probe during an outage is an error in the log.
    return answer


def body_too_large() -> JsonResponse:
    return problem(413, "body_too_large", _("A body may have %(most)d MB.") % {"most": limits.BODY_BYTES >> 20})


def answer_exception(error: Exception, context: Any) -> HttpResponse | None:
    if isinstance(error, Refusal):
        return problem(error.status, error.code, error.detail)
    if isinstance(error, Http404):
        return problem(404, "not_found", _("There is no such record."))
    if isinstance(error, exceptions.APIException):
        answer = problem(error.status_code, error.default_code, "\n".join(faults(error.detail)))
        if error.status_code == 401:
            answer["WWW-Authenticate"] = "Bearer"
        return answer
    if isinstance(error, OUTAGES):
        return unavailable(error)
    return None


def unavailable(error: BaseException) -> HttpResponse:
    logger.warning("A request failed on an outage: %s", error)
    note_outage(error)
    answer = problem(503, "unavailable", _("The database or Redis did not answer. Send the same request again."))
    answer["Retry-After"] = "1"
    return answer


def is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem(400, "bad_request", _("The request cannot be read, or its host is not the one in WES_PUBLIC_URL."))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_api(request):
        return problem(404, "not_found", _("There is no such call. Addresses have no trailing slash."))
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    if isinstance(error := sys.exception(), OUTAGES):
        answer = unavailable(error)
        if not is_api(request) and "text/html" in request.headers.get("Accept", ""):
            answer.content = _("Berthline cannot use its database or Redis just now. Reload this page in a moment.")
            answer["Content-Type"], answer["Content-Length"] = "text/plain; charset=utf-8", len(answer.content)
        return answer
    if is_api(request):
        return problem(500, "server_error", _("Berthline failed. The cause is in its log."))
    return defaults.server_error(request)

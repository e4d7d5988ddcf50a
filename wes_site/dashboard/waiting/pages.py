"""Responses that the waiting, alarm and timeline pages share."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from wes_site.engine import heartbeat


def live_page(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """Reasons and alarms come from the engine, so without it they are old."""
    return render(request, template, context | {"engine_is_up": heartbeat.is_up("engine")})


def not_found(request: HttpRequest, code: str) -> HttpResponse:
    return render(request, "waiting/found.html", {"code": code}, status=404)

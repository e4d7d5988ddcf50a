"""What every page here shares."""

from collections.abc import Callable
from typing import Any

from django.contrib.admin.views.decorators import staff_member_required
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from wes_site.engine import vitals

View = Callable[..., HttpResponse]


def shift_page(view: View) -> View:
    return never_cache(staff_member_required(permission_required("dispatch.view_task", raise_exception=True)(view)))


def live_page(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """Reasons and alarms come from the engine, so without it they are old."""
    return render(request, template, context | {"engine_is_up": vitals.is_up("engine")})


def nothing_called(request: HttpRequest, code: str) -> HttpResponse:
    return render(request, "why/found.html", {"code": code}, status=404)

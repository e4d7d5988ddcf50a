"""Whether each part of a running site is up."""

import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _

from wes_site.core import clock, live
from wes_site.core.http.problems import OUTAGES, problem
from wes_site.core.models import Pulse
from wes_site.engine.jobs import WORKERS

ENGINE_SILENT_S = 10
WORKERS_SILENT_S = 20


def engine_is_alive() -> None:
    live.state().write("pulses", {"engine": [time.time()]})


def engine_is_up() -> bool:
    return time.time() - live.state().read("pulses").get("engine", [0])[0] < ENGINE_SILENT_S


def workers_silent_s() -> float:
    pulse = Pulse.objects.filter(name=WORKERS).first()
    return (clock.now() - pulse.at).total_seconds() if pulse else float("inf")


def _passes(check: Callable[[], object]) -> bool:
    try:
        return bool(check())
    except OUTAGES:
        return False


def healthz(request: HttpRequest) -> HttpResponse:
    checks: dict[str, Callable[[], object]] = {
        "database": lambda: Pulse.objects.count() >= 0,
        "engine": engine_is_up,
        "workers": lambda: workers_silent_s() < WORKERS_SILENT_S,
    }
    if client := live.redis_client():
        checks["redis"] = client.ping
    if down := [name for name, check in checks.items() if not _passes(check)]:
        return problem(503, "unavailable", _("Down: %(names)s.") % {"names": ", ".join(down)}, down=down)
    return JsonResponse({"up": ["web", *checks]})

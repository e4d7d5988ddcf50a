"""Whether each part of a running site is up."""

import math
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _

from wes_site.core import clock, live
from wes_site.core.http.problems import OUTAGES, problem
from wes_site.core.jobs import Queue
from wes_site.core.models import Pulse

ENGINE_SILENT_S = 10
FLOOR_SILENT_S = 15
# Longer than a job may run, so that workers that are merely busy are left alone.
STALLED_AFTER_S = 60


def engine_is_alive() -> None:
    live.state().write("pulses", {"engine": [time.time()]})


def engine_is_up() -> bool:
    return time.time() - live.state().read("pulses").get("engine", [0])[0] < ENGINE_SILENT_S


def silent_s() -> dict[Queue, float]:
    """How long ago each queue last finished a job."""
    pulses = dict(Pulse.objects.values_list("name", "at"))
    return {queue: (clock.now() - pulses[queue]).total_seconds() if queue in pulses else math.inf for queue in Queue}


def workers_are_up() -> bool:
    silent = silent_s()
    return silent[Queue.FLOOR] < FLOOR_SILENT_S and max(silent.values()) < STALLED_AFTER_S


def _passes(check: Callable[[], object]) -> bool:
    try:
        return bool(check())
    except OUTAGES:
        return False


def healthz(request: HttpRequest) -> HttpResponse:
    checks: dict[str, Callable[[], object]] = {
        "database": lambda: Pulse.objects.count() >= 0,
        "engine": engine_is_up,
        "workers": workers_are_up,
    }
    if client := live.redis_client():
        checks["redis"] = client.ping
    if down := [name for name, check in checks.items() if not _passes(check)]:
        return problem(503, "unavailable", _("Down: %(names)s.") % {"names": ", ".join(down)}, down=down)
    return JsonResponse({"up": ["web", *checks]})

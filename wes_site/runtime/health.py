"""Whether each part of a running site is up."""

import math
import shutil
from collections.abc import Callable

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _

from wes_core import clock, live
from wes_core.api.problems import problem
from wes_core.db.read_only import require_writable
from wes_core.jobs import Queue
from wes_core.models import WorkerHeartbeat
from wes_core.outages import OUTAGES, disk_was_just_full
from wes_site.engine import heartbeat

LEAST_FREE_BYTES = 2**20
FLOOR_SILENT_S = 15
# Longer than a job may run, so that workers that are merely busy are left alone.
STALLED_AFTER_S = 60


def disk_has_room() -> bool:
    """PostgreSQL's disk cannot be seen from here, so it is judged by the writes that it refuses."""
    if connection.vendor == "sqlite":
        return shutil.disk_usage(settings.DATA_DIR).free >= LEAST_FREE_BYTES
    return not disk_was_just_full()


def silent_s() -> dict[Queue, float]:
    """How long ago each queue last finished a job."""
    heartbeats = dict(WorkerHeartbeat.objects.values_list("name", "at"))
    return {
        queue: (clock.now() - heartbeats[queue]).total_seconds() if queue in heartbeats else math.inf for queue in Queue
    }


def workers_are_up() -> bool:
    silent = silent_s()
    return silent[Queue.FLOOR] < FLOOR_SILENT_S and max(silent.values()) < STALLED_AFTER_S


def database_is_up() -> bool:
    require_writable()
    return WorkerHeartbeat.objects.count() >= 0


def _failing_phases() -> list[str]:
    try:
        return heartbeat.failing_phases()
    except OUTAGES:
        return []  # `engine` is down then.


def _passes(check: Callable[[], object]) -> bool:
    try:
        return bool(check())
    except OUTAGES:
        return False


def parts() -> dict[str, bool]:
    checks: dict[str, Callable[[], object]] = {
        "database": database_is_up,
        "disk": disk_has_room,
        "engine": lambda: heartbeat.is_up("engine"),
        "phases": lambda: not _failing_phases(),
        "workers": workers_are_up,
    }
    if client := live.redis_client():
        checks["redis"] = client.ping
    return {name: _passes(check) for name, check in checks.items()}


def healthz(request: HttpRequest) -> HttpResponse:
    checks = parts()
    if down := [name for name, is_up in checks.items() if not is_up]:
        more = {"failing_phases": _failing_phases()} if "phases" in down else {}
        return problem(503, "unavailable", _("Down: %(names)s.") % {"names": ", ".join(down)}, down=down, **more)
    return JsonResponse({"up": ["web", *checks]})

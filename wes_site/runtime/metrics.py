"""Prometheus metrics. They are read from the database and live state, so every web process gives the same."""

import contextlib
import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from typing import Any

from django.db.models import Count, Max, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe
from django_q.models import OrmQ
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from dispatch.fleet import services as fleet
from dispatch.fleet import steering
from dispatch.models import Command, Device, Report, Task
from dispatch.states import UNFINISHED, Status
from outbound.orders.models import UNFINISHED_ORDER, Order
from warehouse.site import current_site
from wes_core import clock
from wes_core.accounts.models import Role
from wes_core.accounts.tokens import token_for
from wes_core.api.problems import problem
from wes_core.events.models import Alarm, Event
from wes_core.jobs import Queue
from wes_core.outages import OUTAGES
from wes_site.engine import heartbeat
from wes_site.runtime import health


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"berthline_{name}", meaning, value)


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"berthline_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([str(key)], value)
    return family


def _count(rows: QuerySet[Any], field: str, expected: Iterable[str] = ()) -> dict[str, int]:
    return dict.fromkeys(expected, 0) | dict(rows.order_by().values_list(field).annotate(Count("pk")))


def _work() -> Iterator[Metric]:
    tasks = _count(Task.objects.filter(status__in=UNFINISHED), "status", UNFINISHED)
    yield _gauges("tasks", "Unfinished tasks.", "status", tasks)
    since = Task.objects.filter(status=Status.POOLED).order_by("id").values_list("created_at", flat=True).first()
    age_s = (clock.now() - since).total_seconds() if since else 0
    yield _gauge("oldest_pooled_task_seconds", "Age of the oldest task in the pool.", age_s)
    orders = _count(Order.objects.filter(status__in=UNFINISHED_ORDER), "status", UNFINISHED_ORDER)
    yield _gauges("orders", "Unfinished orders.", "status", orders)
    unheard = Command.objects.filter(send_at__isnull=False).count()
    yield _gauge("unacknowledged_commands", "Commands that await their acknowledgement.", unheard)
    yield _gauge("unapplied_reports", "Stored reports that await the engine.", Report.objects.count())
    yield _gauges("jobs", "Jobs that are queued or running.", "queue", _count(OrmQ.objects.all(), "key", Queue))
    yield _gauges("open_alarms", "Open alarms.", "kind", _count(Alarm.objects.open(), "kind"))
    last = Event.objects.aggregate(last=Max("seq"))["last"] or 0
    yield CounterMetricFamily("berthline_events", "Events recorded.", last)
    yield _gauge("paused", "Whether the site is paused.", current_site().paused)


def _devices() -> Iterator[Metric]:
    site, now, beats = current_site(), clock.now(), fleet.heartbeats()
    codes = list(Device.objects.filter(controller__isnull=False).values_list("code", flat=True))
    online = sum(code in beats and fleet.is_fresh(beats[code], site, now) for code in codes)
    yield _gauges("devices", "Devices with a controller.", "state", {"online": online, "offline": len(codes) - online})


def _traffic() -> Iterator[Metric]:
    meaning = "Malformed VDA 5050 messages since the master control started."
    yield CounterMetricFamily("berthline_malformed_messages", meaning, steering.malformed_messages())
    waiting = [view.is_obstructed for view in steering.views().values() if view.waits_for or view.is_obstructed]
    states = {"queued": waiting.count(False), "blocked": waiting.count(True)}
    yield _gauges("waiting_vehicles", "Steered vehicles that wait in traffic.", "state", states)


def _engines() -> Iterator[Metric]:
    yield _gauge("standby_ready", "Whether an engine stands by.", heartbeat.is_up("standby"))
    busy_s, counts = heartbeat.passes()
    buckets = list(zip(map(floatToGoString, heartbeat.PASS_BOUNDS_S), accumulate(counts), strict=True))
    yield HistogramMetricFamily("berthline_engine_pass_seconds", "The leader's passes.", buckets, busy_s)


class SiteCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        yield _gauges("up", "Whether each part works, as in /healthz.", "part", health.parts())
        for source in (_work, _devices, _traffic, _engines):
            with contextlib.suppress(*OUTAGES):  # `berthline_up` says why they are missing.
                yield from source()


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    """WES_METRICS_TOKEN opens nothing else, and works while the database is down."""
    presented, own = request.headers.get("Authorization", ""), os.environ.get("WES_METRICS_TOKEN")
    if not (own and secrets.compare_digest(presented.encode(), f"Bearer {own}".encode())):
        if not (token := token_for(presented)):
            answer = problem(401, "not_authenticated", _("The token is not known."))
            answer["WWW-Authenticate"] = "Bearer"
            return answer
        if token.role != Role.SUPERVISOR:
            return problem(403, "permission_denied", _("This token's role may not make this call."))
    return HttpResponse(generate_latest(SiteCollector()), content_type=CONTENT_TYPE_PLAIN_0_0_4)

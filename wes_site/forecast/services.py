"""The queue of forecasts. One is played at a time, by whichever process holds its lease."""

from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from outbound.orders.models import UNFINISHED_ORDER, Order
from wes_core import clock, ids
from wes_core.db.locks import writing
from wes_core.errors import Conflict
from wes_core.messages import StoredMessage, stored_message
from wes_site.forecast import alarms, wording
from wes_site.forecast.models import Forecast, ForecastStatus

MOST_QUEUED = 50
LEASE = timedelta(seconds=20)
MOST_ATTEMPTS = 3
RENEW_AFTER = timedelta(seconds=30)
PAUSE_PER_WORK = 3  # A forecast that takes long is renewed less often.
KEPT_RENEWALS, KEPT_ASKED = 10, 200


def latest_plain() -> Forecast | None:
    return Forecast.objects.plain().filter(status=ForecastStatus.DONE).order_by("id").last()


def is_renewing() -> bool:
    return Forecast.objects.unfinished().plain().exists()


def renew(by: str = "") -> Forecast:
    return ask({}, by)


@writing()
def ask(what_if: dict[str, Any], by: str) -> Forecast:
    """The same question that still waits its turn will see the same site, so it is not asked twice."""
    queued = list(Forecast.objects.queued())
    if same := next((one for one in queued if one.what_if == what_if), None):
        same.by = same.by or by
        same.save(update_fields=["by"])
        return same
    if what_if and len(queued) >= MOST_QUEUED:
        message = _("%(count)d forecasts wait their turn already. Ask again when some have ended.")
        raise Conflict("too_many_forecasts", message % {"count": len(queued)})
    key = next(ids.snowflakes(Forecast))
    return Forecast.objects.create(id=key, what_if=what_if, is_plain=not what_if, by=by, created_at=clock.now())


def _has_due_times() -> bool:
    return Order.objects.filter(status__in=UNFINISHED_ORDER, due_at__isnull=False).exists()


def renew_if_due() -> None:
    """Only while some order has a due time to meet."""
    alarms.close_needless(is_needed := _has_due_times())
    if not is_needed or is_renewing():
        return
    last = Forecast.objects.plain().defer("result").order_by("id").last()
    if last and last.started_at and last.ended_at:
        pause = max(RENEW_AFTER, PAUSE_PER_WORK * (last.ended_at - last.started_at))
        if clock.is_within(pause, last.ended_at, clock.now()):
            return
    renew()


def _is_leased(forecast: Forecast) -> bool:
    return bool(forecast.renewed_at and abs(clock.now() - forecast.renewed_at) < LEASE)


def take_next() -> Forecast | None:
    """One whose process has vanished starts again. Asked often, so it takes the write lock only to act."""
    first = Forecast.objects.unfinished().order_by("id")
    if not (forecast := first.first()) or _is_leased(forecast):
        return None
    with writing():
        if not (forecast := first.first()) or _is_leased(forecast):
            return None
        if forecast.attempts >= MOST_ATTEMPTS:
            fail(forecast, stored_message(wording.INTERRUPTED))
            return None
        forecast.attempts += 1
        forecast.started_at = forecast.renewed_at = clock.now()
        forecast.save()
        return forecast


def _own(forecast: Forecast) -> QuerySet[Forecast]:
    """Empty once another process has taken it over."""
    return Forecast.objects.unfinished().filter(id=forecast.id, attempts=forecast.attempts)


@writing()
def keep_lease(forecast: Forecast) -> bool:
    return bool(_own(forecast).update(renewed_at=clock.now()))


@writing()
def give_back(forecast: Forecast) -> None:
    _own(forecast).update(renewed_at=None)


def finish(forecast: Forecast, result: dict[str, Any]) -> None:
    _end(forecast, status=ForecastStatus.DONE, result=result)


def fail(forecast: Forecast, why: StoredMessage) -> None:
    _end(forecast, status=ForecastStatus.FAILED, failure=why)


@writing()
def _end(forecast: Forecast, **outcome: Any) -> None:
    if not _own(forecast).update(renewed_at=None, ended_at=clock.now(), **outcome):
        return
    ended = Forecast.objects.exclude(status=ForecastStatus.RUNNING).order_by("-id")
    if forecast.is_plain:
        alarms.review(list(ended.plain()[: alarms.FAILURES_IN_A_ROW]))
    for rows, kept in ((ended.filter(by=""), KEPT_RENEWALS), (ended.exclude(by=""), KEPT_ASKED)):
        Forecast.objects.filter(id__any_of=list(rows.values_list("id", flat=True)[kept:])).delete()

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from wes_core import clock
from wes_core.accounts.actors import actor
from wes_core.db.locks import writing
from wes_core.errors import Refusal
from wes_site.dashboard.access import shift_page
from wes_site.dashboard.forecast.forms import WhatIfForm, describe
from wes_site.forecast import services
from wes_site.forecast.models import Forecast, ForecastStatus, GroupOutlook

SHOWN_WHAT_IFS, SHOWN_FOR = 3, timedelta(hours=1)
SHOWN_GROUPS, SHOWN_ORDERS = 100, 50
OLD_AFTER = timedelta(minutes=10)

Outlook = Forecast | GroupOutlook


class Cell(NamedTuple):
    forecast: Forecast
    outlook: Outlook | None
    minutes_later: int | None  # Than in the plain forecast.


@shift_page
def forecast(request: HttpRequest) -> HttpResponse:
    is_posted = request.method == "POST"
    form = WhatIfForm(request.POST if is_posted else None, {"hurry_groups": request.GET.getlist("group")})
    if is_posted and not request.user.has_perm("forecast.add_forecast"):
        raise PermissionDenied
    if form.is_valid():
        try:
            with writing():
                # A what-if is compared with a plain forecast of about the same moment.
                services.renew(actor(request))
                services.ask(form.cleaned_data, actor(request))
        except Refusal as refusal:
            form.add_error(None, refusal.detail)
        else:
            return redirect("forecast")
    return render(request, "forecast/forecast.html", {"form": form} | _side_by_side(), status=400 if is_posted else 200)


def _side_by_side() -> dict[str, Any]:
    plain, now = services.latest_plain(), clock.now()
    what_ifs = Forecast.objects.filter(is_plain=False, created_at__gt=now - SHOWN_FOR).order_by("-id")[:SHOWN_WHAT_IFS]
    columns = [*filter(None, [plain]), *what_ifs]
    groups = {name: group for one in reversed(columns) for name, group in one.groups.items()}
    names = sorted(
        groups, key=lambda name: (not groups[name].orders_late, not groups[name].due_at, groups[name].due_at)
    )
    last = Forecast.objects.plain().exclude(status=ForecastStatus.RUNNING).defer("result").order_by("id").last()
    return {
        "plain": plain,
        "is_renewing": services.is_renewing(),
        "is_old": plain and plain.taken_at and now - plain.taken_at > OLD_AFTER,
        "failure": last and last.error,
        "columns": [(one, describe(one.what_if)) for one in columns],
        "totals": _cells(columns, [one if one.result else None for one in columns]),
        "rows": [
            (groups[name], _cells(columns, [one.groups.get(name) for one in columns])) for name in names[:SHOWN_GROUPS]
        ],
        "more_groups": len(names[SHOWN_GROUPS:]),
        "late_orders": plain.late_orders[:SHOWN_ORDERS] if plain else [],
        "more_orders": max(0, (plain.orders_late or 0) - SHOWN_ORDERS) if plain else 0,
    }


def _cells(columns: Sequence[Forecast], outlooks: Sequence[Outlook | None]) -> list[Cell]:
    plain = outlooks[0] if columns and columns[0].is_plain else None
    return [Cell(column, one, _minutes_later(one, plain)) for column, one in zip(columns, outlooks, strict=True)]


def _minutes_later(outlook: Outlook | None, plain: Outlook | None) -> int | None:
    """Work that ends sooner because more of it is left undone is no gain."""
    if (
        outlook
        and plain
        and outlook.finish_at
        and plain.finish_at
        and (outlook.orders_unfinished or 0) <= (plain.orders_unfinished or 0)
    ):
        return round((outlook.finish_at - plain.finish_at).total_seconds() / 60)
    return None

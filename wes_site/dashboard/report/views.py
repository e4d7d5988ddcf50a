from collections.abc import Iterator, Mapping
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import content_disposition_header, urlencode

from outbound.orders.models import UNFINISHED_ORDER, Order
from wes_core import clock
from wes_core.labels import ALARM_KINDS, label_of
from wes_core.spreadsheets import writing
from wes_site.dashboard.access import shift_page
from wes_site.dashboard.report.forms import SpanForm, presets
from wes_site.dashboard.report.measures import MEASURES
from wes_site.reports.report import Report
from wes_site.reports.rules import StationFigures

COLUMNS = ["section", "name", *MEASURES]


@shift_page
def report(request: HttpRequest) -> HttpResponse:
    spans = presets()
    form = SpanForm(request.GET if request.GET.keys() & SpanForm.base_fields.keys() else spans[0][1])
    context = {"form": form, "presets": [(label, urlencode(span)) for label, span in spans]}
    if not form.is_valid():
        return render(request, "report/report.html", context, status=400)
    figures = Report(**form.cleaned_data, zone=timezone.get_current_timezone())
    if (kind := request.GET.get("export")) in ("csv", "xlsx"):
        return _export(figures, str(kind))
    return render(request, "report/report.html", context | _shown(figures))


def _cells(figures: Mapping[str, float | None]) -> list[str]:
    return [MEASURES[name].shown(value) for name, value in figures.items()]


def _shown(figures: Report) -> dict[str, Any]:
    unshipped = Order.objects.filter(status__in=UNFINISHED_ORDER)
    most = max(figures.alarms.values(), default=1)
    return {
        "report": figures,
        "totals": [(MEASURES[name].label, MEASURES[name].shown(value)) for name, value in figures.total.items()],
        "overdue": unshipped.filter(due_at__gte=figures.start, due_at__lt=min(figures.end, clock.now())).count(),
        "charts": [
            _chart(name, figures) for name, measure in MEASURES.items() if measure.has_chart and figures.periods
        ],
        "period_heads": [measure.label for measure in MEASURES.values()],
        "periods": [(label, _cells(one)) for label, one in figures.periods.items()],
        "station_heads": [MEASURES[name].label for name in StationFigures._fields],
        "stations": [(code, _cells(one._asdict())) for code, one in figures.stations.items()],
        "alarms": [(label_of(ALARM_KINDS, kind), count, 100 * count // most) for kind, count in figures.alarms.items()],
    }


def _chart(name: str, figures: Report) -> dict[str, Any]:
    measure, values = MEASURES[name], {label: one[name] for label, one in figures.periods.items()}
    top = max(filter(None, values.values()), default=None)
    bars = [
        (label, measure.shown(value), round(100 * value / top) if value and top else 0)
        for label, value in values.items()
    ]
    return {
        "label": measure.label,
        "top": measure.shown(top),
        "bars": bars,
        "first": bars[0][0][:16],
        "last": bars[-1][0][:16],
    }


def _rows(figures: Report) -> Iterator[list[Any]]:
    sections: dict[str, Mapping[str, Mapping[str, Any]]] = {
        "total": {"": figures.total},
        "period": figures.periods,
        "station": {code: one._asdict() for code, one in figures.stations.items()},
        "alarm": {kind: {"alarms": count} for kind, count in figures.alarms.items()},
    }
    for section, rows in sections.items():
        yield from ([section, name, *map(row.get, MEASURES)] for name, row in rows.items())


def _export(figures: Report, kind: str) -> HttpResponse:
    zone = timezone.get_current_timezone()
    if kind == "xlsx":
        answer = HttpResponse(writing.as_workbook(COLUMNS, _rows(figures), zone, ["name"]), writing.XLSX)
    else:
        answer = HttpResponse(writing.as_csv(COLUMNS, _rows(figures), zone), "text/csv; charset=utf-8")
    span = "-".join(f"{one.astimezone(zone):%Y%m%dT%H%M}" for one in (figures.start, figures.end))
    answer["Content-Disposition"] = str(content_disposition_header(True, f"shift-report-{span}.{kind}"))
    return answer

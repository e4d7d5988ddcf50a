from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.options import IncorrectLookupParameters
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext as _

from wes_core import clock
from wes_core.spreadsheets import writing
from wes_site.setup.access import may_view, require
from wes_site.setup.spreadsheets.base import Subject
from wes_site.setup.spreadsheets.columns import Holds
from wes_site.setup.spreadsheets.reading import MOST_ROWS
from wes_site.setup.spreadsheets.subjects import BY_LIST
from wes_site.setup.steps import list_address
from wes_site.setup.views.imports import subject_named


def template(request: HttpRequest, name: str, extension: str) -> HttpResponseBase:
    subject = subject_named(name)
    require(may_view(request.user, subject.model))
    return _file(subject, [column.name for column in subject.columns], [], f"{name}-template", extension)


def export(request: HttpRequest, label: str, extension: str) -> HttpResponseBase:
    """What the admin list shows with this search and these filters, on all its pages."""
    if label not in BY_LIST:
        raise Http404
    subject, model = BY_LIST[label]
    require(may_view(request.user, model))
    try:
        rows = subject.rows(admin.site.get_model_admin(model).get_changelist_instance(request).queryset)
    except IncorrectLookupParameters:
        messages.error(request, _("The list has no such filter."))
        return redirect(list_address(model))
    # A workbook cannot be sent while it is being made.
    if extension == "xlsx" and len(rows := list(islice(rows, MOST_ROWS + 1))) > MOST_ROWS:
        message = _("A workbook holds %(most)d rows at most. Filter the list, or export CSV.")
        messages.error(request, message % {"most": MOST_ROWS})
        return redirect(f"{list_address(model)}?{request.GET.urlencode()}")
    titles = [*(column.name for column in subject.columns), *subject.state_titles]
    return _file(subject, titles, rows, dated(subject.name), extension)


def dated(name: str) -> str:
    return f"{name}-{timezone.localtime(clock.now()):%Y-%m-%d}"


def _file(
    subject: Subject, titles: Sequence[str], rows: Iterable[Sequence[Any]], name: str, extension: str
) -> HttpResponseBase:
    zone = timezone.get_current_timezone()
    headers = {"Content-Disposition": f'attachment; filename="{name}.{extension}"'}
    if extension == "csv":
        return StreamingHttpResponse(writing.as_csv(titles, rows, zone), "text/csv; charset=utf-8", headers=headers)
    texts = [column.name for column in subject.columns if column.holds in (Holds.TEXT, Holds.CODES)]
    return HttpResponse(writing.as_workbook(titles, rows, zone, texts), writing.XLSX, headers=headers)

"""Importing a spreadsheet. The file stays in the browser, which sends it anew for each preview and for the import."""

from datetime import datetime
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from outbound.orders.files.filters import RowFilter
from wes_core.adminkit import actor
from wes_core.errors import BadInput, Refusal
from wes_core.spreadsheets.sheets import FileOptions, read_outline
from wes_site.setup import services
from wes_site.setup.access import WRITE, may, require
from wes_site.setup.forms import CONSTANT, TITLE, ColumnsForm, FormatForm
from wes_site.setup.spreadsheets.base import ImportPreview, RowChange, Subject
from wes_site.setup.spreadsheets.columns import Column
from wes_site.setup.spreadsheets.reading import Upload
from wes_site.setup.spreadsheets.subjects import SUBJECTS
from wes_site.setup.steps import is_set_up, list_address
from wes_site.setup.views.pages import admin_page, uploaded

SHOWN_ROWS = 50
SHOWN_FILTER_VALUES = 200


def subject_named(name: str) -> Subject:
    if name not in SUBJECTS:
        raise Http404
    return SUBJECTS[name]


def import_table(request: HttpRequest, name: str) -> HttpResponse:
    subject = subject_named(name)
    require(may(request.user, WRITE, subject.model))
    may_replace = bool(subject.option) and may(request.user, subject.option_needs, subject.model)
    if request.method != "POST":
        form, back = FormatForm(subject, may_replace), list_address(subject.model)
        return admin_page(request, "import", subject.heading, subject=subject, form=form, back=back)
    context: dict[str, Any] = {"subject": subject}
    try:
        form = FormatForm(subject, may_replace, request.POST)
        upload = _upload(request, subject, form, context)
        replacing, by = form.cleaned_data.get("replacing", False), actor(request)
        if digest := request.POST.get("digest"):
            onward = list_address(subject.model) if is_set_up() else reverse("setup-start")
            if stored := services.import_table(subject, upload, replacing, by, digest):
                _announce(request, subject, stored)
                return JsonResponse({"next": onward})
            context["is_stale"] = True
        context |= _shown(subject, upload, services.preview_table(subject, upload, replacing, by))
    except Refusal as refusal:
        context["refusal"] = refusal
    return render(request, "setup/preview.html", context)


def _upload(request: HttpRequest, subject: Subject, form: FormatForm, context: dict[str, Any]) -> Upload:
    name, content = uploaded(request)
    _require_valid(form)
    given = {key: value for key, value in form.cleaned_data.items() if value and key != "replacing"}
    # The form that checks the sheet and the row can only be made from the outline that they give.
    row = request.POST.get("header_row", "")[:7]
    options = FileOptions(sheet=request.POST.get("sheet", ""), header_row=int(row) if row.isdecimal() else 0, **given)
    outline = read_outline(content, [title for column in subject.columns for title in column.titles()], options)
    columns = context["columns"] = ColumnsForm(subject, outline, request.POST)
    _require_valid(columns)
    titles, filtered = columns.chosen(TITLE), columns.cleaned_data.get("filter_column")
    context["unused"] = [title for title in outline.titles if title not in (*titles.values(), filtered)]
    filters = [RowFilter(filtered, request.POST.getlist("filter_values"))] if filtered else []
    return Upload(name, content, titles, columns.chosen(CONSTANT), options, filters)


def _require_valid(form: FormatForm | ColumnsForm) -> None:
    if not form.is_valid():
        names = ", ".join(str(form[name].label) for name in form.errors)
        raise BadInput("invalid", _("Choose again: %(names)s.") % {"names": names})


def _announce(request: HttpRequest, subject: Subject, plan: ImportPreview) -> None:
    text = _("%(title)s imported: %(new)d new, %(changed)d changed, %(unchanged)d already there.")
    messages.success(request, text % (plan.counts | {"title": subject.title}))
    for count, warning in (
        (plan.removed, _("Removed: %(count)d.")),
        (plan.kept, _("Rows that differ from the site and were left out: %(count)d.")),
        (plan.refused, _("Orders refused: %(count)d.")),
    ):
        if count:
            messages.warning(request, warning % {"count": count})


def _shown(subject: Subject, upload: Upload, plan: ImportPreview) -> dict[str, Any]:
    # What removes or replaces something comes first, so that it is seen.
    changes = sorted(plan.changes, key=lambda change: (not change.removed, change.before is None))[:SHOWN_ROWS]
    columns = [column for column in subject.columns if any(_is_given(column, upload, change) for change in changes)]
    return {
        "plan": plan,
        "can_store": services.can_store(subject, plan),
        "faults": [text for _row, text in sorted(plan.faults)[:SHOWN_ROWS]],
        "more_faults": len(plan.faults[SHOWN_ROWS:]),
        "notes": plan.notes[:SHOWN_ROWS],
        "more_notes": len(plan.notes[SHOWN_ROWS:]),
        "filter": next(iter(upload.filters), None),
        "filter_values": plan.filter_values[:SHOWN_FILTER_VALUES],
        "more_filter_values": len(plan.filter_values[SHOWN_FILTER_VALUES:]),
        "heads": columns,
        "rows": [(change, [_cell(change, column) for column in columns]) for change in changes],
        "more_rows": len(plan.changes) - len(changes),
    }


def _is_given(column: Column, upload: Upload, change: RowChange) -> bool:
    return column.name in change.values and column.name in {*upload.titles, *upload.constants}


def _cell(change: RowChange, column: Column) -> tuple[str | None, str]:
    """The value that is replaced, if one is, and the new one."""
    before = change.before or {}
    old = _in_words(before[column.name], column) if column.name in before else None
    return old, _in_words(change.values.get(column.name), column)


def _in_words(value: Any, column: Column) -> str:
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    if isinstance(value, datetime):
        return f"{timezone.localtime(value):%Y-%m-%d %H:%M}"
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    if isinstance(value, list):
        return "; ".join(value)
    return "" if value is None else str(dict(column.choices).get(value, value))

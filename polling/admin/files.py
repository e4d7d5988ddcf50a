"""The card list's import and export."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.admin.options import IncorrectLookupParameters
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.timezone import get_current_timezone
from django.utils.translation import gettext_lazy as _
from unfold.widgets import (
    UnfoldAdminFileFieldWidget,
    UnfoldAdminIntegerFieldWidget,
    UnfoldAdminSelectWidget,
    UnfoldAdminTextInputWidget,
)

from dispatch.models import Device
from polling.files import reading, writing
from polling.services import cards
from wes_core.adminkit import ServiceAdmin, actor
from wes_core.errors import Refusal
from wes_core.spreadsheets.dates import DATE_ORDERS
from wes_core.spreadsheets.sheets import FileOptions
from wes_core.spreadsheets.writing import XLSX

LIST = "admin:polling_iotcard_changelist"


class ImportForm(forms.Form):
    file = forms.FileField(label=_("CSV or xlsx file"), widget=UnfoldAdminFileFieldWidget)
    encoding = forms.ChoiceField(
        label=_("Encoding of a CSV file"),
        choices=[
            ("utf-8-sig", "UTF-8"),
            ("gb18030", "GBK / GB18030"),
            ("cp1252", "Windows-1252"),
            ("utf-16", "UTF-16"),
        ],
        widget=UnfoldAdminSelectWidget,
    )
    date_order = forms.ChoiceField(
        label=_("Dates such as 01/02/2026"),
        required=False,
        choices=[("", _("Tell from the file")), *DATE_ORDERS.items()],
        widget=UnfoldAdminSelectWidget,
    )
    decimal_mark = forms.ChoiceField(
        label=_("Decimal mark"),
        required=False,
        choices=[("", _("Tell from the file")), (".", _("Point: 12.5")), (",", _("Comma: 12,5"))],
        widget=UnfoldAdminSelectWidget,
    )
    sheet = forms.CharField(
        label=_("Sheet"),
        required=False,
        help_text=_("Its name, if several sheets have cards."),
        widget=UnfoldAdminTextInputWidget,
    )
    header_row = forms.IntegerField(
        label=_("Header row"),
        required=False,
        min_value=1,
        max_value=1000,
        help_text=_("Left empty, it is told from the file."),
        widget=UnfoldAdminIntegerFieldWidget,
    )


def import_view(admin: ServiceAdmin, request: HttpRequest) -> HttpResponse:
    if not (admin.has_add_permission(request) and admin.has_change_permission(request)):
        raise PermissionDenied
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    if form.is_valid():
        try:
            _import(request, **form.cleaned_data)
        except Refusal as refusal:
            form.add_error(None, forms.ValidationError(refusal.detail.splitlines()))
        else:
            return redirect(LIST)
    page = {"title": _("Import SIM cards"), "opts": admin.opts, "form": form, "back": reverse(LIST)}
    context = admin.admin_site.each_context(request) | page | {"columns": ", ".join(reading.FIELDS[1:])}
    return TemplateResponse(request, "admin/polling/import.html", context)


def _import(request: HttpRequest, file: Any, **given: Any) -> None:
    devices = set(Device.objects.values_list("code", flat=True))
    options = FileOptions(**{name: value for name, value in given.items() if value})
    entries, table = reading.read_cards(file.read(), get_current_timezone(), devices, options)
    new = cards.import_cards(entries, actor(request))
    messages.success(
        request, _("Cards added: %(new)d. Known already: %(known)d.") % {"new": new, "known": len(entries) - new}
    )
    for note in table.notes:
        messages.warning(request, note)
    if unknown := [title for title in table.unused_columns if title not in writing.STATE]:
        messages.warning(request, _("These columns were not read: %(titles)s.") % {"titles": ", ".join(unknown[:20])})


def export_view(admin: ServiceAdmin, request: HttpRequest, kind: str) -> HttpResponseBase:
    """Exports what the list shows with the same search and filters."""
    if not admin.has_view_permission(request):
        raise PermissionDenied
    headers, zone = {"Content-Disposition": f'attachment; filename="sim-cards.{kind}"'}, get_current_timezone()
    try:
        chosen = admin.get_changelist_instance(request).queryset
        if kind == "csv":
            return StreamingHttpResponse(writing.as_csv(chosen, zone), "text/csv; charset=utf-8", headers=headers)
        return HttpResponse(writing.as_workbook(chosen, zone), XLSX, headers=headers)
    except IncorrectLookupParameters:
        messages.error(request, _("The list has no such filter."))
    except Refusal as refusal:
        messages.error(request, refusal.detail)
    return redirect(LIST)

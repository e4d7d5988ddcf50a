from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminTextInputWidget

from warehouse.counts import services
from warehouse.counts.models import CountDifference, CountRecord, DifferenceStatus
from warehouse.counts.serializers import CountsInput
from wes_core.adminkit import CreatingAdmin, HistoryAdmin, Operation, actor, person, state_filter
from wes_core.api.serializers import validated
from wes_core.errors import BadInput

STATES = {"asked": (_("Waits for its count"), Q(asked_at__isnull=False))}


class RequestForm(forms.ModelForm):
    sku = forms.CharField(label=_("SKU"), required=False, widget=UnfoldAdminTextInputWidget)
    zone = forms.CharField(label=_("Zone"), required=False, widget=UnfoldAdminTextInputWidget)
    code = forms.CharField(
        label=_("Container"),
        required=False,
        widget=UnfoldAdminTextInputWidget,
        help_text=_("Every container that fits all that you fill in is counted as it comes free."),
    )


@admin.register(CountRecord)
class CountRecordAdmin(CreatingAdmin):
    list_display = fields = ["container", "asked_at", "sent_at", "counted_at"]
    list_select_related = ["container"]
    list_filter = [state_filter("state", _("status"), STATES)]
    search_fields = ["container__code"]
    ordering = ["container"]
    form = RequestForm
    add_fields = ["sku", "zone", "code"]
    operations = [
        Operation(
            "withdraw",
            _("Do not count it"),
            lambda row, by: services.withdraw(row.container_id),
            applies=lambda row: row.asked_at,
        )
    ]

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        sku, zone, code = (form.cleaned_data[name] for name in self.add_fields)
        body = validated(
            CountsInput(), {"skus": [sku] if sku else [], "zone": zone, "containers": [code] if code else []}
        )
        if not (codes := services.ask(actor(request), **body)):
            raise BadInput("invalid", gettext("No container fits that."))
        form.instance.pk = codes[0]
        self.message_user(request, gettext("Containers to be counted: %(count)d.") % {"count": len(codes)})


def _decision(name: str, label: Any, status: DifferenceStatus, hint: Any) -> Operation:
    return Operation(
        name,
        label,
        lambda row, by: services.decide(row.id, status, by),
        applies=lambda row: row.status == DifferenceStatus.OPEN,
        hint=hint,
    )


@admin.register(CountDifference)
class CountDifferenceAdmin(HistoryAdmin):
    list_display = ["created_at", "container", "sku", "batch", "recorded", "counted", "counter", "status"]
    fields = [*list_display, "counts", "decider"]
    counter, decider = person("counted_by", _("counted by")), person("decided_by", _("decided by"))
    list_select_related = ["container"]
    list_filter = ["status"]
    indexed_search = ["container"]
    search_fields = ["container__code", "sku"]
    operations = [
        _decision("approve", _("Approve the count"), DifferenceStatus.APPROVED, _("The difference is booked.")),
        _decision("reject", _("Reject the count"), DifferenceStatus.REJECTED, _("The stock stays as recorded.")),
    ]

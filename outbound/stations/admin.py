from django import forms
from django.contrib import admin
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from outbound.stations.models import PutBack, Tote
from outbound.stations.services import put_backs, totes
from wes_core import limits
from wes_core.adminkit import HistoryAdmin, Operation, OperationForm, state_filter

PUT_BACK_STATES = {"open": (_("Open"), Q(finished_at=None)), "done": (_("Finished"), Q(finished_at__isnull=False))}


@admin.register(Tote)
class ToteAdmin(HistoryAdmin):
    list_display = ["code", "order", "in_slot", "created_at", "left_at"]
    fields = [*list_display, "state", "goods"]
    list_select_related = ["order"]
    list_filter = ["in_slot"]
    indexed_search = ["code", "order__order_id"]
    search_fields = ["code", "order__order_id"]
    search_help_text = _("Tote or order")
    operations = [
        Operation(
            "clear",
            _("Take it out of its slot"),
            lambda tote, by: totes.clear(tote.code, by),
            applies=lambda tote: tote.in_slot,
            hint=_("For a tote that was taken from the wall without a scan. Its slot goes to the next order."),
        )
    ]

    @admin.display(description=_("status"))
    def state(self, tote: Tote) -> str:
        return str(totes.status_of(tote).label)

    @admin.display(description=_("contents"))
    def goods(self, tote: Tote) -> str:
        return ", ".join(f"{line['qty']} × {line['sku']}" for line in totes.describe(tote)["lines"]) or "–"


class ConfirmationForm(OperationForm):
    qty = forms.IntegerField(label=_("Units put back"), min_value=0, max_value=limits.QUANTITY)
    container_code = forms.CharField(label=_("Container"), max_length=limits.CODE_LENGTH)

    def __init__(self, data: object, row: PutBack) -> None:
        super().__init__(data, row)
        self.initial = {"qty": row.qty, "container_code": row.container_id}


@admin.register(PutBack)
class PutBackAdmin(HistoryAdmin):
    list_display = ["sku", "batch", "qty", "order", "tote", "station", "container", "by_person", "put_qty"]
    fields = [*list_display, "created_at", "finished_at"]
    list_select_related = ["order", "tote", "station", "container"]
    list_filter = [state_filter("state", _("status"), PUT_BACK_STATES)]
    indexed_search = ["order__order_id"]
    search_fields = ["order__order_id", "sku"]
    search_help_text = _("Order or SKU")
    operations = [
        Operation(
            "confirm",
            _("Confirm the put-back"),
            lambda row, by, **values: put_backs.confirm(row.id, by, **values),
            applies=lambda row: not row.finished_at,
            hint=_("The units are counted into stock again. Any that have shipped or are lost stay off the records."),
            form=ConfirmationForm,
        )
    ]

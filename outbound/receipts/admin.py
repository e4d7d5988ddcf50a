from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from outbound.receipts.models import Receipt, ReceiptLine
from outbound.receipts.serializers import ReceiptInput
from outbound.receipts.services import receipts
from warehouse.models import Kind, Location
from wes_core.adminkit import CreatingAdmin, EntryInline, Operation, RecordsInline
from wes_core.api.serializers import validated


class LineInline(RecordsInline):
    model = ReceiptLine
    fields = ["line_no", "sku", "batch", "expires_at", "qty", "put_qty", "container", "is_open"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).select_related(None).select_related("container")


class NewLineInline(EntryInline):
    model = ReceiptLine
    fields = ["sku", "qty", "batch", "expires_at", "container"]
    autocomplete_fields = ["container"]


class ReceiptForm(forms.ModelForm):
    def validate_unique(self) -> None:
        """The service tells a repeat from another receipt under the same reference."""


@admin.register(Receipt)
class ReceiptAdmin(CreatingAdmin):
    list_display = ["ref", "status", "station", "created_at", "finished_at"]
    fields = [("ref", "status"), ("end_point", "station"), ("created_at", "finished_at")]
    list_select_related = ["station"]
    list_filter = ["status"]
    search_fields = ["ref", "=lines__sku"]
    search_help_text = _("Reference or SKU")
    ordering = ["-id"]
    inlines = [LineInline]
    form = ReceiptForm
    add_fields = ["ref", "end_point"]
    add_inlines = [NewLineInline]
    operations = [
        Operation(
            "close",
            _("Close the receipt"),
            lambda receipt, by: receipts.close(receipt.ref, by),
            applies=lambda receipt: not receipt.finished_at,
            hint=_("No more will come. What has been put in stays in stock."),
        ),
        Operation(
            "cancel",
            _("Cancel the receipt"),
            lambda receipt, by: receipts.cancel(receipt.ref, by),
            applies=lambda receipt: not receipt.finished_at and not receipt.lines.filter(put_qty__gt=0).exists(),
        ),
    ]

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        stations = Location.objects.filter(kind=Kind.STATION).order_by("code")
        hint = _("The station at which the goods are. Left empty: any.")
        return super().formfield_for_foreignkey(db_field, request, queryset=stations, help_text=hint)

    def create(self, values: dict[str, Any], rows: list[dict[str, Any]]) -> int:
        lines = [{"container_code": row.pop("container")} | row for row in rows]
        body = validated(ReceiptInput(), values | {"lines": lines})
        receipts.submit([body])
        return Receipt.objects.get(ref=body["ref"]).id

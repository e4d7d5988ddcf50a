from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold import widgets

from warehouse.products import services
from warehouse.products.models import Sku
from warehouse.products.serializers import SkuInput
from wes_core.adminkit import ServiceAdmin
from wes_core.api.serializers import validated


class LinesField(forms.CharField):
    """A list, with an item on each line."""

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return [line.strip() for line in (value or "").splitlines() if line.strip()]


class SkuForm(forms.ModelForm):
    barcodes = LinesField(
        label=_("Barcodes"),
        required=False,
        widget=widgets.UnfoldAdminTextareaWidget({"rows": 3}),
        help_text=_("One on each line. You can scan them in."),
    )


@admin.register(Sku)
class SkuAdmin(ServiceAdmin):
    form = SkuForm
    list_display = ["sku", "name", "unit", "barcode_list"]
    fields = ["sku", "name", "unit", "barcodes", "image_url"]
    search_fields = ["sku", "name"]
    search_help_text = _("SKU, name or barcode")
    ordering = ["sku"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [*self.readonly_fields, *(["sku"] if obj else [])]

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Sku], search_term: str) -> Any:
        found, has_duplicates = super().get_search_results(request, queryset, search_term)
        return found | queryset.filter(sku=services.identify(search_term)), has_duplicates

    def save_model(self, request: HttpRequest, obj: Sku, form: Any, change: bool) -> None:
        services.store([validated(SkuInput(), {"sku": obj.sku} | form.cleaned_data)])

    @admin.display(description=_("barcodes"))
    def barcode_list(self, product: Sku) -> str:
        return ", ".join(product.barcodes)

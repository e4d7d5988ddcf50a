from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from unfold import widgets

from warehouse.products import pictures, services
from warehouse.products.models import Sku
from warehouse.products.serializers import SkuInput
from wes_core.adminkit import Operation, ServiceAdmin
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
    image = forms.FileField(
        label=_("Upload a picture"),
        required=False,
        widget=widgets.UnfoldAdminFileFieldWidget({"accept": "image/*"}),
        help_text=_("It is shown in place of the address, and needs no other network than Berthline's."),
    )


@admin.register(Sku)
class SkuAdmin(ServiceAdmin):
    form = SkuForm
    list_display = ["sku", "name", "unit", "barcode_list"]
    fields = ["sku", "name", "unit", "barcodes", "picture", "image", "image_url"]
    readonly_fields = ["picture"]
    search_fields = ["sku", "name"]
    search_help_text = _("SKU, name or barcode")
    ordering = ["sku"]
    operations = [
        Operation(
            "remove-picture",
            _("Remove the uploaded picture"),
            lambda product, by: services.store([{"sku": product.sku, "image": ""}]),
            applies=lambda product: product.picture_digest,
        )
    ]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [*self.readonly_fields, *(["sku"] if obj else [])]

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Sku], search_term: str) -> Any:
        found, has_duplicates = super().get_search_results(request, queryset, search_term)
        return found | queryset.filter(sku=services.identify(search_term)), has_duplicates

    def save_model(self, request: HttpRequest, obj: Sku, form: Any, change: bool) -> None:
        entry = validated(SkuInput(), {name: getattr(obj, name) for name in SkuInput.Meta.fields})
        upload = form.cleaned_data["image"]
        services.store([entry | ({"image": pictures.shrunk(upload)} if upload else {})])

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Sku]) -> None:
        services.delete(list(queryset.values_list("sku", flat=True)))

    @admin.display(description=_("picture"))
    def picture(self, product: Sku) -> str:
        markup = '<img src="{}" alt="" referrerpolicy="no-referrer" style="max-height: 10rem">'
        return format_html(markup, product.picture_url) if product.picture_url else "–"

    @admin.display(description=_("barcodes"))
    def barcode_list(self, product: Sku) -> str:
        return ", ".join(product.barcodes)

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from outbound.deliveries.models import Berth, DeliverySettings, WaitingSpot
from outbound.deliveries.services import bay
from wes_site.core.operations import ServiceAdmin
from wes_site.warehouse.admin import LocationAdmin


@admin.register(Berth, WaitingSpot)
class PlaceAdmin(LocationAdmin):
    """The locations of one kind, in the order in which carts take them."""

    list_display = ["code", "sort_no", "enabled", "standing"]
    list_filter = ["enabled", "level"]
    search_fields = ["code", "zone"]
    fields = ["code", "sort_no", "enabled", "x", "y", "level", "zone"]
    autocomplete_fields = []
    ordering = ["sort_no", "code"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(kind=self.model.KIND).prefetch_related("containers")

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.kind = self.model.KIND
        super().save_model(request, obj, form, change)

    @admin.display(description=_("standing there"))
    def standing(self, place: Berth | WaitingSpot) -> str:
        return ", ".join(container.code for container in place.containers.all()) or "–"


class OneRowAdmin(ServiceAdmin):
    """The list leads straight to the one row."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_change", 1)

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        return self.model.objects.first() or self.model(id=1)


@admin.register(DeliverySettings)
class DeliverySettingsAdmin(OneRowAdmin):
    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        bay.change_settings(**form.cleaned_data)

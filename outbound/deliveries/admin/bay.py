from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from outbound.deliveries.models import Berth, DeliverySettings, WaitingSpot
from outbound.deliveries.services import bay
from warehouse.admin import LocationAdmin
from wes_core.adminkit import OneRowAdmin


@admin.register(Berth, WaitingSpot)
class PlaceAdmin(LocationAdmin):
    """The locations of one kind, in the order in which carts take them."""

    list_display = ["code", "sort_no", "enabled", "standing"]
    list_filter = ["enabled", "level"]
    search_fields = ["code", "zone"]
    fields = [("code", "sort_no", "enabled"), ("x", "y", "level"), ("zone",)]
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


@admin.register(DeliverySettings)
class DeliverySettingsAdmin(OneRowAdmin):
    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        bay.change_settings(**form.cleaned_data)

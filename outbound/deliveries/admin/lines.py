from collections.abc import Sequence
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from outbound.deliveries.models import Handcart, Line
from outbound.deliveries.services import lines
from wes_core.adminkit import ServiceAdmin, link_to, state_filter

WHEREABOUTS = {
    "here": (_("On the site"), Q(container__left_at=None)),
    "left": (_("Has left"), Q(container__left_at__isnull=False)),
}


@admin.register(Line)
class LineAdmin(ServiceAdmin):
    list_display = fields = ["code", "name", "line_type", "handcart", "active"]
    list_select_related = ["handcart"]
    list_filter = ["line_type", "active"]
    search_fields = ["code", "name", "handcart__container__code"]
    autocomplete_fields = ["handcart"]
    ordering = ["code"]
    goes_with_it = _("Its place in every plan.")

    def save_model(self, request: HttpRequest, obj: Line, form: Any, change: bool) -> None:
        lines.load_lines([{field.attname: getattr(obj, field.attname) for field in self.opts.concrete_fields}])

    def kept_by(self, rows: Sequence[Line]) -> Sequence[Any]:
        """Only a call protects a line. Standing in a plan does not."""
        return list(lines.ever_called([line.code for line in rows]).select_related("plan"))

    def delete_model(self, request: HttpRequest, obj: Line) -> None:
        lines.delete_lines([obj.code])

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Line]) -> None:
        lines.delete_lines([line.code for line in queryset])


@admin.register(Handcart)
class HandcartAdmin(ServiceAdmin):
    list_display = ["container", "line", "place", "note"]
    list_select_related = ["container", "line"]
    list_filter = ["line__line_type", "container__location__kind", state_filter("where", _("where"), WHEREABOUTS)]
    search_fields = ["container__code", "line__code", "note"]
    fields = ["container", "note"]
    autocomplete_fields = ["container"]
    ordering = ["container"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["container"] if obj else []

    def save_model(self, request: HttpRequest, obj: Handcart, form: Any, change: bool) -> None:
        lines.save_handcart(obj.container_id, obj.note)

    @admin.display(description=_("where"))
    def place(self, cart: Handcart) -> str:
        container = cart.container
        absent = _("has left") if container.left_at else _("not known")
        return link_to("warehouse_container", cart.pk, container.location_id or container.device_code or absent)

"""Unknown vehicles, and what their pages share with those of steered vehicles."""

import json
from datetime import UTC, datetime
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from dispatch.fleet import steering, unknown_vehicles
from dispatch.models import UnknownVehicle
from wes_core.adminkit import Operation, OperationForm, RecordsAdmin

SET_UP = _("Set it up")


def _indented(text: str) -> str:
    try:
        # A lone surrogate is valid JSON, but cannot be sent as UTF-8.
        return json.dumps(json.loads(text), indent=2, ensure_ascii=False).encode(errors="backslashreplace").decode()
    except (ValueError, RecursionError):
        return text


def last_messages(name: str) -> str:
    messages = [
        {"topic": topic, "at": datetime.fromtimestamp(at, UTC), "text": _indented(text)}
        for topic, at, text in steering.last_messages(name)
    ]
    return render_to_string("admin/dispatch/messages.html", {"last_messages": messages})


def malformed_messages(view: steering.VehicleView | None) -> str:
    if not (view and view.malformed):
        return "–"
    return gettext("%(count)d. The last: %(cause)s") % {"count": view.malformed, "cause": view.malformed_because}


class ForgetForm(OperationForm):
    is_gone = forms.BooleanField(label=_("I have seen that it no longer stands on or near the paths"))


@admin.register(UnknownVehicle)
class UnknownVehicleAdmin(RecordsAdmin):
    list_display = ["serial_number", "manufacturer", "controller", "vda_version", "series", "heard_at"]
    list_select_related = ["controller"]
    search_fields = ["serial_number", "manufacturer"]
    ordering = ["manufacturer", "serial_number"]
    fields = [
        ("manufacturer", "serial_number", "controller"),
        ("vda_version", "heard_at", "whereabouts"),
        ("series", "radius", "speed", "handling_s"),
        "malformed",
        "messages",
    ]
    readonly_fields = ["whereabouts", "malformed", "messages"]
    operations = [
        Operation(
            "forget",
            _("Forget it"),
            lambda vehicle, by, is_gone: unknown_vehicles.forget(vehicle),
            hint=_(
                "Other vehicles keep clear of it now. Once it is forgotten they drive through that spot, so if it "
                "still stands there, set it up instead. It is listed again if it is heard again."
            ),
            form=ForgetForm,
        )
    ]

    def get_list_display(self, request: HttpRequest) -> list[str]:
        return [*self.list_display, *(["set_up"] if request.user.has_perm("dispatch.add_device") else [])]

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], **kwargs: Any) -> Any:
        page: Any = super().render_change_form(request, context, **kwargs)
        if request.user.has_perm("dispatch.add_device"):
            page.context_data.setdefault("operations", []).insert(0, (SET_UP, _device_form(kwargs["obj"])))
        return page

    @admin.display(description="")
    def set_up(self, vehicle: UnknownVehicle) -> str:
        return format_html('<a class="text-primary-600" href="{}">{}</a>', _device_form(vehicle), SET_UP)

    @admin.display(description=_("position"))
    def whereabouts(self, vehicle: UnknownVehicle) -> str:
        if not vehicle.position:
            return ", ".join(vehicle.nodes) or "–"
        x, y, map_id = vehicle.position[:3]
        return gettext("%(x).2f, %(y).2f on the map %(map)s") % {"x": x, "y": y, "map": map_id}

    @admin.display(description=_("malformed messages"))
    def malformed(self, vehicle: UnknownVehicle) -> str:
        return malformed_messages(steering.views().get(str(vehicle)))

    @admin.display(description=_("last messages"))
    def messages(self, vehicle: UnknownVehicle) -> str:
        return last_messages(str(vehicle))


def _device_form(vehicle: UnknownVehicle) -> str:
    return reverse("admin:dispatch_device_add", query={"heard": vehicle.pk})

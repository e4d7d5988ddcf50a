from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminPasswordWidget, UnfoldAdminTextInputWidget

from dispatch.fleet import charging_parking, configuration
from dispatch.fleet import services as fleet
from dispatch.fleet.rules.devices import why_unfit
from dispatch.models import Command, Controller, Device, DeviceHold
from dispatch.tasks.waiting import device_condition
from warehouse.models import Path
from warehouse.site import current_site
from wes_core import clock
from wes_core.adminkit import ConnectionAdmin, Operation, RecordsAdmin, RecordsInline, ServiceAdmin
from wes_core.redaction import is_same_host

BROKER_FIELDS = ("username", "interface", "load_parameters", "ca_certificate")


class ControllerForm(forms.ModelForm):
    new_token = forms.CharField(
        label=_("New token"),
        required=False,
        widget=UnfoldAdminPasswordWidget(attrs={"autocomplete": "new-password"}),
        max_length=4000,
        help_text=_("Sent to the controller as a bearer token, and never shown. Left empty, it stays as it is."),
    )

    def clean(self) -> None:
        super().clean()
        typed, stored = self.cleaned_data, self.instance
        # Or whoever may edit a controller could read its token by having it sent to them.
        is_moved = not is_same_host(typed.get("url", stored.url), stored.url)
        if is_moved and stored.token and not typed.get("new_token"):
            self.add_error("new_token", _("The address has another host now. Enter the token again."))


@admin.register(Controller)
class ControllerAdmin(ConnectionAdmin):
    form = ControllerForm
    list_display = ["code", "address", "protocol"]
    list_filter = ["protocol"]
    search_fields = ["code", "url"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        secret = ["new_token"] if not obj or self.has_change_permission(request) else []
        return ["code", self.address_field(request, obj), "protocol", *secret, *BROKER_FIELDS]

    def save_model(self, request: HttpRequest, obj: Controller, form: Any, change: bool) -> None:
        entry = {name: getattr(obj, name) for name in ("code", "url", "protocol", *BROKER_FIELDS)}
        entry["load_parameters"] = obj.load_parameters or {}
        configuration.load_controllers([entry | {"token": form.cleaned_data["new_token"] or obj.token}])
        configuration.require_steerable(Path.objects.exists())


class CodesField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [code.strip() for code in super().clean(value).replace("，", ",").split(",") if code.strip()]


class DeviceForm(forms.ModelForm):
    serves = CodesField(
        label=_("Serves"), required=False, widget=UnfoldAdminTextInputWidget, help_text=_("Locations, between commas.")
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "vda_version" in self.fields:
            self.fields["vda_version"].required = False


class HoldInline(RecordsInline):
    model = DeviceHold
    fields = readonly_fields = ["__str__"]


def _is_paused(device: Device) -> bool:
    return device.holds.filter(source=DeviceHold.PAUSE).exists()


@admin.register(Device)
class DeviceAdmin(ServiceAdmin):
    form = DeviceForm
    list_display = ["code", "type", "condition", "battery", "location", "controller", "zone"]
    list_select_related = ["location", "controller"]
    list_filter = ["type", "controller", "zone"]
    search_fields = ["code", "zone"]
    search_help_text = _("Device or zone")
    ordering = ["code"]
    fields: list[Any] = [
        ("code", "type", "controller"),
        ("home", "zone", "serves"),
        ("capacity", "speed", "handling_s"),
    ]
    fields += [("vehicle_type", "radius"), ("manufacturer", "serial_number", "vda_version")]
    compressed_fields = False
    readonly_fields = ["condition", "battery", "location"]
    autocomplete_fields = ["home"]
    operations = [
        Operation(
            "pause",
            _("Pause"),
            lambda device, by: fleet.pause_device(device.code, by),
            applies=lambda device: not _is_paused(device),
            hint=_("The device gets no new work, and finishes what it has. This is not an emergency stop."),
        ),
        Operation("resume", _("Resume"), lambda device, by: fleet.resume_device(device.code, by), applies=_is_paused),
        Operation(
            "free",
            _("Free the device"),
            lambda device, by: charging_parking.free_device(device.code, by),
            applies=lambda device: Command.objects.open().filter(device=device, step=None, cancels=None).exists(),
            hint=_(
                "Make sure that it has stopped. This ends its drive to a charger or a parking place in the records."
            ),
        ),
    ]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return [tuple(self.readonly_fields), *self.fields] if obj else self.fields

    def get_inlines(self, request: HttpRequest, obj: Any) -> list[Any]:
        return [HoldInline] if obj and obj.holds.exists() else []

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listing = super().get_changelist_instance(request)
        _add_live_state(listing.result_list)
        return listing

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], **kwargs: Any) -> Any:
        _add_live_state(filter(None, [kwargs.get("obj")]))
        return super().render_change_form(request, context, **kwargs)

    def save_model(self, request: HttpRequest, obj: Device, form: Any, change: bool) -> None:
        names = [self.opts.get_field(name).attname for row in self.fields for name in row]
        configuration.load_devices([{name: getattr(obj, name) for name in names}])
        configuration.require_steerable(Path.objects.exists())

    def delete_model(self, request: HttpRequest, obj: Device) -> None:
        self.delete_queryset(request, Device.objects.filter(code=obj.code))

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        configuration.delete_devices(queryset)

    @admin.display(description=_("now"))
    def condition(self, device: Any) -> str:
        return str(device.condition)

    @admin.display(description=_("battery"))
    def battery(self, device: Any) -> str:
        return "–" if device.battery is None else f"{device.battery:.0f}%"


def _add_live_state(devices: Any) -> None:
    site = current_site()
    states = {state.code: state for state in fleet.device_states(site, clock.now())}
    for device in devices:
        state = states[device.code]
        device.condition, device.battery = device_condition(state, why_unfit(state, site.min_battery)), state.battery


@admin.register(DeviceHold)
class DeviceHoldAdmin(RecordsAdmin):
    list_display = fields = readonly_fields = ["device", "source", "__str__"]
    list_filter = ["source"]
    search_fields = ["device__code"]

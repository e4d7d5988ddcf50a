from collections.abc import Iterable
from itertools import chain
from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminPasswordWidget, UnfoldAdminTextInputWidget

from dispatch.admin import vehicles
from dispatch.fleet import charging_parking, configuration, steering, unknown_vehicles
from dispatch.fleet import services as fleet
from dispatch.fleet.configuration import VDA5050
from dispatch.fleet.rules.devices import why_unfit
from dispatch.models import Command, Controller, Device, DeviceHold, DeviceType, UnknownVehicle
from dispatch.tasks.waiting import device_condition
from warehouse.admin import CodesField, ContainerTypesField
from warehouse.models import Path
from warehouse.site import current_site
from wes_core import clock, ids
from wes_core.adminkit import ConnectionAdmin, Operation, OperationForm, RecordsAdmin, RecordsInline, ServiceAdmin
from wes_core.messages import translated
from wes_core.redaction import is_same_host

BROKER_FIELDS = ("username", "interface", "load_parameters", "ca_certificate")
DEVICE_ROWS = [
    ("code", "type", "controller"),
    ("home", "zone", "serves"),
    ("capacity", "speed", "handling_s"),
    ("vehicle_type", "container_types"),
]
STEERING_ROWS = [("manufacturer", "serial_number"), ("vda_version", "radius")]
STATE_ROW = ("condition", "battery", "location")
TRAFFIC_ROWS = [("trouble", "waits_for", "holds_nodes"), ("malformed",), ("messages",)]


def _overlook_faults(form: forms.ModelForm, names: Iterable[str]) -> None:
    """These fields do not apply, so one that is filled in wrongly keeps its stored value."""
    for name in form.fields.keys() & names:
        try:
            form.instance._meta.get_field(name).run_validators(form.cleaned_data[name])
        except (KeyError, ValidationError):
            form.errors.pop(name, None)
            form.cleaned_data[name] = getattr(form.instance, name)


class ControllerForm(forms.ModelForm):
    new_token = forms.CharField(
        label=_("New token"),
        required=False,
        widget=UnfoldAdminPasswordWidget(attrs={"autocomplete": "new-password"}),
        max_length=4000,
        help_text=_(
            "The controller's bearer token, or the broker's password. It is never shown. Left empty, it stays as it is."
        ),
    )

    def clean(self) -> None:
        super().clean()
        typed, stored = self.cleaned_data, self.instance
        # Or whoever may edit a controller could read its token by having it sent to them.
        is_moved = not is_same_host(typed.get("url", stored.url), stored.url)
        if is_moved and stored.token and not typed.get("new_token"):
            self.add_error("new_token", _("The address has another host now. Enter the token again."))
        if typed.get("protocol") != VDA5050:
            _overlook_faults(self, BROKER_FIELDS)


@admin.register(Controller)
class ControllerAdmin(ConnectionAdmin):
    form = ControllerForm
    list_display = ["code", "address", "protocol"]
    list_filter = ["protocol"]
    search_fields = ["code", "url"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        secret = ["new_token"] if not obj or self.has_change_permission(request) else []
        about = _(
            "Only for the protocol VDA 5050. The address is then the broker's: mqtt://host:port or mqtts://host:port."
        )
        return [
            (None, {"fields": ["code", self.address_field(request, obj), "protocol", *secret]}),
            ("VDA 5050", {"fields": BROKER_FIELDS, "description": about}),
        ]

    def save_model(self, request: HttpRequest, obj: Controller, form: Any, change: bool) -> None:
        entry = {name: getattr(obj, name) for name in ("code", "url", "protocol", *BROKER_FIELDS)}
        entry["load_parameters"] = obj.load_parameters or {}
        configuration.load_controllers([entry | {"token": form.cleaned_data["new_token"] or obj.token}])
        configuration.require_steerable(Path.objects.exists())


class DeviceForm(forms.ModelForm):
    serves = CodesField(
        label=_("Serves"), required=False, widget=UnfoldAdminTextInputWidget, help_text=_("Locations, between commas.")
    )
    container_types = ContainerTypesField()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "vda_version" in self.fields:
            self.fields["vda_version"].required = False

    def clean(self) -> None:
        super().clean()
        typed = self.cleaned_data
        if not (typed.get("controller") and typed["controller"].protocol == VDA5050):
            _overlook_faults(self, chain(*STEERING_ROWS))
        elif typed.get("type") == DeviceType.AGV:
            for name in ("manufacturer", "radius"):
                if name in typed and not typed[name]:
                    self.add_error(name, _("A VDA 5050 vehicle needs this."))


class WhereaboutsForm(OperationForm):
    location = forms.CharField(label=_("It stands at"), required=False)
    is_off_the_floor = forms.BooleanField(label=_("It was taken off the floor"), required=False)

    def clean(self) -> dict[str, Any]:
        location = self.cleaned_data.get("location")
        if bool(location) == bool(self.cleaned_data.get("is_off_the_floor")):
            raise ValidationError(_("Either name its location, or tick that it was taken off the floor."))
        return {"location": location or None}


class HoldInline(RecordsInline):
    model = DeviceHold
    fields = readonly_fields = ["__str__"]


def _is_paused(device: Device) -> bool:
    return device.holds.filter(source=DeviceHold.PAUSE).exists()


def _is_steered(device: Device) -> bool:
    return bool(device.controller and device.controller.protocol == VDA5050)


def _is_silent(device: Device) -> bool:
    beat = fleet.heartbeats().get(device.code)
    return not (beat and fleet.is_fresh(beat, current_site(), clock.now()))


@admin.register(Device)
class DeviceAdmin(ServiceAdmin):
    form = DeviceForm
    list_display = ["code", "type", "condition", "battery", "location", "controller", "zone"]
    list_select_related = ["location", "controller"]
    list_filter = ["type", "controller", "zone"]
    search_fields = ["code", "zone"]
    search_help_text = _("Device or zone")
    ordering = ["code"]
    compressed_fields = False
    readonly_fields = [*STATE_ROW, *chain(*TRAFFIC_ROWS)]
    autocomplete_fields = ["home"]
    operations = [
        Operation(
            "pause",
            _("Pause"),
            lambda device, by: fleet.pause_device(device.code, by),
            applies=lambda device: not _is_paused(device),
            hint=_("The device gets no new work, and finishes what it has. This is not an emergency stop."),
        ),
        Operation(
            "stop",
            _("Stop where it is"),
            lambda device, by: fleet.pause_device(device.code, by, stop=True),
            applies=lambda device: _is_steered(device) and not device.holds.filter(source=DeviceHold.STOP).exists(),
            hint=_(
                "The vehicle is told to stop, and stays in the others' way until it is resumed. "
                "This is not an emergency stop: the message may be late, or lost."
            ),
        ),
        Operation(
            "locate",
            _("Say where the vehicle is"),
            lambda device, by, location: configuration.locate_vehicle(device.code, location, by),
            applies=lambda device: _is_steered(device) and _is_silent(device),
            hint=_("Look first. Other vehicles will drive through the ground that it has kept since it fell silent."),
            form=WhereaboutsForm,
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

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        about = _("Only for a vehicle whose controller has the protocol VDA 5050.")
        return [
            (None, {"fields": [STATE_ROW, *DEVICE_ROWS] if obj else DEVICE_ROWS}),
            ("VDA 5050", {"fields": STEERING_ROWS, "description": about}),
            *([(_("Traffic and messages"), {"fields": TRAFFIC_ROWS})] if obj and _is_steered(obj) else []),
        ]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        heard = UnknownVehicle.objects.filter(pk=ids.parse(request.GET.get("heard", "")) or 0).first()
        return (unknown_vehicles.as_device(heard) if heard else {}) | super().get_changeform_initial_data(request)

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
        names = [self.opts.get_field(name).attname for name in chain(*DEVICE_ROWS, *STEERING_ROWS)]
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

    @admin.display(description=_("trouble"))
    def trouble(self, device: Any) -> str:
        return translated(device.view.trouble) if device.view and device.view.trouble else "–"

    @admin.display(description=_("waits for"))
    def waits_for(self, device: Any) -> str:
        return (device.view and device.view.waiting) or "–"

    @admin.display(description=_("held nodes"))
    def holds_nodes(self, device: Any) -> str:
        return ", ".join(device.view.held_nodes if device.view else ()) or "–"

    @admin.display(description=_("malformed messages"))
    def malformed(self, device: Any) -> str:
        return vehicles.malformed_messages(device.view)

    @admin.display(description=_("last messages"))
    def messages(self, device: Device) -> str:
        return vehicles.last_messages(device.code)


def _add_live_state(devices: Any) -> None:
    site, views = current_site(), steering.views()
    states = {state.code: state for state in fleet.device_states(site, clock.now())}
    for device in devices:
        state, device.view = states[device.code], views.get(device.code)
        device.condition, device.battery = device_condition(state, why_unfit(state, site.min_battery)), state.battery


@admin.register(DeviceHold)
class DeviceHoldAdmin(RecordsAdmin):
    list_display = fields = readonly_fields = ["device", "source", "__str__"]
    list_filter = ["source"]
    search_fields = ["device__code"]

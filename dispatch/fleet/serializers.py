from functools import cached_property
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from dispatch.fleet import steering
from dispatch.fleet.rules.devices import DeviceState, why_unfit
from dispatch.fleet.services import device_states
from dispatch.models import Controller, Device
from warehouse.serializers import TYPES_HELP, container_types
from warehouse.site import Site, current_site
from wes_core import clock, limits
from wes_core.api.serializers import BoundedList, Code, Input, ModelInput, TextOrNull


class ControllerInput(ModelInput):
    class Meta:
        model = Controller
        fields = ["code", "url", "protocol", "token", "username", "interface", "load_parameters", "ca_certificate"]


class DeviceInput(ModelInput):
    controller = Code(source="controller_id", required=False)
    location = Code(source="home_id", required=False)
    serves = BoundedList(Code(), limits.BATCH, required=False)
    container_types = container_types()

    class Meta:
        model = Device
        fields = ["code", "type", "controller", "location", "zone", "serves", "capacity", "speed", "handling_s"]
        fields += ["vehicle_type", "container_types", "manufacturer", "serial_number", "vda_version", "radius"]


class DeviceStateSerializer(serializers.Serializer):
    online = serializers.BooleanField()
    busy = serializers.BooleanField()
    holding = TextOrNull()
    x = serializers.FloatField()
    y = serializers.FloatField()
    battery = serializers.FloatField(allow_null=True)
    fault = TextOrNull()


class TrafficSerializer(serializers.Serializer):
    route = serializers.ListField(
        child=serializers.CharField(), help_text="The nodes of its plan, from the last that it reported. 300 at most."
    )
    held_nodes = serializers.ListField(child=serializers.CharField(), help_text="The nodes that are kept for it now.")
    waits_for = serializers.ListField(
        child=serializers.CharField(),
        help_text="Devices' codes, or manufacturer/serial number for a vehicle that is not set up.",
    )
    waits_at = TextOrNull(help_text="The node that it cannot get to.")


class DeviceSerializer(serializers.ModelSerializer):
    serves = serializers.ListField(child=serializers.CharField())
    container_types = serializers.ListField(child=serializers.CharField(), help_text=TYPES_HELP)
    holds = serializers.StringRelatedField(many=True)  # type: ignore[var-annotated]
    state = serializers.SerializerMethodField()
    unfit = serializers.SerializerMethodField(help_text="Why it gets no work, or null.")
    traffic = serializers.SerializerMethodField(help_text="For a steered vehicle while the engine runs, or null.")

    class Meta:
        model = Device
        fields = [*DeviceInput.Meta.fields, "holds", "state", "unfit", "traffic"]

    @cached_property
    def site(self) -> Site:
        return current_site()

    @cached_property
    def states(self) -> dict[str, DeviceState]:
        return {state.code: state for state in device_states(self.site, clock.now())}

    @extend_schema_field(DeviceStateSerializer)
    def get_state(self, device: Device) -> Any:
        return DeviceStateSerializer(self.states[device.code]).data

    @cached_property
    def views(self) -> dict[str, steering.VehicleView]:
        return steering.views()

    @extend_schema_field(TrafficSerializer(allow_null=True))
    def get_traffic(self, device: Device) -> Any:
        return TrafficSerializer(self.views[device.code]).data if device.code in self.views else None

    def get_unfit(self, device: Device) -> str | None:
        return why_unfit(self.states[device.code], self.site.min_battery)


class PauseInput(Input):
    stop = serializers.BooleanField(
        default=False, help_text="Steered vehicles also stop where they are. This is not an emergency stop."
    )


class WhereaboutsInput(Input):
    location = Code(allow_null=True, help_text="Where the vehicle stands, or null if it was taken off the floor.")


class SiteStateSerializer(serializers.Serializer):
    paused = serializers.BooleanField()
    stopped = serializers.BooleanField(help_text="Steered vehicles were told to stop where they are.")

from collections.abc import Collection
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from rest_framework import serializers

from dispatch.models import Device, DeviceType
from outbound.orders.models import Order
from warehouse.models import Kind, Location
from warehouse.site import Site
from wes_core import limits
from wes_core.api.serializers import BoundedList, Code, Input, TextOrNull, shorten
from wes_site.forecast.models import Forecast
from wes_site.forecast.wording import LIMITS

MOST_VEHICLES = 5000


def _codes(help_text: str) -> BoundedList:
    return BoundedList(Code(), limits.BATCH, required=False, help_text=help_text)


def _known(codes: Collection[str], rows: QuerySet[Any], field: str, message: str) -> list[str]:
    found = rows.filter(**{f"{field}__any_of": codes}).values_list(field, flat=True).distinct()
    if unknown := set(codes) - set(found):
        raise serializers.ValidationError(message % {"code": shorten(min(unknown))})
    return sorted(set(codes))


class WhatIfInput(Input):
    vehicles = serializers.IntegerField(
        min_value=0, max_value=MOST_VEHICLES, required=False, help_text="How many vehicles work."
    )
    without_devices = _codes("Each ends the command that it has, and takes no other.")
    with_devices = _codes("Devices that are paused, offline or faulted, and are taken to be at work again.")
    open_stations = _codes("Each is enabled and has a picker.")
    close_stations = _codes("Each loses its pickers.")
    hold_groups = _codes("Groups whose orders are put on hold.")
    hurry_groups = _codes("Groups whose orders are released from a person's hold, and get the highest priority.")
    policy = serializers.ChoiceField(Site.Policy.choices, required=False, help_text="Another dispatch policy.")

    def validate_vehicles(self, count: int) -> int:
        if count and not Device.objects.filter(type=DeviceType.AGV).exists():
            raise serializers.ValidationError(_("The site has no vehicle."))
        return count

    def validate_without_devices(self, codes: list[str]) -> list[str]:
        return _known(codes, Device.objects.all(), "code", _("There is no device %(code)s."))

    def validate_close_stations(self, codes: list[str]) -> list[str]:
        return _known(codes, Location.objects.filter(kind=Kind.STATION), "code", _("There is no station %(code)s."))

    def validate_hold_groups(self, names: list[str]) -> list[str]:
        return _known(names, Order.objects.filter(finished_at=None), "group", _("No open order is in group %(code)s."))

    validate_with_devices = validate_without_devices
    validate_open_stations = validate_close_stations
    validate_hurry_groups = validate_hold_groups

    def to_internal_value(self, data: Any) -> Any:
        values = {name: value for name, value in super().to_internal_value(data).items() if value != []}
        for one, other in (
            ("with_devices", "without_devices"),
            ("open_stations", "close_stations"),
            ("hurry_groups", "hold_groups"),
        ):
            if both := set(values.get(one, ())) & set(values.get(other, ())):
                message = _("%(code)s is also named for the opposite.") % {"code": min(both)}
                raise serializers.ValidationError({one: [message]})
        return values


class LimitSerializer(serializers.Serializer):
    kind = serializers.CharField(help_text=f"One of {', '.join(f'`{kind}`' for kind in LIMITS)}.")
    code = TextOrNull(help_text="The station, device or SKU.")


class Limited(serializers.Serializer):
    limited_by = LimitSerializer(allow_null=True, help_text="What limits the work.")
    limit = TextOrNull(help_text="The same as a sentence.")
    orders_late = serializers.IntegerField(allow_null=True, help_text="Those that end after their due time, or never.")
    orders_unfinished = serializers.IntegerField(
        allow_null=True, help_text="Those that do not end as things stand: held, short, or waiting for a person."
    )


class GroupOutlookSerializer(Limited):
    group = serializers.CharField(help_text="Its name.")
    due_at = serializers.DateTimeField(
        allow_null=True, help_text="The earliest that will be missed, or else the earliest of all."
    )
    finish_at = serializers.DateTimeField(allow_null=True, help_text="Null if some of its orders do not end.")
    orders = serializers.IntegerField(help_text="How many were unfinished when the forecast was taken.")


class LateOrderSerializer(serializers.Serializer):
    order_id = serializers.CharField()
    group = TextOrNull(help_text="The order's group.")
    due_at = serializers.DateTimeField(help_text="When it is due.")
    finish_at = serializers.DateTimeField(allow_null=True, help_text="Null if it does not end.")


class TimesSerializer(serializers.Serializer):
    devices = serializers.ListField(child=serializers.CharField(), help_text="The devices that have these times.")
    learned_from = serializers.IntegerField(help_text="How many recent commands. With 0, the site file's are used.")
    speed = serializers.FloatField(allow_null=True, help_text="As used, in m/s. Null for a handheld.")
    handling_s = serializers.FloatField(help_text="As used, for each pick-up, set-down or pick.")
    nominal_speed = serializers.FloatField(allow_null=True, help_text="As in the site file.")
    nominal_handling_s = serializers.FloatField(help_text="As in the site file.")


class ForecastSerializer(Limited, serializers.ModelSerializer):
    forecast_id = serializers.CharField(source="id", help_text="Its id.")
    what_if = serializers.DictField(help_text="As it was asked for. Empty for a plain forecast.")
    error = TextOrNull(help_text="Why it failed.")
    taken_at = serializers.DateTimeField(allow_null=True, help_text="The moment that it starts from.")
    finish_at = serializers.DateTimeField(allow_null=True, help_text="When all the work that can end has ended.")
    cut_short_at = serializers.DateTimeField(
        allow_null=True, help_text="How far it got, if its time ran out. Nothing is known beyond this."
    )
    groups = GroupOutlookSerializer(many=True, source="named_groups", help_text="Those with unfinished orders.")
    late_orders = LateOrderSerializer(many=True, help_text="By due time, up to 500.")
    times = TimesSerializer(many=True, help_text="The driving and handling times that were used.")
    out_of_service = serializers.ListField(child=serializers.CharField(), help_text="Devices that got no work.")

    class Meta:
        model = Forecast
        fields = [
            *("forecast_id", "status", "what_if", "error", "created_at", "taken_at", "finish_at", "cut_short_at"),
            *("orders_late", "orders_unfinished", "limited_by", "limit", "groups", "late_orders", "times"),
            "out_of_service",
        ]
        extra_kwargs = {"status": {"help_text": "`RUNNING` also while it waits its turn."}}

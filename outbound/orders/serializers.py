import re
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from outbound.orders.models import HoldReason, OnShort, Order, OrderGroup, OrderLine
from outbound.stations.serializers import OrderToteSerializer
from warehouse.site import current_site
from wes_core import clock, limits
from wes_core.api.serializers import BoundedList, Code, Input, Instant, Priority, Quantity, TextOrNull, optional_code

MOST_ATTRIBUTES = 50
ON_SHORT = "What happens if stock does not suffice. `wait` unless given."
DUE_AT = "When it must be finished. Without one of its own, an order has its group's next cut-off."
RELEASE_AT = "It is held until then."
GROUP = "The truck, carrier or wave that it belongs to."
KEPT = "Kept, and given back on the order and in its events."


@extend_schema_field({"type": "object", "additionalProperties": True, "nullable": True})
class Attributes(serializers.Field):
    """The upstream system's own names and values."""

    def __init__(self, **options: Any) -> None:
        super().__init__(
            help_text=f"Up to {MOST_ATTRIBUTES} names, each with a text, number or flag. {KEPT}", **options
        )

    def to_internal_value(self, data: Any) -> Any:
        if not (
            isinstance(data, dict) and len(data) <= MOST_ATTRIBUTES and all(map(_is_plain, [*data, *data.values()]))
        ):
            message = _(
                "Give up to %(most)d names, each with a number, a flag or a text of up to %(length)d characters."
            )
            raise serializers.ValidationError(message % {"most": MOST_ATTRIBUTES, "length": limits.TEXT_LENGTH})
        return data or None

    def to_representation(self, value: Any) -> Any:
        return value


def _is_plain(value: Any) -> bool:
    """PostgreSQL stores neither a NUL nor half of a surrogate pair."""
    if isinstance(value, str):
        return len(value) <= limits.TEXT_LENGTH and not re.search("[\0\ud800-\udfff]", value)
    return value is None or (isinstance(value, int | float) and abs(value) < 1e30)


class SiteTime(Instant):
    """A time without an offset is the site's, as a cut-off is."""

    def enforce_timezone(self, value: datetime) -> datetime:
        return value if value.tzinfo else value.replace(tzinfo=ZoneInfo(current_site().timezone))


class LineInput(Input):
    sku = Code()
    qty = Quantity()
    batch = optional_code()
    line_ref = Code(required=False, allow_blank=True, help_text=f"The upstream system's number for the line. {KEPT}")
    attributes = Attributes(required=False)


class OrderInput(Input):
    order_id = Code()
    lines = BoundedList(LineInput(), limits.LINES_PER_ORDER, allow_empty=False)
    priority = Priority()
    end_point = optional_code()
    on_short = serializers.ChoiceField(OnShort.choices, required=False, allow_blank=True, help_text=ON_SHORT)
    due_at = SiteTime(required=False, help_text=DUE_AT)
    release_at = SiteTime(required=False, help_text=RELEASE_AT)
    group = Code(required=False, allow_blank=True, help_text=GROUP)
    attributes = Attributes(required=False)


class ScheduleChange(Input):
    priority = serializers.IntegerField(min_value=0, max_value=limits.PRIORITY, required=False)
    due_at = SiteTime(required=False, allow_null=True, help_text="Null: the group's next cut-off, if it has one.")
    release_at = SiteTime(required=False, allow_null=True, help_text=f"{RELEASE_AT} Null: at once.")


class OrderChange(ScheduleChange):
    group = Code(required=False, allow_blank=True, allow_null=True, help_text=f"{GROUP} Null: none.")


class ReleaseInput(Input):
    reason = serializers.ChoiceField(
        HoldReason.values, default="", help_text="The hold to end, as in `holds`. Needed only if the answer says so."
    )


@extend_schema_field(str)  # The format `time` would call for an offset.
class CutOff(serializers.TimeField):
    def __init__(self, **options: Any) -> None:
        text = "Each day, in the site's time zone, such as `14:00`."
        super().__init__(input_formats=["%H:%M", "%H:%M:%S"], allow_null=True, help_text=text, **options)


class GroupChange(ScheduleChange):
    cut_off = CutOff(required=False)


class GroupInput(Input):
    group = Code(source="name", help_text="Its name.")
    cut_off = CutOff(default=None)


class GroupSerializer(serializers.ModelSerializer):
    group = serializers.CharField(source="name", help_text="Its name.")
    cut_off = CutOff()
    held = serializers.BooleanField(help_text="Orders that join it are held.")
    due_at = serializers.DateTimeField(allow_null=True, help_text="The earliest among its unfinished orders.")
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="Of its orders, for each status.")

    class Meta:
        model = OrderGroup
        fields = ["group", "cut_off", "held", "due_at", "counts"]


class ReducedLineInput(Input):
    line_no = Quantity(help_text="As the order shows it.")
    qty = Quantity(min_value=0, help_text="What is wanted now, in all.")


class ReductionInput(Input):
    lines = BoundedList(ReducedLineInput(), limits.LINES_PER_ORDER, allow_empty=False, help_text="Those that change.")

    def validate_lines(self, lines: list[dict[str, int]]) -> dict[int, int]:
        if len(wanted := {line["line_no"]: line["qty"] for line in lines}) < len(lines):
            raise serializers.ValidationError(_("A line stands twice."))
        return wanted


class OrderLineSerializer(serializers.ModelSerializer):
    batch = TextOrNull()
    line_ref = TextOrNull(help_text="The upstream system's number for the line.")
    attributes = Attributes()
    unlisted = serializers.BooleanField(help_text="The SKU is not in the list of products.")

    class Meta:
        model = OrderLine
        fields = [
            "line_no",
            "sku",
            "batch",
            "qty",
            "picked_qty",
            "missing_qty",
            "reduced_by",
            "line_ref",
            "attributes",
            "unlisted",
        ]
        extra_kwargs = {"reduced_by": {"help_text": "The units that were taken off `qty` since the order came."}}


class OrderSerializer(serializers.ModelSerializer):
    end_point = TextOrNull(source="end_point_id")
    location = TextOrNull(source="destination_id", help_text="The station or exit that it goes to, once chosen.")
    group = TextOrNull(source="group_id", help_text=GROUP)
    hold_reason = TextOrNull(
        help_text="`restore`: it may have shipped since the backup that was restored. The order sync holds with "
        "`newer_version`, `source_hold`, `shipped_at_source` and `reduced_too_late`. People hold with `manual` and "
        "`group`. `release_time`: its `release_at` has not come. Of several holds, this is the first."
    )
    holds = serializers.SerializerMethodField(help_text="Every reason for which it is held. Each is ended on its own.")
    attributes = Attributes()
    lines = OrderLineSerializer(many=True)
    totes = OrderToteSerializer(many=True, source="packed", help_text="Those that hold goods of this order.")

    class Meta:
        model = Order
        fields = [
            "order_id",
            "status",
            "held",
            "hold_reason",
            "holds",
            "priority",
            "due_at",
            "release_at",
            "group",
            "end_point",
            "location",
            "created_at",
            "finished_at",
            "slot",
            "on_short",
            "attributes",
            "lines",
            "totes",
        ]
        extra_kwargs = {
            "slot": {"help_text": "On its station's wall, while it has one."},
            "due_at": {"help_text": DUE_AT},
            "release_at": {"help_text": RELEASE_AT},
            "on_short": {"help_text": ON_SHORT},
        }

    def get_holds(self, order: Order) -> list[str]:
        return order.holds(clock.now())


class ReleasedSerializer(serializers.Serializer):
    released = serializers.IntegerField(help_text="How many orders this call released.")

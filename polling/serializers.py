from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from polling.models import CardHistory, IotCard, PollingConfig, PollingSettings
from polling.models.cards import canonical_iccid, validate_iccid
from polling.rules.checks import Check
from polling.rules.stops import ONLINE, STOPPED
from wes_core import limits
from wes_core.api.serializers import BoundedList, Code, Instant, ModelInput, TextOrNull
from wes_core.errors import BadInput


class Secret(serializers.CharField):
    """A validation error would repeat the value, so the service checks it instead."""

    def __init__(self) -> None:
        super().__init__(required=False, allow_blank=True)
        self.validators = []

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            raise BadInput("invalid", _("%(name)s must be text.") % {"name": self.field_name})
        return data.strip()


class ConfigInput(ModelInput):
    name = Code()

    class Meta:
        model = PollingConfig
        exclude = ["id"]


class PollingInput(ModelInput):
    gateway_url = Secret()
    gateway_token = Secret()
    configs = BoundedList(ConfigInput(), limits.BATCH, required=False)

    class Meta:
        model = PollingSettings
        fields = ["gateway_url", "gateway_token", "timeout_s", "max_concurrency", "detail_logging", "configs"]


class Iccid(serializers.CharField):
    def __init__(self) -> None:
        super().__init__(validators=[validate_iccid])

    def to_internal_value(self, data: Any) -> str:
        if isinstance(data, int | float):
            raise serializers.ValidationError(_("Write an ICCID in quotes: as a number it may lose digits."))
        return canonical_iccid(super().to_internal_value(data))


class CardChangeInput(ModelInput):
    device_code = Code(source="device_id", required=False, allow_null=True, allow_blank=True)
    package_expires_at = Instant(required=False, allow_null=True)

    class Meta:
        model = IotCard
        fields = ["device_code", "carrier", "polling_enabled", "data_limit_mb", "package_expires_at"]

    def validate_device_code(self, code: str | None) -> str | None:
        return code or None


class CardInput(CardChangeInput):
    iccid = Iccid()
    network_status = serializers.IntegerField(min_value=STOPPED, max_value=ONLINE, required=False)

    class Meta:
        model = IotCard
        fields = ["iccid", *CardChangeInput.Meta.fields, "network_status"]


class SiteCards(BoundedList):
    """An export may hold one card in two spellings. The one in capitals counts, and the other fills its blanks."""

    def __init__(self) -> None:
        super().__init__(CardInput())

    def to_internal_value(self, data: Any) -> list[Any]:
        entries = super().to_internal_value(data)
        spellings = [str(given["iccid"]).strip() for given in data]
        if len(set(spellings)) < len(spellings):
            return entries  # A plain duplicate is refused when it is stored.
        cards: dict[str, dict[str, Any]] = {}
        for spelling, entry in zip(spellings, entries, strict=True):
            if known := cards.get(entry["iccid"]):
                leading, other = (entry, known) if spelling == entry["iccid"] else (known, entry)
                entry = other | {name: value for name, value in leading.items() if value not in (None, "")}
            cards[entry["iccid"]] = entry
        return list(cards.values())


class CardSerializer(serializers.ModelSerializer):
    device_code = TextOrNull(source="device_id")
    network_status = serializers.IntegerField(help_text="1 is online, 0 is stopped.")
    wanted_status = serializers.IntegerField(allow_null=True, help_text="The status it is about to be put in.")
    stopped_by = TextOrNull(help_text="rule, person, carrier or unknown.")
    stop_reasons = serializers.ListField(child=serializers.CharField(), help_text="used_up, expired, unverified.")

    class Meta:
        model = IotCard
        fields = [
            *CardInput.Meta.fields,
            *("wanted_status", "stopped_by", "stop_reasons", "protected_until", "realname_verified"),
            *("used_mb", "last_month_used_mb", "total_used_mb"),
            *(check.last_check_field for check in Check),
        ]


class CardHistorySerializer(serializers.ModelSerializer):
    kind = serializers.CharField()
    message = serializers.CharField()

    class Meta:
        model = CardHistory
        fields = ["at", "kind", "message"]


class QueueReportSerializer(serializers.Serializer):
    type = serializers.CharField()
    depth = serializers.IntegerField()
    due = serializers.IntegerField()
    lateness_s = serializers.FloatField()
    succeeded = serializers.IntegerField(help_text="In the last hour.")
    failed = serializers.IntegerField(help_text="In the last hour.")
    success_rate = serializers.FloatField(allow_null=True)


class PollingStateSerializer(serializers.Serializer):
    is_loading = serializers.BooleanField()
    backing_off_until = serializers.DateTimeField(allow_null=True)
    queues = QueueReportSerializer(many=True)

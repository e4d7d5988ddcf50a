"""The AutoOutboundTask section, whose names are those of the appsettings.json that it comes from."""

from collections import Counter
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from outbound.automatic.models import DEFAULT_INTERVAL_S, LONGEST_INTERVAL_S
from wes_core import limits
from wes_core.api.serializers import BoundedList, Code, Input, shorten

SECTION = "AutoOutboundTask"
HEAVIEST = 1000


class ByCode(serializers.DictField):
    """An object whose keys are codes, in the order written."""

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict):
            self.fail("not_a_dict", input_type=type(data).__name__)
        if len(data) > limits.BATCH:
            raise serializers.ValidationError(_("The limit is %(most)d keys.") % {"most": limits.BATCH})
        codes: list[str] = []
        for key in data:
            try:
                codes.append(Code().run_validation(key))
            except serializers.ValidationError as error:
                raise serializers.ValidationError({f'"{shorten(key)}"': error.detail}) from None
            if codes[-1] in codes[:-1]:
                raise serializers.ValidationError(_("The code %(code)s stands twice.") % {"code": codes[-1]})
        return dict(zip(codes, super().to_internal_value(data).values(), strict=True))


class Exits(serializers.Field):
    """One exit, a list of them, or an object of exits and weights. Each is read as the last."""

    def to_internal_value(self, data: Any) -> dict[str, int]:
        if isinstance(data, dict):
            return dict(ByCode(child=serializers.IntegerField(min_value=1, max_value=HEAVIEST)).run_validation(data))
        if isinstance(data, list):
            return dict(Counter(BoundedList(Code(), HEAVIEST).run_validation(data)))
        code = Code(allow_blank=True).run_validation(data)
        return {code: 1} if code else {}


class AutoOutboundInput(Input):
    Enable = serializers.BooleanField(default=False)
    CheckIntervalSeconds = serializers.IntegerField(
        min_value=1, max_value=LONGEST_INTERVAL_S, default=DEFAULT_INTERVAL_S
    )
    TargetAddresses = ByCode(child=Exits(allow_null=True), required=False)

from typing import Any

from rest_framework import serializers

from wes_core import limits
from wes_core.api.serializers import Code, Input, Quantity


def _barcode(**options: Any) -> serializers.CharField:
    """One with a batch and dates in it is longer than a code."""
    return serializers.CharField(max_length=limits.TEXT_LENGTH, **options)


class JobInput(Input):
    msg_id = Code()


class ScanInput(Input):
    scanned = _barcode()
    msg_id = Code(required=False)
    container = Code(required=False, allow_blank=True)
    product = _barcode(required=False, allow_blank=True)
    device = Code(required=False, allow_blank=True)
    station = Code(required=False, allow_blank=True)


class FinishInput(JobInput):
    scanned = Code()
    product = _barcode(required=False, allow_blank=True)
    qty = serializers.IntegerField(min_value=0)  # The service tells a barcode from a quantity, however long it is.
    is_confirmed = serializers.BooleanField(default=False)
    is_full = serializers.BooleanField(default=False)


class FoundInput(JobInput):
    product = _barcode()
    batch = Code(default="", allow_blank=True)


class ReceiveInput(Input):
    device = Code()
    ref = Code()


class ToteFullInput(JobInput):
    tote = Code()
    qty = Quantity(min_value=0, default=0)


class PresenceInput(Input):
    device = Code()
    presence = serializers.ChoiceField(["on", "break", "off"])


class TakeInput(Input):
    scanned = Code()

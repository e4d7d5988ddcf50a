from rest_framework import serializers

from wes_core.api.serializers import Code, Input


class JobInput(Input):
    msg_id = Code()


class ScanInput(JobInput):
    scanned = Code()


class FinishInput(ScanInput):
    qty = serializers.IntegerField(min_value=0)  # The service tells a barcode from a quantity, however long it is.
    is_confirmed = serializers.BooleanField(default=False)


class TakeInput(Input):
    scanned = Code()

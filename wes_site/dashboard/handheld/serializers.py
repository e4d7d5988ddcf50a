from wes_core.api.serializers import Code, Input, Quantity


class JobInput(Input):
    msg_id = Code()


class ScanInput(JobInput):
    scanned = Code()


class FinishInput(ScanInput):
    qty = Quantity(min_value=0)


class TakeInput(Input):
    scanned = Code()

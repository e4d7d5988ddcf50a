"""What depends on a location here."""

from outbound.deliveries.models import PlannedLine
from outbound.orders.models import Order
from outbound.receipts.models import Receipt, ReceiptStatus
from warehouse.location_uses import Need, register, rows_naming

register(
    Need.WORK,
    rows_naming(Order.objects.filter(finished_at=None), "end_point", "destination"),
    rows_naming(Order.objects.filter(slot__isnull=False), "destination"),
    rows_naming(Receipt.objects.filter(status=ReceiptStatus.OPEN), "end_point", "station"),
    rows_naming(PlannedLine.objects.unfinished(), "place"),
)

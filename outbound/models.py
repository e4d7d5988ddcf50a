from outbound.automatic.models import AutomaticOutbound, Shipment
from outbound.deliveries.models import Berth, DeliverySettings, Handcart, Handover, Line, Plan, PlannedLine, WaitingSpot
from outbound.orders.models import Allocation, IntakeHold, Order, OrderGroup, OrderLine
from outbound.receipts.models import Receipt, ReceiptLine
from outbound.stations.models import PutBack, Tote

__all__ = [
    "Allocation",
    "AutomaticOutbound",
    "Berth",
    "DeliverySettings",
    "Handcart",
    "Handover",
    "IntakeHold",
    "Line",
    "Order",
    "OrderGroup",
    "OrderLine",
    "Plan",
    "PlannedLine",
    "PutBack",
    "Receipt",
    "ReceiptLine",
    "Shipment",
    "Tote",
    "WaitingSpot",
]

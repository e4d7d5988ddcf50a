from outbound.automatic.models import AutomaticOutbound, Shipment
from outbound.deliveries.models import Berth, DeliverySettings, Handcart, Line, Plan, PlannedLine, WaitingSpot
from outbound.orders.models import Allocation, IntakeHold, Order, OrderLine

__all__ = [
    "Allocation",
    "AutomaticOutbound",
    "Berth",
    "DeliverySettings",
    "Handcart",
    "IntakeHold",
    "Line",
    "Order",
    "OrderLine",
    "Plan",
    "PlannedLine",
    "Shipment",
    "WaitingSpot",
]

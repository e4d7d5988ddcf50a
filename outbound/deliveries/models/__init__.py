from outbound.deliveries.models.bay import Berth, DeliverySettings, WaitingSpot
from outbound.deliveries.models.handovers import Handover
from outbound.deliveries.models.lines import Handcart, Line, LineType
from outbound.deliveries.models.plans import DELIVERY_NO, OUTBOUND, Pace, Plan, PlannedLine, PlanStatus, Trouble

TASK_ORIGIN = "delivery"

__all__ = [
    "DELIVERY_NO",
    "OUTBOUND",
    "TASK_ORIGIN",
    "Berth",
    "DeliverySettings",
    "Handcart",
    "Handover",
    "Line",
    "LineType",
    "Pace",
    "Plan",
    "PlanStatus",
    "PlannedLine",
    "Trouble",
    "WaitingSpot",
]

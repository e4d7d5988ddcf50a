from ordersync.models.orders import Resolution, SetAsideOrder, SyncedOrder
from ordersync.models.slices import Page, Part, PartStatus, Run, Slice, SliceStatus
from ordersync.models.sources import NUMBERED, Method, OrderSource, Paging

__all__ = [
    "NUMBERED",
    "Method",
    "OrderSource",
    "Page",
    "Paging",
    "Part",
    "PartStatus",
    "Resolution",
    "Run",
    "SetAsideOrder",
    "Slice",
    "SliceStatus",
    "SyncedOrder",
]

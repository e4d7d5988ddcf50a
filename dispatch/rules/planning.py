"""The steps that make up a task."""

from collections.abc import Sequence
from typing import NamedTuple


class PlannedStep(NamedTuple):
    action: str
    device_type: str
    start_point_id: str | None = None
    end_point_id: str | None = None
    any_slot: bool = False
    is_return: bool = False
    sku: str = ""
    batch: str = ""
    qty: int | None = None
    order_id: str = ""


def carry(start: str | None, end: str | None) -> list[PlannedStep]:
    """Without an end, the container goes to a storage slot that is chosen when the step starts."""
    return [PlannedStep("MOVE", "agv", start, end, any_slot=end is None)]


def return_to_storage(start: str | None) -> PlannedStep:
    return PlannedStep("MOVE", "agv", start, any_slot=True, is_return=True)


def pick(station: str, sku: str, batch: str, qty: int, order_id: str) -> PlannedStep:
    return PlannedStep("PICK", "handheld", station, sku=sku, batch=batch, qty=qty, order_id=order_id)


def visit(start: str | None, station: str, skus_to_count: Sequence[str] = ()) -> list[PlannedStep]:
    """To a station and back. Picks are added while the container is there."""
    counts = [PlannedStep("COUNT", "handheld", station, sku=sku) for sku in skus_to_count]
    return [*(carry(start, station) if start != station else []), *counts, return_to_storage(station)]

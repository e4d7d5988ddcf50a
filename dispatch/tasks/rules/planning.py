"""The steps that make up a task. A carry is split into its legs when it is released."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple


class PlannedStep(NamedTuple):
    action: str
    device_type: str
    start_point_id: str | None = None
    end_point_id: str | None = None
    goal_id: str | None = None
    any_slot: bool = False
    is_return: bool = False
    is_aside: bool = False
    sku: str = ""
    batch: str = ""
    qty: int | None = None
    order_id: str = ""
    slot: int | None = None
    expires_at: datetime | None = None
    receipt_ref: str = ""
    receipt_line: int | None = None
    by_batch: bool = False
    earlier_counts: list[int] | None = None


def carry(start: str | None, goal: str | None) -> PlannedStep:
    """Without a goal, the container goes to a storage slot that is chosen when the step starts."""
    return PlannedStep("MOVE", "agv", start, goal, goal, any_slot=goal is None)


def return_to_storage(start: str | None, preferred: str | None = None) -> PlannedStep:
    return carry(start, preferred)._replace(any_slot=True, is_return=True)


def move_aside(start: str | None) -> PlannedStep:
    return carry(start, None)._replace(is_aside=True)


def pick(
    station: str,
    sku: str,
    batch: str,
    qty: int,
    order_id: str,
    slot: int | None = None,
    expires_at: datetime | None = None,
) -> PlannedStep:
    return PlannedStep(
        "PICK", "handheld", station, sku=sku, batch=batch, qty=qty, order_id=order_id, slot=slot, expires_at=expires_at
    )


def put(
    station: str, sku: str, batch: str, qty: int, order_id: str = "", expires_at: datetime | None = None
) -> PlannedStep:
    """Whoever plans it raises the stock when it has ended, since only they know the goods' age."""
    return PlannedStep(
        "PUT", "handheld", station, sku=sku, batch=batch, qty=qty, order_id=order_id, expires_at=expires_at
    )


def count(station: str, sku: str, batch: str | None = None) -> PlannedStep:
    """Without a batch, of all together. A blank SKU asks whether the container is empty."""
    return PlannedStep("COUNT", "handheld", station, sku=sku, batch=batch or "", by_batch=batch is not None)


def visit(start: str | None, station: str, work: Sequence[PlannedStep] = ()) -> Sequence[PlannedStep]:
    """To a station and back. Picks and counts are added while the container is there."""
    return [*([carry(start, station)] if start != station else []), *work, return_to_storage(station)]

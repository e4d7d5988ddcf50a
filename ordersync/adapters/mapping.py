"""Understanding an order by the source's JMESPath expressions."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import jmespath
from django.utils.translation import gettext as _
from rest_framework import serializers

from ordersync.models import OrderSource
from ordersync.rules import times
from ordersync.rules.versions import Version
from outbound.orders.models import HoldReason
from outbound.orders.serializers import LineInput, OrderInput
from outbound.orders.services import orders
from wes_core import idempotency, limits
from wes_core.api.serializers import BoundedList, Code, Quantity, shorten, validated
from wes_core.errors import BadInput, Refusal


class SourceLine(LineInput):
    shipped_qty = Quantity(min_value=0, default=0)

    def to_internal_value(self, data: Any) -> Any:
        """A shop keeps a removed line with the quantity 0. It may have lost its SKU."""
        try:
            is_removed = data["qty"] is not False and float(data["qty"]) == 0
        except (TypeError, ValueError, OverflowError):
            is_removed = False
        return {"qty": 0} if is_removed else super().to_internal_value(data)


class SourceOrder(OrderInput):
    lines = BoundedList(SourceLine(), limits.LINES_PER_ORDER, allow_empty=False)


ID, FLAG, ORDER = Code(), serializers.BooleanField(), SourceOrder()


@dataclass
class Reading:
    """One row as it was understood. Either `version` and `body` are set, or `refusal` is, or it is left out."""

    row: Any
    upstream_id: str = ""
    updated_at: datetime | None = None
    repeated_until: datetime | None = None  # The end of the hour that comes twice, if `updated_at` may be either.
    version: Version | None = None
    body: dict[str, Any] = field(default_factory=dict)
    ordered: list[dict[str, Any]] = field(default_factory=list)  # The lines, with what has been shipped of them.
    refusal: Refusal | None = None
    is_news: bool = False  # It was taken, and was not known before.

    @property
    def digest(self) -> str:
        return idempotency.fingerprint(self.row)


def find(path: str, data: Any) -> Any:
    try:
        return jmespath.search(path, data) if path else None
    except (ValueError, TypeError, ArithmeticError):
        raise BadInput("invalid", _("The expression %(path)s does not fit the data.") % {"path": path}) from None


def checksum(source: OrderSource, rows: list[Any]) -> int:
    """The same for the same versions of the same orders, in any order and whatever else the rows say."""

    def identity(row: Any) -> Any:
        try:
            upstream_id = find(source.order_id_path, row)
            return row if upstream_id is None else [upstream_id, find(source.updated_at_path, row)]
        except Refusal:
            return row

    return sum(int(idempotency.fingerprint(identity(row))[:15], 16) for row in rows)


def understand(source: OrderSource, row: Any, read_until: datetime) -> Reading:
    """`read_until` is the end of the span that the row was found in."""
    reading = Reading(row)
    try:
        reading.upstream_id = validated(ID, find(source.order_id_path, row), "order_id")
        earlier, later = _possible_times(source, row)
        reading.updated_at = later if later <= read_until else earlier
        reading.repeated_until = times.end_of_repeat(later, source.zone) if later != earlier else None
        reading.body = {"order_id": validated(ID, source.id_prefix + reading.upstream_id, "order_id")}
        reading.version = _version(source, reading, reading.updated_at)
    except Refusal as refusal:
        reading.refusal = refusal
    return reading


def _version(source: OrderSource, reading: Reading, updated_at: datetime) -> Version:
    """Completes the reading's `body` and `ordered` too."""

    def says(name: str, path: str) -> bool:
        return bool((value := find(path, reading.row)) and validated(FLAG, value, name))

    canceled, is_shipped = says("canceled", source.canceled_path), says("shipped", source.shipped_path)
    hold = HoldReason.SHIPPED if is_shipped else HoldReason.SOURCE if says("hold", source.hold_path) else ""
    try:
        order = validated(ORDER, _contents(source, reading.row) | reading.body)
    except Refusal:
        if not (canceled or hold):
            raise
        # An order that is not to be picked often comes without its lines.
        return Version(updated_at, "", canceled, "" if canceled else hold)
    reading.ordered = [line for line in order["lines"] if line["qty"]]
    lines = [
        {name: value for name, value in line.items() if name != "shipped_qty"} | {"qty": left}
        for line in reading.ordered
        if (left := line["qty"] - line["shipped_qty"]) > 0
    ]
    reading.body = order | {"lines": lines}
    if reading.ordered and not lines:
        hold = HoldReason.SHIPPED
    canceled = canceled or not (lines or hold)
    return Version(updated_at, orders.fingerprint(reading.body), canceled, "" if canceled else hold)


def _possible_times(source: OrderSource, row: Any) -> tuple[datetime, datetime]:
    value, form = find(source.updated_at_path, row), source.updated_at_format or source.time_format
    if earlier := times.read(value, form, source.zone):
        return earlier, max(earlier, times.read(value, form, source.zone, fold=1) or earlier)
    message = _("updated_at = %(value)s: This is not a time in the format %(format)s.")
    raise BadInput("invalid", message % {"value": shorten(repr(value)), "format": form})


def _contents(source: OrderSource, row: Any) -> dict[str, Any]:
    lines = find(source.lines_path, row)
    if isinstance(lines, list):
        paths = {"sku": source.sku_path, "qty": source.qty_path, "batch": source.batch_path}
        paths |= {"shipped_qty": source.shipped_qty_path, "line_ref": source.line_ref_path}
        paths["attributes"] = source.line_attributes_path
        lines = [{name: find(path, line) for name, path in paths.items()} for line in lines]
    names = ("priority", "end_point", "on_short", "attributes", "group")
    contents = {"lines": lines} | {name: find(getattr(source, f"{name}_path"), row) for name in names}
    return contents | {
        name: _time(source, find(getattr(source, f"{name}_path"), row)) for name in ("due_at", "release_at")
    }


def _time(source: OrderSource, value: Any) -> Any:
    """As the source writes its other times, or in ISO 8601. What is neither is left for the order's check to refuse."""
    forms = (source.updated_at_format or source.time_format, times.ISO)
    return next(filter(None, (times.read(value, form, source.zone) for form in forms)), value) if value else None

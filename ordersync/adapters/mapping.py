"""Understanding a reply by the source's JMESPath expressions."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import jmespath
from django.utils.translation import gettext as _
from rest_framework import serializers

from ordersync.adapters.http import SourceError
from ordersync.models import OrderSource, Paging
from ordersync.rules import times
from ordersync.rules.versions import Version
from outbound.orders.serializers import OrderInput
from outbound.orders.services import orders
from wes_core import idempotency
from wes_core.api.serializers import Code, shorten, validated
from wes_core.errors import BadInput, Refusal

CURSOR_LENGTH = 4000
ID, FLAG, ORDER = Code(), serializers.BooleanField(), OrderInput()


class Reply(NamedTuple):
    rows: list[Any]
    cursor: str
    is_last: bool


@dataclass
class Reading:
    """One row as it was understood. Either `version` and `body` are set, or `refusal` is."""

    row: Any
    upstream_id: str = ""
    updated_at: datetime | None = None
    version: Version | None = None
    body: dict[str, Any] = field(default_factory=dict)
    refusal: Refusal | None = None
    is_news: bool = False  # It was taken, and was not known before.

    @property
    def digest(self) -> str:
        return idempotency.fingerprint(self.row)


def _find(path: str, data: Any) -> Any:
    try:
        return jmespath.search(path, data) if path else None
    except (ValueError, TypeError, ArithmeticError):
        raise BadInput("invalid", _("The expression %(path)s does not fit the data.") % {"path": path}) from None


def open_reply(source: OrderSource, document: Any) -> Reply:
    try:
        rows, more = _find(source.orders_path, document), _find(source.more_path, document)
        cursor = _find(source.next_path, document) if source.paging == Paging.CURSOR else None
        has_more = None if more is None else validated(FLAG, more, source.more_path)
    except Refusal as refusal:
        raise SourceError(refusal.detail) from None
    if not isinstance(rows, list):
        raise SourceError(_("The reply has no list of orders at %(path)s.") % {"path": source.orders_path})
    if has_more is False or source.paging != Paging.CURSOR:
        return Reply(rows, "", has_more is False or not rows)
    if (cursor is None or cursor is False or cursor == "") and not has_more:
        return Reply(rows, "", True)
    if type(cursor) not in (str, int) or not 0 < len(str(cursor)) <= CURSOR_LENGTH or not str(cursor).isprintable():
        raise SourceError(_("The reply has no usable cursor at %(path)s.") % {"path": source.next_path})
    return Reply(rows, str(cursor), False)


def checksum(source: OrderSource, rows: list[Any]) -> int:
    """The same for the same versions of the same orders, in any order and whatever else the rows say."""

    def identity(row: Any) -> Any:
        try:
            upstream_id = _find(source.order_id_path, row)
            return row if upstream_id is None else [upstream_id, _find(source.updated_at_path, row)]
        except Refusal:
            return row

    return sum(int(idempotency.fingerprint(identity(row))[:15], 16) for row in rows)


def understand(source: OrderSource, row: Any) -> Reading:
    reading = Reading(row)
    try:
        reading.upstream_id = validated(ID, _find(source.order_id_path, row), "order_id")
        reading.updated_at = _updated_at(source, row)
        canceled = validated(FLAG, _find(source.canceled_path, row) or False, "canceled")
        order_id = validated(ID, source.id_prefix + reading.upstream_id, "order_id")
        try:
            reading.body = validated(ORDER, _contents(source, row) | {"order_id": order_id})
        except Refusal:
            if not canceled:
                raise
            reading.body = {"order_id": order_id}  # A cancellation often comes without its lines.
        fingerprint = orders.fingerprint(reading.body) if "lines" in reading.body else ""
        reading.version = Version(reading.updated_at, fingerprint, canceled)
    except Refusal as refusal:
        reading.refusal = refusal
    return reading


def _updated_at(source: OrderSource, row: Any) -> datetime:
    value, form = _find(source.updated_at_path, row), source.updated_at_format or source.time_format
    if time := times.read(value, form, source.zone):
        return time
    message = _("updated_at = %(value)s: This is not a time in the format %(format)s.")
    raise BadInput("invalid", message % {"value": shorten(repr(value)), "format": form})


def _contents(source: OrderSource, row: Any) -> dict[str, Any]:
    lines = _find(source.lines_path, row)
    if isinstance(lines, list):
        paths = {"sku": source.sku_path, "qty": source.qty_path, "batch": source.batch_path}
        lines = [{name: _find(path, line) for name, path in paths.items()} for line in lines]
    priority, end_point = _find(source.priority_path, row), _find(source.end_point_path, row)
    return {"lines": lines, "priority": priority, "end_point": end_point}

"""Reading a source without taking anything, to show what would happen."""

import time
from dataclasses import dataclass, field
from typing import NamedTuple

from django.utils.translation import gettext as _

from ordersync.adapters import http, mapping
from ordersync.adapters.http import Connection, Position, SourceError
from ordersync.adapters.mapping import Reading
from ordersync.models import OrderSource
from ordersync.rules import slicing
from ordersync.rules.slicing import Span
from ordersync.rules.versions import Verdict
from ordersync.services.intake import Intake
from wes_core import clock
from wes_core.errors import Refusal

SHOWN_ROWS = 100
MOST_ROWS = 5000
COUNTING_S = 3
TIMEOUT_S = 10  # A person is waiting, and a web thread with them.


class Judged(NamedTuple):
    reading: Reading
    verdict: Verdict | None  # None for one that would be set aside.


@dataclass
class Preview:
    span: Span
    address: str
    shown: list[Judged] = field(default_factory=list)
    rows: int = 0
    new_orders: set[str] = field(default_factory=set)
    refused: int = 0
    cursor: str = ""
    is_complete: bool = False
    error: str = ""


def next_span(source: OrderSource) -> Span:
    """The next slice, or the latest span of that length when the next is not due yet."""
    span, now = slicing.slice_from(source.synced_until, source.plan), clock.now().replace(microsecond=0)
    return span if span.end <= now else Span(now - (span.end - span.start), now)


def first_page(source: OrderSource, span: Span) -> Preview:
    return _read(source, span, for_s=0)


def backlog(source: OrderSource) -> Preview | None:
    """What waits between the last finished slice and now, as far as a few seconds show."""
    span = Span(source.synced_until, clock.now().replace(microsecond=0))
    return _read(source, span, COUNTING_S) if span.start < span.end else None


def _read(source: OrderSource, span: Span, for_s: float) -> Preview:
    position, until = Position(), time.monotonic() + for_s
    preview = Preview(span, str(http.address(source, span, position)))
    if source.quiet_until and source.quiet_until > clock.now():
        preview.error = _("The source has asked not to be called for now.")
        return preview
    with Connection() as connection:
        while not position.pages or not (preview.is_complete or preview.rows >= MOST_ROWS or time.monotonic() >= until):
            try:
                reply = mapping.open_reply(source, connection.fetch(source, span, position, TIMEOUT_S))
                if reply.cursor and reply.cursor == position.cursor:
                    raise SourceError(_("The source repeats a cursor."))
            except SourceError as error:
                preview.error = str(error)
                break
            _judge(source, [mapping.understand(source, row) for row in reply.rows[:MOST_ROWS]], preview)
            preview.rows += len(reply.rows)
            preview.cursor, preview.is_complete = reply.cursor, reply.is_last and len(reply.rows) <= MOST_ROWS
            position = Position(position.pages + 1, preview.rows, reply.cursor)
    return preview


def _judge(source: OrderSource, readings: list[Reading], preview: Preview) -> None:
    intake = Intake(source, readings)
    for reading in readings:
        try:
            verdict = intake.verdict(reading, reading.version) if reading.version else None
        except Refusal as refusal:
            reading.refusal, verdict = refusal, None
        preview.refused += verdict is None
        if verdict is Verdict.CREATE:
            preview.new_orders.add(reading.upstream_id)
        if len(preview.shown) < SHOWN_ROWS:
            preview.shown.append(Judged(reading, verdict))

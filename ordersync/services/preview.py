"""Reading a source without taking anything, to show what would happen."""

import json
import re
import time
from copy import copy
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import httpx
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from ordersync.adapters import mapping, paging, requests
from ordersync.adapters.http import Connection, SourceError
from ordersync.adapters.mapping import Reading
from ordersync.adapters.requests import Position
from ordersync.models import OrderSource
from ordersync.rules import slicing
from ordersync.rules.slicing import Span
from ordersync.rules.versions import Verdict
from ordersync.services.intake import Intake
from wes_core import clock
from wes_core.errors import Refusal

SHOWN_ROWS = 100
MOST_ROWS = 5000
SHOWN_OF_ERROR = 300
COUNTING_S = 3
TIMEOUT_S = 10  # A person is waiting, and a web thread with them.


class Judged(NamedTuple):
    reading: Reading
    verdict: Verdict | None  # None for one that would be set aside.


@dataclass
class Preview:
    address: str = ""
    body: str = ""
    shown: list[Judged] = field(default_factory=list)
    rows: int = 0
    new_orders: set[str] = field(default_factory=set)
    seen: set[str] = field(default_factory=set)
    refused: int = 0
    cursor: str = ""
    is_complete: bool = False
    error: str = ""


def next_span(source: OrderSource) -> Span:
    """The next slice, or the latest span of that length when the next is not due yet."""
    span, now = slicing.slice_from(source.synced_until, source.plan), clock.now().replace(microsecond=0)
    return span if span.end <= now else Span(now - (span.end - span.start), now)


def first_page(source: OrderSource, span: Span) -> Preview:
    unsigned = copy(source)
    unsigned.auth_value = "…"
    request = requests.for_page(unsigned, span, Position())
    preview = Preview(str(request.url), json.dumps(request.body, ensure_ascii=False) if request.body else "")
    _read(source, span, span.start, time.monotonic(), preview)
    return preview


def backlog(source: OrderSource) -> Preview | None:
    """What enabling the source would read, as far as a few seconds show."""
    if not (spans := _unread(source)):
        return None
    preview, until = Preview(), time.monotonic() + COUNTING_S
    for span, first_wanted in spans:
        _read(source, span, first_wanted, until, preview)
        if not preview.is_complete:
            break
    return preview


def resumes_at(source: OrderSource) -> datetime:
    unfinished = source.slices.tiling().filter(finished_at=None).first()
    return unfinished.start if unfinished else source.synced_until


def _unread(source: OrderSource) -> list[tuple[Span, datetime]]:
    """Each span with the time before which its orders are left out. Slices that have begun keep their bounds."""
    spans, start = [], source.synced_until
    for begun in source.slices.filter(finished_at=None).with_parts():
        spans.append((Span(min(part.read_from for part in begun.parts.all()), begun.end), begun.first_wanted(source)))
        start = start if begun.is_reread else begun.end
    if start < (now := clock.now().replace(microsecond=0)):
        spans.append((Span(slicing.overlap_start(start, source.plan), now), min(start, source.start_at)))
    return spans


def _read(source: OrderSource, span: Span, first_wanted: datetime, until: float, preview: Preview) -> None:
    """Adds to the preview one page, and more until `until` on the monotonic clock."""
    position, plan, preview.is_complete = Position(), source.plan, False
    if source.is_quiet(clock.now()):
        preview.error = _("The source has asked not to be called for now.")
        return
    with Connection() as connection:
        while not position.pages or not (preview.is_complete or preview.rows >= MOST_ROWS or time.monotonic() >= until):
            try:
                reply = paging.read(source, span, position, connection, TIMEOUT_S)
                if (reply.cursor or reply.url) and (reply.cursor, reply.url) == (position.cursor, position.url):
                    raise SourceError(_("The source repeats a cursor."))
            except paging.ReportedError as error:
                preview.error = _("The source reported: %(error)s") % {"error": _without_secrets(source, error.said)}
                break
            except SourceError as error:
                preview.error = str(error)
                break
            readings = [mapping.understand(source, row, span.end) for row in reply.rows[:MOST_ROWS]]
            wanted = [one for one in readings if not slicing.is_only_in_margin(one.updated_at, first_wanted, plan)]
            _judge(source, wanted, preview)
            preview.rows += len(reply.rows) - (len(readings) - len(wanted))
            preview.cursor, preview.is_complete = reply.cursor, reply.is_last and len(reply.rows) <= MOST_ROWS
            position = reply.after(position)


def _without_secrets(source: OrderSource, text: str) -> str:
    """An error may repeat the auth value, a piece of it, or a key from the address."""
    sent = requests.header_value(source.auth_value)
    pieces = {*re.split(r"[ :]", f"{source.auth_value} {sent}"), *httpx.URL(source.url).params.values()}
    for piece in sorted(filter(None, pieces), key=len, reverse=True):
        text = text.replace(piece, "…")
    return Truncator(text.encode(errors="backslashreplace").decode()).chars(SHOWN_OF_ERROR)


def _judge(source: OrderSource, readings: list[Reading], preview: Preview) -> None:
    intake = Intake(source, readings)
    for reading in readings:
        if (key := reading.digest) in preview.seen:  # Spans overlap.
            preview.rows -= 1
            continue
        preview.seen.add(key)
        try:
            verdict = intake.verdict(reading, reading.version) if reading.version else None
        except Refusal as refusal:
            reading.refusal, verdict = refusal, None
        preview.refused += verdict is None
        if verdict is Verdict.CREATE:
            preview.new_orders.add(reading.upstream_id)
        if len(preview.shown) < SHOWN_ROWS:
            preview.shown.append(Judged(reading, verdict))

"""The first stage: a page is fetched and stored."""

import json

from django.utils.translation import gettext as _

from ordersync.adapters import mapping, paging
from ordersync.adapters.http import Connection, SourceError
from ordersync.adapters.requests import Position
from ordersync.models import OrderSource, Page, Paging, Part
from ordersync.rules.slicing import Span
from ordersync.services import parts
from wes_core import idempotency
from wes_core.db.locks import writing

MOST_PAGES = 100_000
MOST_SWEEPS = 5
CHECKSUM_RANGE = 2**63


def read_page(source: OrderSource, part: Part, connection: Connection) -> None:
    if part.sweep_ended:
        _sweep_again(part)
    if part.page_count >= MOST_PAGES:
        raise SourceError(_("The source has not come to an end in %(most)d pages.") % {"most": MOST_PAGES})
    position = Position(part.page_count, part.send_count, part.cursor, part.url, part.more_expected)
    reply = paging.read(source, Span(part.read_from, part.end), position, connection)
    by_cursor = source.paging == Paging.CURSOR and not (reply.url or position.url)
    contents = 0 if by_cursor else mapping.checksum(source, reply.rows)
    checksum = (part.checksum + contents) % CHECKSUM_RANGE
    page = Page(
        part=part,
        number=part.page_count + 1,
        marker=idempotency.fingerprint([reply.cursor or reply.url, contents]),
        rows_before=part.send_count,
        rows=json.dumps(reply.rows),
    )
    # An order that changes during a sweep leaves the span, and the next one slips back onto a page already read.
    # Numbered pages, which a link may hide, therefore count as read only when two sweeps find the same orders.
    is_whole = by_cursor or page.number == 1 or checksum == part.last_checksum
    if part.pages.filter(marker=page.marker).exists():
        raise SourceError(_("The source repeats a cursor.") if by_cursor else _("The source repeats a page."))
    with writing():
        parts.change(
            part,
            send_count=part.send_count + len(reply.rows),
            send_finished=reply.is_last and is_whole,
            sweep_ended=reply.is_last,
            page_count=page.number,
            cursor=reply.cursor,
            url=reply.url,
            more_expected=reply.more_expected,
            checksum=checksum,
            retries=0,
            error="",
        )
        page.save()


@writing()
def _sweep_again(part: Part) -> None:
    if part.sweeps + 1 >= MOST_SWEEPS:
        raise SourceError(_("The source's pages held other orders each of %(most)d times.") % {"most": MOST_SWEEPS})
    parts.change(part, sweeps=part.sweeps + 1, last_checksum=part.checksum, **parts.NOTHING_READ)
    part.pages.all().delete()

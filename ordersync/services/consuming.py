"""The second stage: a stored page becomes orders."""

import json
import time
from collections.abc import Iterator
from typing import Any

from ordersync.adapters import mapping
from ordersync.adapters.mapping import Reading
from ordersync.models import OrderSource, Part
from ordersync.rules import slicing
from ordersync.services import intake, parts, set_aside
from wes_core.db.locks import writing

# The engine gets a turn between transactions.
ORDERS_PER_TRANSACTION = 250
LINES_PER_TRANSACTION = 1000
CHANGING_S = 0.05  # Revising and cancelling go order by order, so they are bounded by time instead.


def consume_page(source: OrderSource, part: Part, until: float) -> None:
    """Orders and their count commit together. It may stop early, once `until` on the monotonic clock has passed."""
    page = part.pages.filter(number=part.page_count).first()
    if page is None or not page.rows:
        raise parts.Superseded
    for batch in _batches(source, part, json.loads(page.rows)[part.received_count - page.rows_before :]):
        while batch:
            with writing():
                done = intake.take(source, batch, within_s=CHANGING_S)
                set_aside.keep_refused(source, batch[:done])
                parts.change(part, received_count=part.received_count + done)
                if part.received_count == part.send_count:
                    part.pages.filter(pk=page.pk).update(rows="")
            batch = batch[done:]
            if time.monotonic() > until:
                return


def _batches(source: OrderSource, part: Part, rows: list[Any]) -> Iterator[list[Reading]]:
    """Rows are validated here, outside the write lock."""
    batch, lines, plan, first_wanted = [], 0, source.plan, part.slice.first_wanted(source)
    for row in rows:
        reading = mapping.understand(source, row, part.end)
        batch.append(Reading(row) if slicing.is_only_in_margin(reading.updated_at, first_wanted, plan) else reading)
        lines += len(reading.body.get("lines", ()))
        if len(batch) >= ORDERS_PER_TRANSACTION or lines >= LINES_PER_TRANSACTION:
            yield batch
            batch, lines = [], 0
    if batch:
        yield batch

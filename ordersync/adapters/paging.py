"""Reading one page: its rows, and where the next is. A page is the last only if nothing says otherwise."""

import json
from http import HTTPStatus
from typing import Any, NamedTuple

import httpx
from django.utils.translation import gettext as _
from rest_framework import serializers

from ordersync.adapters import requests
from ordersync.adapters.http import NO_CONTENT, Answer, Connection, SourceError, on_same_host
from ordersync.adapters.mapping import FLAG, find
from ordersync.adapters.requests import Position
from ordersync.models import NUMBERED, OrderSource, Paging
from ordersync.rules import continuation
from ordersync.rules.slicing import Span
from wes_core.api.serializers import validated
from wes_core.errors import Refusal

CURSOR_LENGTH = 4000
COUNT = serializers.IntegerField(min_value=0)


class Reply(NamedTuple):
    rows: list[Any]
    is_last: bool = True
    cursor: str = ""
    url: str = ""
    more_expected: bool | None = None

    def after(self, position: Position) -> Position:
        return Position(position.pages + 1, position.rows + len(self.rows), self.cursor, self.url, self.more_expected)


class ReportedError(SourceError):
    """An error sent with a status of success. What it `said` is never stored."""

    def __init__(self, path: str, said: Any) -> None:
        super().__init__(_("The source reported an error at %(path)s. Test shows it.") % {"path": path})
        self.said = said if isinstance(said, str) else json.dumps(said, ensure_ascii=False)


def read(
    source: OrderSource, span: Span, position: Position, connection: Connection, limit_s: float | None = None
) -> Reply:
    if position.url:  # The source's address may have changed since this one was stored.
        on_same_host(httpx.URL(source.url), position.url)
    try:
        answer = connection.fetch(requests.for_page(source, span, position), limit_s)
    except SourceError as error:
        if _is_past_the_end(source, position, error.status):
            return Reply([])
        raise
    if answer.status in NO_CONTENT:
        if position.more_expected:
            raise _incomplete(f"HTTP {answer.status}")
        return Reply([])
    try:
        reply = _open(source, answer, position)
        return reply._replace(rows=_by_order(source, reply.rows)) if source.row_per_line else reply
    except Refusal as refusal:
        raise SourceError(refusal.detail) from None


def _is_past_the_end(source: OrderSource, position: Position, status: int | None) -> bool:
    """On the first page, a 404 is a wrong address. For a cursor or a link, it is one that has expired."""
    if position.more_expected is False:
        return status in (400, 404, 416, 422)
    return status in (404, 416) and position.pages > 0 and source.paging in NUMBERED and not position.more_expected


def _open(source: OrderSource, answer: Answer, position: Position) -> Reply:
    if error := find(source.error_path, answer.document):
        raise ReportedError(source.error_path, error)
    if not isinstance(rows := find(source.orders_path, answer.document), list):
        raise SourceError(_("The reply has no list of orders at %(path)s.") % {"path": source.orders_path})
    has_more, total = _optional(FLAG, source.more_path, answer), _optional(COUNT, source.total_path, answer)
    if has_more is False:
        return Reply(rows)
    count, link = position.rows + len(rows), continuation.next_link(answer.headers.get("Link", ""))
    announced = continuation.total_in(answer.headers) if total is None else total
    more_expected = has_more or (None if announced is None else count < announced)
    if source.paging in NUMBERED:
        if has_more or (rows and count != total):
            return Reply(rows, False, more_expected=True if link and more_expected is None else more_expected)
    elif named := _named_next(source, answer):
        if source.paging == Paging.CURSOR:
            return Reply(rows, False, cursor=named, more_expected=more_expected)
        return Reply(rows, False, url=str(on_same_host(answer.url, named)), more_expected=more_expected)
    elif link:
        if source.paging == Paging.NONE:
            raise _incomplete("Link")
        return Reply(rows, False, url=str(on_same_host(answer.url, link)), more_expected=more_expected)
    elif has_more:
        raise _no_cursor(source)
    elif rows and announced is None and (sign := _unheeded_sign(source, answer, count, position.pages + 1)):
        raise _incomplete(sign)
    if more_expected:
        raise _incomplete(f"{count} / {announced}")
    return Reply(rows)


def _optional(shape: serializers.Field, path: str, answer: Answer) -> Any:
    value = find(path, answer.document)
    return None if value is None else validated(shape, value, path)


def _named_next(source: OrderSource, answer: Answer) -> str:
    named = find(source.next_path, answer.document) if source.paging in (Paging.CURSOR, Paging.URL) else None
    if named is None or named is False or named == "":
        return ""
    if type(named) not in (str, int) or len(str(named)) > CURSOR_LENGTH or not str(named).isprintable():
        raise _no_cursor(source)
    return str(named)


def _unheeded_sign(source: OrderSource, answer: Answer, rows: int, pages: int) -> str:
    """A "total" may be a sum of money, so it does not count against a `next` that is there and is null."""
    if answer.status == HTTPStatus.PARTIAL_CONTENT:
        return f"HTTP {answer.status}"
    has_next = isinstance(answer.document, dict) and source.next_path in answer.document
    return continuation.unheeded_sign(answer.document, rows, pages, with_totals=not has_next)


def _by_order(source: OrderSource, rows: list[Any]) -> list[Any]:
    """Each order is its first row, with all its rows under `rows`."""
    groups: dict[str, list[Any]] = {}
    for row in rows:
        groups.setdefault(repr(find(source.order_id_path, row)), []).append(row)
    return [group[0] | {"rows": group} if isinstance(group[0], dict) else group[0] for group in groups.values()]


def _no_cursor(source: OrderSource) -> SourceError:
    return SourceError(_("The reply has no usable cursor at %(path)s.") % {"path": source.next_path})


def _incomplete(sign: str) -> SourceError:
    message = _("The source has more orders than it gave (%(sign)s). Check the paging settings.")
    return SourceError(message % {"sign": sign})

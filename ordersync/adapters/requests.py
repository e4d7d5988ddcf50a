"""The request for a page, made from a source's settings."""

from base64 import b64encode
from typing import Any, NamedTuple

import httpx

from ordersync.models import NUMBERED, Method, OrderSource, Paging
from ordersync.rules import templates, times
from ordersync.rules.slicing import Span


class Position(NamedTuple):
    """What has been read so far, and what the last page said of the next."""

    pages: int = 0
    rows: int = 0
    cursor: str = ""
    url: str = ""
    more_expected: bool | None = None


class Request(NamedTuple):
    method: str
    url: httpx.URL
    headers: dict[str, str]
    body: dict[str, Any] | None


def for_page(source: OrderSource, span: Span, position: Position) -> Request:
    parameters, is_post = _parameters(source, span, position), source.method == Method.POST
    url = httpx.URL(position.url or source.url)
    if not (position.url or is_post):
        url = url.copy_merge_params(templates.as_query(parameters))
    headers = {"Accept": "application/json", "Accept-Encoding": "identity"}
    if source.auth_value and not source.has_auth_in_body:
        headers[source.auth_header] = header_value(source.auth_value)
    return Request(source.method, url, headers, parameters if is_post else None)


def _parameters(source: OrderSource, span: Span, position: Position) -> dict[str, Any]:
    start, end = times.write_span(span, source.time_format, source.zone)
    numbers: dict[str, int] = {Paging.PAGE: source.first_page + position.pages, Paging.OFFSET: position.rows}
    page = numbers[source.paging] if source.paging in NUMBERED else position.cursor or None
    bounds: list[Any] = [int(bound) if source.time_format in times.UNITS else bound for bound in (start, end)]
    if template := source.request_template:
        parameters = templates.fill(
            template, {"from": bounds[0], "to": bounds[1], "page": page, "auth": source.auth_value}
        )
    else:
        parameters = {source.from_param: bounds[0], source.to_param: bounds[1]}
    if page is not None and "page" not in templates.placeholders(template):
        parameters[source.page_param or source.paging] = page
    return parameters


def header_value(value: str) -> str:
    """Base64 has no colon, so a login that has one is still to be encoded."""
    scheme, _space, login = value.partition(" ")
    return f"{scheme} {b64encode(login.encode()).decode()}" if scheme.lower() == "basic" and ":" in login else value

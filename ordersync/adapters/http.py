"""Asking a source for one page."""

import asyncio
import json
import ssl
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple, Self

import httpx
from django.utils.translation import gettext as _

from ordersync.models import OrderSource, Paging
from ordersync.rules import retries, times
from ordersync.rules.slicing import Span
from wes_core import clock

REPLY_BYTES = 16 * 2**20
TIMEOUT_S = 30.0

_tls = cache(ssl.create_default_context)


class SourceError(Exception):
    """Its text is stored and shown, so it quotes neither the request nor the reply: either may hold the secret."""

    def __init__(self, text: str, is_passing: bool = False, quiet_until: datetime | None = None) -> None:
        super().__init__(text)
        self.is_passing, self.quiet_until = is_passing, quiet_until


class Position(NamedTuple):
    """What has been read so far."""

    pages: int = 0
    rows: int = 0
    cursor: str = ""


def address(source: OrderSource, span: Span, position: Position) -> httpx.URL:
    start, end = times.write_span(span, source.time_format, source.zone)
    params = {source.from_param: start, source.to_param: end}
    places: dict[str, Any] = {
        Paging.CURSOR: position.cursor,
        Paging.PAGE: source.first_page + position.pages,
        Paging.OFFSET: position.rows,
    }
    if place := str(places[source.paging]):
        params[source.page_param or source.paging] = place
    return httpx.URL(source.url).copy_merge_params(params)


class Connection:
    """Asynchronous inside, because only that bounds the time of a whole request rather than of each read."""

    def __enter__(self) -> Self:
        self._runner = asyncio.Runner()
        self._client = httpx.AsyncClient(verify=_tls(), trust_env=False, timeout=None, follow_redirects=False)
        return self

    def __exit__(self, *error: object) -> None:
        self._runner.run(self._client.aclose())
        self._runner.close()

    def fetch(self, source: OrderSource, span: Span, position: Position, limit_s: float | None = None) -> Any:
        limit_s = limit_s or TIMEOUT_S
        # Uncompressed, so that the size limit holds for what is kept in memory.
        headers = {"Accept": "application/json", "Accept-Encoding": "identity"}
        headers |= {source.auth_header: source.auth_value} if source.auth_value else {}
        body = bytearray()
        try:
            download = self._download(address(source, span, position), headers, body)
            self._runner.run(asyncio.wait_for(download, limit_s))
        except TimeoutError:
            raise SourceError(_("The source did not answer in %(s).1f s.") % {"s": limit_s}, True) from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            text = _("The source could not be reached (%(cause)s).") % {"cause": type(error).__name__}
            raise SourceError(text, is_passing=True) from None
        try:
            return json.loads(body)
        except (ValueError, RecursionError):
            is_page = body.lstrip().startswith(b"<")
            text = _("The reply is an HTML page, not JSON.") if is_page else _("The reply is not JSON in UTF-8.")
            raise SourceError(text) from None

    async def _download(self, url: httpx.URL, headers: dict[str, str], body: bytearray) -> None:
        async with self._client.stream("GET", url, headers=headers) as answer:
            if not answer.is_success:
                raise _refusal(answer)
            async for chunk in answer.aiter_raw():
                body += chunk
                if len(body) > REPLY_BYTES:
                    message = _("A page may have %(most)d MB. Ask the source for smaller pages.")
                    raise SourceError(message % {"most": REPLY_BYTES >> 20})


def _refusal(answer: httpx.Response) -> SourceError:
    status = {"status": answer.status_code}
    if answer.is_redirect:
        return SourceError(_("The source answered HTTP %(status)d. Redirects are not followed.") % status)
    quiet_until = retries.quiet_until(answer.headers.get("Retry-After", ""), clock.now())
    is_passing = retries.is_passing(answer.status_code)
    return SourceError(_("The source answered HTTP %(status)d.") % status, is_passing, quiet_until)

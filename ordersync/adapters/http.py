"""Sending one request to a source, and to no other host."""

import asyncio
import json
import ssl
import zlib
from contextlib import suppress
from datetime import datetime
from functools import cache
from http import HTTPStatus
from typing import Any, NamedTuple, Self

import httpx
from django.utils.translation import gettext as _

from ordersync.adapters.requests import Request
from ordersync.rules import retries
from wes_core import clock
from wes_core.retry_after import seconds_asked

REPLY_BYTES = 16 * 2**20
TIMEOUT_S = 30.0
MOST_REDIRECTS = 5
MOVED = (301, 302, 307, 308)
NO_CONTENT = (204, 205)
GZIP_OR_ZLIB = zlib.MAX_WBITS | 32

_tls = cache(ssl.create_default_context)


class SourceError(Exception):
    """Its text is stored and shown, so it quotes neither the request nor the reply: either may hold the secret."""

    def __init__(
        self, text: str, is_passing: bool = False, quiet_until: datetime | None = None, status: int | None = None
    ) -> None:
        super().__init__(text)
        self.is_passing, self.quiet_until, self.status = is_passing, quiet_until, status


class Answer(NamedTuple):
    url: httpx.URL
    status: int
    headers: httpx.Headers
    document: Any


def on_same_host(base: httpx.URL, reference: str) -> httpx.URL:
    """Every request carries the secret, so an address that a source names may only change from HTTP to HTTPS."""
    with suppress(httpx.InvalidURL, ValueError):
        url = base.join(reference)
        is_upgrade = (base.scheme, base.port, url.scheme, url.port) == ("http", None, "https", None)
        is_same = (url.scheme, url.port) == (base.scheme, base.port)
        if url.raw_host == base.raw_host and not url.userinfo and (is_same or is_upgrade):
            return url
    raise SourceError(_("The source points to another host, which is not called. Check the source's address."))


class Connection:
    """Asynchronous inside, because only that bounds the time of a whole request rather than of each read."""

    def __enter__(self) -> Self:
        self._runner = asyncio.Runner()
        self._client = httpx.AsyncClient(verify=_tls(), trust_env=False, timeout=None, follow_redirects=False)
        return self

    def __exit__(self, *error: object) -> None:
        self._runner.run(self._client.aclose())
        self._runner.close()

    def fetch(self, request: Request, limit_s: float | None = None) -> Answer:
        limit_s, body = limit_s or TIMEOUT_S, bytearray()
        try:
            response = self._runner.run(asyncio.wait_for(self._download(request, body), limit_s))
        except TimeoutError:
            raise SourceError(_("The source did not answer in %(s).1f s.") % {"s": limit_s}, True) from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            text = _("The source could not be reached (%(cause)s).") % {"cause": type(error).__name__}
            raise SourceError(text, is_passing=True) from None
        document = None if response.status_code in NO_CONTENT else _parse(response, _unpack(response, body))
        return Answer(response.url, response.status_code, response.headers, document)

    async def _download(self, request: Request, body: bytearray) -> httpx.Response:
        url = request.url
        for _redirect in range(MOST_REDIRECTS + 1):
            async with self._client.stream(request.method, url, headers=request.headers, json=request.body) as response:
                if response.status_code in MOVED and "Location" in response.headers:
                    url = _redirected(url, response.headers["Location"])
                    continue
                if not response.is_success or response.status_code == HTTPStatus.ACCEPTED:
                    raise _refusal(response)
                async for chunk in response.aiter_raw():
                    body += chunk
                    _check_size(body)
                return response
        raise SourceError(_("The source redirects in a circle."))


def _redirected(url: httpx.URL, location: str) -> httpx.URL:
    """Without the query, the answer would be a login page, or the orders of all time."""
    target = on_same_host(url, location)
    if not set(url.params.multi_items()) <= set(target.params.multi_items()):
        raise SourceError(_("The source redirects to an address without the query. Check the source's address."))
    return target


def _refusal(response: httpx.Response) -> SourceError:
    status, text = response.status_code, _("The source answered HTTP %(status)d.")
    now = clock.now()
    quiet_until = retries.quiet_until(seconds_asked(response.headers.get("Retry-After", ""), now), now)
    return SourceError(text % {"status": status}, retries.is_passing(status), quiet_until, status)


def _check_size(body: bytearray) -> None:
    if len(body) > REPLY_BYTES:
        message = _("A page may have %(most)d MB. Ask the source for smaller pages.")
        raise SourceError(message % {"most": REPLY_BYTES >> 20})


def _unpack(response: httpx.Response, body: bytearray) -> bytearray:
    """Some servers compress unasked. httpx would unpack without a bound on the size."""
    if response.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip", "deflate"):
        with suppress(zlib.error):
            body = bytearray(zlib.decompressobj(GZIP_OR_ZLIB).decompress(body, REPLY_BYTES + 1))
        _check_size(body)
    return body


def _parse(response: httpx.Response, body: bytearray) -> Any:
    """UTF-8 is tried first, because many servers name a default charset that they do not use."""
    try:
        try:
            return json.loads(body)
        except UnicodeDecodeError:
            return json.loads(body.decode(response.charset_encoding or "utf-8"))
    except (ValueError, LookupError, RecursionError):
        is_page = body.lstrip().startswith(b"<")
        text = _("The reply is an HTML page, not JSON.") if is_page else _("The reply is not JSON in UTF-8.")
        raise SourceError(text) from None

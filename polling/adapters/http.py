"""The default gateway protocol."""

import asyncio
import json
import ssl
from functools import cache
from typing import Any

import httpx

from polling.adapters.base import Fault, GatewayError
from polling.rules.stops import ONLINE, STOPPED
from wes_core import clock, limits, retry_after

STATUSES = {"正常": ONLINE, "准备": ONLINE, "停机": STOPPED}
FAULTS = {429: Fault.BUSY, 403: Fault.UNCLEAR} | dict.fromkeys([*range(300, 400), 401, 502, 503, 504], Fault.DOWN)
ANSWER_BYTES = 64 * 2**10

_tls = cache(ssl.create_default_context)


class HttpGateway:
    def __init__(self, url: str, credentials: str, timeout_s: float) -> None:
        self._url, self._credentials, self._timeout_s = url.rstrip("/"), credentials, timeout_s
        self._headers = {"Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "Berthline"}
        self._headers |= {"Authorization": credentials} if credentials else {}
        # Not a client: it would add cookies, proxies from the environment and a log line for each call.
        self._transport = httpx.AsyncHTTPTransport(verify=_tls())

    async def status(self, iccid: str) -> int:
        word = await self._read(iccid, "status", "CardStatus")
        if not isinstance(word, str) or word.strip() not in STATUSES:
            raise self._senseless("status", word)
        return STATUSES[word.strip()]

    async def is_verified(self, iccid: str) -> bool:
        verified = await self._read(iccid, "realname", "verified")
        if not isinstance(verified, bool):
            raise self._senseless("verification", verified)
        return verified

    async def used_mb(self, iccid: str) -> float:
        used = await self._read(iccid, "usage", "used_mb")
        if type(used) not in (int, float) or not 0 <= used <= limits.QUANTITY:
            raise self._senseless("usage", used)
        return float(used)

    async def switch(self, iccid: str, status: int) -> None:
        await self._call("POST", iccid, "resume" if status == ONLINE else "stop")

    async def aclose(self) -> None:
        await self._transport.aclose()

    def _senseless(self, what: str, value: Any) -> GatewayError:
        shown = repr(value)
        if secret := self._credentials.partition(" ")[2]:
            shown = shown.replace(secret, "…")  # Some gateways quote the request in their errors.
        return GatewayError(f"unknown {what} {shown[:40]}", Fault.ABOUT_CARD)

    async def _read(self, iccid: str, what: str, name: str) -> Any:
        body = await self._call("GET", iccid, what)
        try:
            return json.loads(body)[name]
        except (ValueError, LookupError, TypeError, RecursionError):
            raise GatewayError(f"the answer is not JSON with {name}", Fault.ABOUT_CARD) from None

    async def _call(self, method: str, iccid: str, what: str) -> bytes:
        try:
            async with asyncio.timeout(self._timeout_s):
                request = httpx.Request(method, f"{self._url}/cards/{iccid}/{what}", headers=self._headers)
                answer = await self._transport.handle_async_request(request)
                body = await _body_of(answer)
        except TimeoutError:
            raise GatewayError(f"no answer within {self._timeout_s:g} s", Fault.DOWN, in_doubt=True) from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            was_sent = not isinstance(error, httpx.ConnectError)
            raise GatewayError(type(error).__name__, Fault.DOWN, in_doubt=was_sent) from None
        if not answer.is_success:
            raise _refusal(answer)
        return body


async def _body_of(answer: httpx.Response) -> bytes:
    body = b""
    try:
        async for chunk in answer.aiter_raw():
            body += chunk
            if len(body) > ANSWER_BYTES:
                raise GatewayError("the answer is too long", Fault.ABOUT_CARD, in_doubt=True)
    finally:
        await answer.aclose()
    return body


def _refusal(answer: httpx.Response) -> GatewayError:
    code, wait_s = answer.status_code, retry_after.seconds_asked(answer.headers.get("Retry-After", ""), clock.now())
    fault = FAULTS.get(code, Fault.UNCLEAR if code >= 500 else Fault.ABOUT_CARD)
    return GatewayError(f"HTTP {code}", fault, in_doubt=code >= 500, wait_s=wait_s)

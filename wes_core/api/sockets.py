"""The base of every websocket: it checks who is listening, at first and again while it streams."""

import asyncio
import logging
from contextlib import suppress
from importlib import import_module
from typing import Any

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest
from django.http.cookie import parse_cookie
from django.http.request import split_domain_port, validate_host

from wes_core.accounts.groups import SEE_THE_FLOOR
from wes_core.accounts.tokens import token_for
from wes_core.api.access import UPSTREAM
from wes_core.outages import OUTAGES

logger = logging.getLogger(__name__)

RECHECK_S = 5
CLOSE_UNAUTHORISED = 4401
CLOSE_TRY_AGAIN = 4503


def is_own_origin(origin: str, host: str) -> bool:
    """The port counts: another service on this machine is sent the same cookie."""
    is_own_host = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return origin in settings.CSRF_TRUSTED_ORIGINS or (is_own_host and origin in (f"http://{host}", f"https://{host}"))


def may_listen(headers: dict[str, str]) -> bool:
    if "authorization" in headers:
        token = token_for(headers["authorization"])
        return token is not None and token.role in UPSTREAM
    if not is_own_origin(headers.get("origin", ""), headers.get("host", "")):
        return False
    request = HttpRequest()
    session_key = parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME)
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(session_key)
    user = get_user(request)
    return user.is_staff and user.has_perm(SEE_THE_FLOOR)


class GuardedStream(AsyncWebsocketConsumer):
    work: asyncio.Task[None] | None = None
    is_accepted = False

    async def stream(self) -> None:
        """Accept the socket, then send until cancelled."""
        raise NotImplementedError

    async def accept(self, *args: Any, **kwargs: Any) -> None:
        self.is_accepted = True
        await super().accept(*args, **kwargs)

    async def connect(self) -> None:
        self.work = asyncio.create_task(self._serve())

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        async def send_unless_gone(message: Any) -> None:
            with suppress(OSError):  # The news of the disconnect follows, and ends the stream.
                await send(message)

        try:
            await super().__call__(scope, receive, send_unless_gone)
        finally:
            if self.work:
                self.work.cancel()

    async def _is_allowed(self) -> bool:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in self.scope["headers"]}
        return await database_sync_to_async(may_listen)(headers)

    async def _serve(self) -> None:
        streaming = None
        try:
            while await self._is_allowed():
                streaming = streaming or asyncio.create_task(self.stream())
                await asyncio.wait([streaming], timeout=RECHECK_S)
                if streaming.done():
                    return streaming.result()
            code = CLOSE_UNAUTHORISED
        except OUTAGES:
            code = CLOSE_TRY_AGAIN
        except Exception:
            logger.exception("A websocket failed")
            code = CLOSE_TRY_AGAIN
        finally:
            if streaming:
                streaming.cancel()
        if code == CLOSE_TRY_AGAIN and not self.is_accepted:
            await self.accept()  # Closed before that, it would get the 403 of a bad token.
        return await self.close(code)


class NoSuchSocket(AsyncWebsocketConsumer):
    async def connect(self) -> None:
        await self.close()

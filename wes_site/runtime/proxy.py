"""Serving behind a reverse proxy."""

import contextlib
import ipaddress
from typing import Any


class BehindProxy:
    """Logins are throttled by address, and behind a proxy everybody would have the proxy's.

    The client chooses all of the header's addresses but the last, which the proxy wrote.
    """

    def __init__(self, application: Any) -> None:
        self.application = application

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        told = b",".join(value for name, value in scope["headers"] if name == b"x-forwarded-for")
        with contextlib.suppress(ValueError):
            address = ipaddress.ip_address(told.rpartition(b",")[2].partition(b"%")[0].strip().decode())
            scope = scope | {"client": [str(address), 0]}
        await self.application(scope, receive, send)

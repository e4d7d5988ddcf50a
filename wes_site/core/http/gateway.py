"""HTTP under daphne. Plain ASGI opens a database connection for each request; a small pool of threads does not."""

from typing import Any

from a2wsgi import WSGIMiddleware

from wes_site.core import limits
from wes_site.core.http.problems import body_too_large

THREADS = 4


class Gateway:
    """Reads the whole body first, so that a chunked one gets a length and no thread waits on a slow client."""

    def __init__(self, wsgi_application: Any) -> None:
        self.pool: Any = WSGIMiddleware(wsgi_application, workers=THREADS)

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        body, more = bytearray(), True
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > limits.BODY_BYTES:
                refusal = body_too_large()
                headers = [(b"content-type", refusal["Content-Type"].encode())]
                await send({"type": "http.response.start", "status": refusal.status_code, "headers": headers})
                await send({"type": "http.response.body", "body": refusal.content})
                return

        async def whole_body() -> dict[str, Any]:
            return {"type": "http.request", "body": bytes(body)}

        kept = [pair for pair in scope["headers"] if pair[0] not in (b"content-length", b"transfer-encoding")]
        await self.pool(scope | {"headers": [*kept, (b"content-length", b"%d" % len(body))]}, whole_body, send)

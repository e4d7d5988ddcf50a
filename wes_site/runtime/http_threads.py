"""HTTP under daphne. Plain ASGI opens a database connection for each request; a small pool of threads does not."""

import asyncio
import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

from a2wsgi.wsgi import build_environ

from wes_core import limits
from wes_core.api.problems import body_too_large

# By the start of the path, the first that fits. Each kind has its own threads, so that a slow one starves no other.
THREADS = {"/healthz": 1, "/metrics": 1, "/api/v1/reports": 3, "/api/": 4, "/admin/": 4, "/": 4}

Answer = tuple[int, list[tuple[str, str]], bytes]


class WsgiThreadPool:
    """A request goes to its thread whole and comes back whole, so that no thread ever waits on a client."""

    def __init__(self, wsgi_application: Any) -> None:
        self.application = wsgi_application
        self.pools = {prefix: ThreadPoolExecutor(count, f"http {prefix}") for prefix, count in THREADS.items()}

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        body, more = bytearray(), True
        while more and len(body) <= limits.BODY_BYTES:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body += message.get("body", b"")
            more = message.get("more_body", False)
        pool = next((pool for prefix, pool in self.pools.items() if scope["path"].startswith(prefix)), self.pools["/"])
        status, headers, content = await asyncio.get_running_loop().run_in_executor(pool, self._answer, scope, body)
        encoded = [(name.lower().encode("latin-1"), value.strip().encode("latin-1")) for name, value in headers]
        await send({"type": "http.response.start", "status": status, "headers": encoded})
        await send({"type": "http.response.body", "body": content})

    def _answer(self, scope: Any, body: bytearray) -> Answer:
        if len(body) > limits.BODY_BYTES:
            refusal = body_too_large()
            return refusal.status_code, list(refusal.items()), refusal.content
        stream: Any = io.BytesIO(body)
        environ = {**build_environ(scope, stream), "CONTENT_LENGTH": str(len(body))}  # A chunked body comes without.
        head: list[Any] = []
        with closing(self.application(environ, lambda *status_and_headers: head.extend(status_and_headers))) as chunks:
            content = b"".join(chunks)
        return int(head[0].split()[0]), head[1], content

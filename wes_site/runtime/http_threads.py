"""HTTP under uvicorn. Plain ASGI opens a database connection for each request; a small pool of threads does not."""

import asyncio
import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any

from a2wsgi.wsgi import build_environ

from wes_core import limits
from wes_core.api.problems import body_too_large

# By the start of the path, the first that fits. Each kind has its own threads, so that a slow one starves no other.
# Posted tasks share a transaction, which can take no more of them than there are threads.
THREADS = {"/healthz": 1, "/metrics": 1, "/api/v1/reports": 3, "/api/v1/tasks": 8, "/api/": 4, "/admin/": 4, "/": 4}
LINGER_S = 10

Answer = tuple[int, list[tuple[str, str]], bytes]


class WsgiThreadPool:
    """A request goes to its thread whole and comes back whole, so that no thread ever waits on a client."""

    def __init__(self, wsgi_application: Any) -> None:
        self.application = wsgi_application
        self.pools = {prefix: ThreadPoolExecutor(count, f"http {prefix}") for prefix, count in THREADS.items()}

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        body, more = bytearray(), True
        announced = next((int(value) for name, value in scope["headers"] if name == b"content-length"), 0)
        while (fits := max(announced, len(body)) <= limits.BODY_BYTES) and more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            more = message.get("more_body", False)
        if not fits:
            return await _refuse(receive, send, more)
        pool = next((pool for prefix, pool in self.pools.items() if scope["path"].startswith(prefix)), self.pools["/"])
        return await _send(send, await asyncio.get_running_loop().run_in_executor(pool, self._answer, scope, body))

    def _answer(self, scope: Any, body: bytearray) -> Answer:
        stream: Any = io.BytesIO(body)
        environ = {**build_environ(scope, stream), "CONTENT_LENGTH": str(len(body))}  # A chunked body comes without.
        head: list[Any] = []
        with closing(self.application(environ, lambda *status_and_headers: head.extend(status_and_headers))) as chunks:
            content = b"".join(chunks)
        return int(head[0].split()[0]), head[1], content


async def _send(send: Any, answer: Answer, is_last: bool = True) -> None:
    status, headers, content = answer
    encoded = [(name.lower().encode("latin-1"), value.strip().encode("latin-1")) for name, value in headers]
    await send({"type": "http.response.start", "status": status, "headers": encoded})
    await send({"type": "http.response.body", "body": content, "more_body": not is_last})


async def _refuse(receive: Any, send: Any, more: bool) -> None:
    """The rest of the body is read and dropped for a while: most clients listen only once they have sent it."""
    refusal = body_too_large()
    refusal["Content-Length"], refusal["Connection"] = len(refusal.content), "close"
    await _send(send, (refusal.status_code, list(refusal.items()), refusal.content), is_last=False)
    with suppress(TimeoutError):
        async with asyncio.timeout(LINGER_S):
            while more:
                more = (await receive()).get("more_body", False)
    await send({"type": "http.response.body"})

"""An HTTP server on this machine, standing in for an upstream system."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Server(ThreadingHTTPServer):
    request_queue_size = 512


class Peer:
    """`answer` gives a status, headers, and the body as bytes or as an iterator of them."""

    def __init__(self):
        peer, self.closing = self, threading.Event()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, headers, body = peer.answer(self.path, self.headers, sent)
                with contextlib.suppress(OSError):
                    self.send_response(status)
                    for name, value in headers.items():
                        self.send_header(name, value)
                    self.end_headers()
                    for chunk in [body] if isinstance(body, bytes) else body:
                        self.wfile.write(chunk)

            do_POST = do_GET

            def log_message(self, *args):
                pass

        self.server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def drip(self):
        while not self.closing.wait(0.02):
            yield b" "

    def flood(self):
        while not self.closing.is_set():
            yield b" " * 2**16

    def close(self):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()

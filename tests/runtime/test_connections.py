"""Peers that go silent, or speak HTTP in their own way."""

import socket
import threading

import pytest
import uvicorn
from websockets.sync.client import connect

from wes_site.runtime.uvicorn_internals import HttpConnection


@pytest.fixture
def impatient():
    """The address of a server that gives a silent peer half a second. Its sockets echo."""

    async def application(scope, receive, send):
        while (message := await receive())["type"].rpartition(".")[2] != "disconnect":
            if message["type"] == "websocket.connect":
                await send({"type": "websocket.accept"})
            elif "text" in message:
                await send({"type": "websocket.send", "text": message["text"]})

    options = {"http": HttpConnection, "ws": "websockets-sansio", "lifespan": "off", "log_config": None}
    server = uvicorn.Server(uvicorn.Config(application, timeout_keep_alive=0.5, **options))
    listener = socket.create_server(("127.0.0.1", 0))
    (thread := threading.Thread(target=server.run, args=[[listener]])).start()
    yield listener.getsockname()
    server.should_exit = True
    thread.join()


@pytest.mark.parametrize("sent", [b"", b"GET / HT", b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n{"])
def test_a_peer_that_falls_silent_within_a_request_is_hung_up_on(impatient, sent):
    with socket.create_connection(impatient, timeout=60) as peer:
        peer.sendall(sent)
        assert peer.recv(100) == b""


def test_a_quiet_websocket_stays_open(impatient):
    with connect(f"ws://127.0.0.1:{impatient[1]}", proxy=None) as peer:
        with socket.create_connection(impatient, timeout=60) as silent:
            silent.recv(1)
        peer.send("still here")
        assert peer.recv(60) == "still here"


def test_an_offer_of_http_2_is_ignored_and_an_endless_header_is_refused(server):
    server.start()
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAEAAEAAAAIAAAAB"}
    body = {"order_id": "SO-1", "lines": [{"sku": "TEA", "qty": 1}]}
    assert server.http.post("/api/v1/orders", json=body, headers=server.bearer() | offer).status_code == 201
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as peer:
        peer.sendall(b"GET / HTTP/1.1\r\nX: " + b"x" * 2**14)
        assert peer.recv(100).startswith(b"HTTP/1.1 400")
    assert "Traceback" not in server.log

"""A network between the browser and the server that can go dead without telling either."""

import contextlib
import socket
import threading


class Relay:
    def __init__(self, port):
        self.port, self.is_dead, self.sockets = port, False, [socket.create_server(("127.0.0.1", 0))]
        self.address = f"http://127.0.0.1:{self.sockets[0].getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while near := self.sockets[0].accept()[0]:
                if self.is_dead:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", self.port))
                self.sockets += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, sink):
        """A connection that has lost something stays open, and silent for good."""
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if self.is_dead:
                    return
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def close(self):
        for one in self.sockets:
            with contextlib.suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)
            one.close()

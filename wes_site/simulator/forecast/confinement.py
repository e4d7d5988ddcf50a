"""Keeping the process of a forecast to itself."""

import contextlib
import os
import resource
import shutil
import sys
import threading
import time
from typing import Any

from django.conf import settings

LOOK_EVERY_S = 1
REFUSED = (
    *("socket.connect", "socket.send", "socket.bind", "socket.getaddrinfo", "socket.gethostby"),
    *("subprocess.", "os.exec", "os.fork", "os.posix_spawn", "os.system"),
)


def confine(megabytes: int, parent: int) -> None:
    """It was given no address and no secret. From here on it also cannot open a connection or start a program."""
    with contextlib.suppress(ValueError, OSError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * 2**20,) * 2)
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    sys.addaudithook(_refuse)


def _refuse(event: str, arguments: tuple[Any, ...]) -> None:
    is_other_database = event == "sqlite3.connect" and not str(arguments[0]).startswith(str(settings.DATA_DIR))
    if is_other_database or event.startswith(REFUSED):
        raise PermissionError(f"A forecast may not use {event}.")


def _end_with(parent: int) -> None:
    """A parent that is killed cannot end this process, or remove its files."""
    while os.getppid() == parent:
        time.sleep(LOOK_EVERY_S)
    shutil.rmtree(settings.DATA_DIR, ignore_errors=True)
    os._exit(1)

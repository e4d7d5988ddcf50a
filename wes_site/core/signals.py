"""Nudges between this process's threads. Every listener also polls, so a lost nudge only costs time."""

import threading
from collections.abc import Callable

from django.db import transaction

engine_wanted = threading.Event()
event_listeners: set[Callable[[], object]] = set()


def wake_engine() -> None:
    transaction.on_commit(engine_wanted.set)


def announce_events() -> None:
    for listener in tuple(event_listeners):
        listener()

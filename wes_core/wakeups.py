"""Wake-ups between threads and, through Redis, between processes. Every listener also polls, so one may be lost."""

import os
import threading
import time
from collections.abc import Callable
from functools import cache

import redis
from django.db import transaction

from wes_core import live
from wes_core.process import PROCESS_NAME

ENGINE, EVENTS = "engine", "events"
QUIET_S = 1

this_thread = threading.local()
engine_wanted = threading.Event()
event_listeners: set[Callable[[], object]] = set()


def wake_engine() -> None:
    """The engine knows by itself whether its own work calls for another pass."""
    if not getattr(this_thread, "is_engine", False):
        transaction.on_commit(lambda: _wake(ENGINE))


def announce_events() -> None:
    _wake(EVENTS)


def relay_wakeups(stopping: threading.Event) -> None:
    """Passes on what other processes say to the engine and the sockets of this one."""
    if relay := _relay(os.getpid()):
        relay.listen(stopping)


def _wake(topic: str) -> None:
    _deliver(topic)
    if relay := _relay(os.getpid()):
        relay.tell(topic)


def _deliver(topic: str) -> None:
    if topic == ENGINE:
        engine_wanted.set()
    else:
        for listener in tuple(event_listeners):
            listener()


class Relay:
    """Publishes from its own thread, so that no writer waits for Redis and a burst becomes one message."""

    def __init__(self, client: redis.Redis) -> None:
        self.client, self.is_listening = client, False
        # Redis shares its channels among all its databases.
        self.channel = live.redis_key(f"wakeups:{client.get_connection_kwargs().get('db', 0)}")
        self._topics: set[str] = set()
        self._pending = threading.Event()
        threading.Thread(target=self._keep_publishing, name="relay", daemon=True).start()

    def tell(self, topic: str) -> None:
        self._topics.add(topic)
        self._pending.set()

    def _keep_publishing(self) -> None:
        while self._pending.wait():
            self._pending.clear()
            topics = [self._topics.pop() for _ in range(len(self._topics))]
            if topics and not self._reaches_others(topics):
                time.sleep(QUIET_S)  # A lone `serve` has nobody to tell, and should not pay for trying.

    def _reaches_others(self, topics: list[str]) -> bool:
        try:
            listeners = self.client.publish(self.channel, "\n".join([PROCESS_NAME, *topics]))
        except redis.RedisError:
            return False
        return listeners != int(self.is_listening)

    def listen(self, stopping: threading.Event) -> None:
        self.is_listening = True
        while not stopping.is_set():
            try:
                with self.client.pubsub(ignore_subscribe_messages=True) as subscription:
                    subscription.subscribe(self.channel)
                    while not stopping.is_set():
                        if message := subscription.get_message(timeout=0.5):
                            self._hear(*message["data"].split("\n"))
            except redis.RedisError:
                stopping.wait(QUIET_S)

    def _hear(self, sender: str, *topics: str) -> None:
        if sender != PROCESS_NAME:
            for topic in topics:
                _deliver(topic)


@cache
def _relay(pid: int) -> Relay | None:
    """One for each process: a forked worker does not inherit threads."""
    client = live.redis_client()
    return Relay(client) if client else None

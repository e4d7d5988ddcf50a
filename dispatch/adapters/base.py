"""What a device protocol provides, and what it is given."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from dispatch.fleet import reports
from wes_core import clock


class Address(NamedTuple):
    controller: str
    protocol: str
    url: str
    token: str


class Inbox:
    """Where an adapter puts what it receives. Any thread may call it."""

    def __init__(self) -> None:
        self._acknowledged: deque[int] = deque()
        self.taken_at = -math.inf  # When the engine last looked in, which it does only while it leads.

    def acknowledge(self, msg_ids: Iterable[int]) -> None:
        self._acknowledged.extend(msg_ids)

    def receive(self, bodies: Sequence[Any]) -> list[reports.Rejection]:
        """Reports as docs/device-protocol.md has them. Those not rejected are stored. An outage is raised."""
        return reports.receive(bodies)

    def take_acknowledged(self) -> list[int]:
        self.taken_at = clock.monotonic()
        return [self._acknowledged.popleft() for _ in range(len(self._acknowledged))]


class DeviceAdapter(Protocol):
    """Speaks one protocol for the leading engine. No call may wait on the network."""

    def start(self, inbox: Inbox) -> None:
        """This engine has begun to lead. An adapter may be started again after it was stopped."""

    def connect(self, controllers: Sequence[Address]) -> None:
        """All the controllers of this protocol: after each start, and whenever they change."""

    def send(self, address: Address, messages: list[dict[str, Any]], timeout_s: float) -> None:
        """The engine repeats whatever is not acknowledged, so an adapter never retries."""

    def stop(self) -> None:
        """Another engine may lead by now, so nothing more may be sent."""

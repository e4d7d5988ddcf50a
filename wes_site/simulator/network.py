"""The simulated wire between the engine and the floor."""

import math
from collections.abc import Sequence

from dispatch.adapters.base import Address, Inbox
from dispatch.adapters.protocols import Adapters
from dispatch.models import Controller
from wes_site.simulator.floor import SimulatedFloor
from wes_site.simulator.machines import Message


class Wire:
    """A device adapter that loses nothing and takes no time."""

    inbox: Inbox

    def __init__(self, floor: SimulatedFloor) -> None:
        self.floor = floor

    def for_every_protocol(self) -> Adapters:
        """Started, as for an engine that has just begun to lead."""
        adapters = Adapters(dict.fromkeys(Controller.Protocol, self))
        adapters.start()
        return adapters

    def start(self, inbox: Inbox) -> None:
        self.inbox = inbox

    def connect(self, controllers: Sequence[Address]) -> None:
        """The one floor stands for them all."""

    def send(self, address: Address, messages: list[Message], timeout_s: float) -> None:
        for message in messages:
            self.floor.accept(message)
        self.inbox.acknowledge(int(message["msg_id"]) for message in messages)

    def stop(self) -> None:
        """What is on the wire still arrives."""

    def arrived_reports(self) -> list[Message]:
        reports, self.floor.outbox = self.floor.outbox, []
        return reports

    def engine_has_crashed(self) -> bool:
        return False

    @property
    def next_event_at(self) -> float:
        return math.inf

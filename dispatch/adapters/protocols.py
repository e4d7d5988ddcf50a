"""Choosing each controller's adapter by its protocol."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import QuerySet

from dispatch.adapters.base import Address, DeviceAdapter, Inbox
from dispatch.adapters.http import HttpAdapter
from dispatch.adapters.vda5050.adapter import Vda5050Adapter
from dispatch.models import Controller
from wes_core.db.prepared import prepared

# To add a protocol, name it here and in `Controller.Protocol`.
ADAPTERS: dict[str, type[DeviceAdapter]] = {
    Controller.Protocol.HTTP: HttpAdapter,
    Controller.Protocol.VDA5050: Vda5050Adapter,
}

Connections = tuple[str, list[Address]]  # A protocol and its controllers.


@prepared
def _controllers() -> QuerySet[Controller, Any]:
    return Controller.objects.order_by("code").values_list("code", "protocol", "url", "token")


class Adapters:
    """One for each protocol. They run while this engine leads."""

    def __init__(self, by_protocol: Mapping[str, DeviceAdapter] | None = None) -> None:
        self._by_protocol = by_protocol or {protocol: adapter() for protocol, adapter in ADAPTERS.items()}
        self.inbox, self._is_running = Inbox(), False
        self._connected: dict[str, list[Address]] = {}

    def start(self) -> None:
        self.stop()
        self._is_running, self._connected = True, {}
        for adapter in self._by_protocol.values():
            adapter.start(self.inbox)

    def stop(self) -> None:
        if self._is_running:
            self._is_running = False
            for adapter in self._by_protocol.values():
                adapter.stop()

    def changed_connections(self) -> list[Connections]:
        stored = [Address(*row) for row in _controllers()]
        wanted = {protocol: [one for one in stored if one.protocol == protocol] for protocol in self._by_protocol}
        return [(protocol, own) for protocol, own in wanted.items() if own != self._connected.get(protocol)]

    def connect(self, changed: Sequence[Connections]) -> None:
        for protocol, controllers in changed:
            self._by_protocol[protocol].connect(controllers)
            self._connected[protocol] = controllers

    def send(self, address: Address, messages: list[dict[str, Any]], timeout_s: float) -> None:
        self._by_protocol[address.protocol].send(address, messages, timeout_s)

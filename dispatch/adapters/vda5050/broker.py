"""The connection to one MQTT broker. It comes back by itself."""

import json
import ssl
import sys
import threading
import uuid
from collections.abc import Callable
from socket import IPPROTO_TCP, TCP_NODELAY
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from dispatch.adapters.vda5050.contact import Publication
from dispatch.adapters.vda5050.setup import Identity
from wes_core import limits

KEEP_ALIVE_S = 5
# The quality of service is the standard's.
TOPICS = {"state": 0, "factsheet": 0, "connection": 1}


class BrokerSetup(NamedTuple):
    code: str
    url: str
    username: str
    token: str
    interface: str
    ca_certificate: str


class Heard(NamedTuple):
    identity: Identity
    major: int
    topic: str
    payload: bytes


class Linked(NamedTuple):
    controller: str
    fault: str  # Blank once it is connected.


class Broker:
    def __init__(self, setup: BrokerSetup, tell: Callable[[Heard | Linked], None]) -> None:
        self.setup, self._tell, url = setup, tell, urlsplit(setup.url)
        client = self._client = Client(CallbackAPIVersion.VERSION2, f"berthline{uuid.uuid4().hex[:14]}")
        if url.scheme == "mqtts":
            client.tls_set_context(ssl.create_default_context(cadata=setup.ca_certificate or None))
        if setup.username:
            client.username_pw_set(setup.username, setup.token or None)
        client.on_socket_open = self._send_without_delay
        client.on_connect, client.on_subscribe, client.on_message = self._subscribe, self._note_subscribed, self._hear
        client.on_connect_fail = client.on_disconnect = self._note_failure
        client.reconnect_delay_set(1, 1)
        client.connect_async(url.hostname or "", url.port or (8883 if url.scheme == "mqtts" else 1883), KEEP_ALIVE_S)
        self._refusal = ""
        client.loop_start()

    def _send_without_delay(self, client: Client, data: Any, socket: Any) -> None:
        socket.setsockopt(IPPROTO_TCP, TCP_NODELAY, 1)

    def _subscribe(self, client: Client, data: Any, flags: Any, reason: Any, properties: Any) -> None:
        self._refusal = str(reason) if reason.is_failure else ""
        if not self._refusal:
            client.subscribe([(f"{self.setup.interface}/+/+/+/{topic}", qos) for topic, qos in TOPICS.items()])

    def _note_subscribed(self, client: Client, data: Any, mid: int, reasons: list[Any], properties: Any) -> None:
        self._tell(
            Linked(self.setup.code, "it refuses the subscription" if any(one.is_failure for one in reasons) else "")
        )

    def _note_failure(self, *_details: Any) -> None:
        # paho calls this while it handles the error, and passes on nothing of it.
        error = sys.exception()
        self._tell(Linked(self.setup.code, self._refusal or (str(error) if error else "the connection was lost")))
        self._refusal = ""

    def _hear(self, client: Client, data: Any, message: MQTTMessage) -> None:
        _interface, version, *names, topic = message.topic.split("/")
        is_usable = all(0 < len(name) <= limits.CODE_LENGTH and name.isprintable() for name in names)
        # A state that the broker has kept may be of any age. An empty message only clears one that it kept.
        if (
            is_usable
            and version in ("v1", "v2", "v3")
            and message.payload
            and not (message.retain and topic == "state")
        ):
            self._tell(Heard(Identity(self.setup.code, *names), int(version[1]), topic, bytes(message.payload)))

    def publish(self, publication: Publication) -> str:
        """Returns the text. Without a connection it is dropped, since it would be out of date by the next."""
        (_controller, manufacturer, serial_number), major, topic, message = publication
        text = json.dumps(message, separators=(",", ":"))
        self._client.publish(f"{self.setup.interface}/v{major}/{manufacturer}/{serial_number}/{topic}", text)
        return text

    def close(self) -> None:
        self._client.on_disconnect = self._client.on_connect_fail = self._client.on_message = None
        self._client.disconnect()
        threading.Thread(target=self._client.loop_stop, daemon=True).start()  # It waits for an attempt to connect.

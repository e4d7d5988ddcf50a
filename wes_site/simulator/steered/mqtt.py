"""Simulated vehicles on a real broker, in real time."""

import json
import threading
import time
from collections.abc import Callable
from socket import IPPROTO_TCP, TCP_NODELAY
from typing import Any
from urllib.parse import urlsplit

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from wes_site.simulator.steered.floor import VehicleFloor
from wes_site.simulator.steered.vehicle import SimulatedVehicle

LONGEST_WAIT_S = 0.1


class MqttVehicles:
    """They share one connection, which comes back by itself. Hold `lock` to look at the floor or to change it."""

    def __init__(
        self,
        floor: VehicleFloor,
        lock: threading.Lock,
        url: str,
        username: str = "",
        password: str = "",
        interface: str = "uagv",
        clock: Callable[[], float] | None = None,
    ) -> None:
        """Give the floor's `clock`, in seconds, if something else advances the floor too."""
        began, address = time.monotonic() - floor.now, urlsplit(url)
        self.floor, self.lock, self._interface = floor, lock, interface
        self._clock = clock or (lambda: time.monotonic() - began)
        self._by_prefix = {self._prefix(vehicle): vehicle for vehicle in floor.vehicles.values()}
        self._has_news, self._is_stopping = threading.Event(), False
        self._thread = threading.Thread(target=self._keep_driving, name="simulated vehicles", daemon=True)
        client = self._client = Client(CallbackAPIVersion.VERSION2)
        if username:
            client.username_pw_set(username, password or None)
        client.on_socket_open = self._send_without_delay
        client.on_connect, client.on_subscribe, client.on_message = self._subscribe, self._sign_on, self._hear
        client.reconnect_delay_set(1, 1)
        client.connect_async(address.hostname or "", address.port or 1883)

    def start(self) -> None:
        self._client.loop_start()
        self._thread.start()

    def stop(self) -> None:
        self._is_stopping = True
        self._has_news.set()
        self._thread.join()
        with self.lock:
            for vehicle in self.floor.vehicles.values():
                vehicle.tell("connection", {"connectionState": "OFFLINE"})
            self._publish()
        self._client.disconnect()
        self._client.loop_stop()

    def _prefix(self, vehicle: SimulatedVehicle) -> str:
        body = vehicle.body
        return f"{self._interface}/v{body.vda_version[0]}/{body.manufacturer}/{body.serial_number or body.code}"

    def _send_without_delay(self, client: Client, data: Any, socket: Any) -> None:
        socket.setsockopt(IPPROTO_TCP, TCP_NODELAY, 1)

    def _subscribe(self, client: Client, data: Any, flags: Any, reason: Any, properties: Any) -> None:
        if not reason.is_failure:
            client.subscribe([(f"{self._interface}/+/+/+/{topic}", 0) for topic in ("order", "instantActions")])

    def _sign_on(self, *_details: Any) -> None:
        with self.lock:
            self.floor.advance(self._clock())
            for vehicle in self.floor.vehicles.values():
                if vehicle.is_on:
                    vehicle.tell("connection", {"connectionState": "ONLINE"})
                    vehicle.tell_state()
            self._publish()

    def _hear(self, client: Client, data: Any, message: MQTTMessage) -> None:
        prefix, _slash, topic = message.topic.rpartition("/")
        if vehicle := self._by_prefix.get(prefix):
            with self.lock:
                self.floor.advance(self._clock())
                vehicle.receive(topic, json.loads(message.payload))
                self._publish()
            self._has_news.set()

    def _keep_driving(self) -> None:
        while not self._is_stopping:
            self._has_news.clear()
            with self.lock:
                self.floor.advance(self._clock())
                self._publish()
                wait_s = self.floor.next_event_at - self._clock()
            self._has_news.wait(min(max(wait_s, 0), LONGEST_WAIT_S))

    def _publish(self) -> None:
        said, self.floor.said = self.floor.said, []
        for vehicle, topic, message in said:
            self._client.publish(f"{self._prefix(vehicle)}/{topic}", json.dumps(message), retain=topic == "connection")

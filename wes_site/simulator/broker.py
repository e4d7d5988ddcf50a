"""The demo's MQTT broker, so that there is nothing to install. It listens on this machine only."""

import asyncio
import logging
import secrets
import socket
import threading
from dataclasses import dataclass
from typing import Any

from amqtt.broker import Broker
from amqtt.plugins.base import BaseAuthPlugin

HOST, USERNAME = "127.0.0.1", "demo"


class OneLogin(BaseAuthPlugin):
    @dataclass
    class Config:
        password: str = ""

    async def authenticate(self, *, session: Any) -> bool:
        is_right = secrets.compare_digest((session.password or "").encode(), self.config.password.encode())
        return is_right and session.username == USERNAME


class DemoBroker:
    """It runs until the process ends."""

    def __init__(self) -> None:
        logging.getLogger("amqtt").setLevel(logging.ERROR)
        logging.getLogger("transitions").setLevel(logging.ERROR)
        self.username, self.password = USERNAME, secrets.token_urlsafe()
        with socket.create_server((HOST, 0)) as probe:
            self._address = f"{HOST}:{probe.getsockname()[1]}"
        self.url = f"mqtt://{self._address}"
        loop = asyncio.new_event_loop()
        loop.run_until_complete(self._start())
        threading.Thread(target=loop.run_forever, name="broker", daemon=True).start()

    async def _start(self) -> None:
        listeners = {"default": {"type": "tcp", "bind": self._address}}
        self._broker = Broker(
            {"listeners": listeners, "plugins": {f"{__name__}.OneLogin": {"password": self.password}}}
        )
        await self._broker.start()

    @property
    def entry(self) -> dict[str, str]:
        """What a site file says of it."""
        return {"protocol": "vda5050", "url": self.url, "username": self.username, "token": self.password}

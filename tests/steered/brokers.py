"""A real Mosquitto, a listener on it, and vehicles that another maker wrote."""

import json
import math
import os
import shutil
import socket
import subprocess
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

from tests.support.server import PROJECT, eventually, free_port

NODE_MODULES = PROJECT / ".venv/vehicles/node_modules"
LOAD_PARAMETERS = {"stationType": "floor", "loadType": "EPAL", "duration": 1}


def require(found, what):
    return found or (pytest.fail if os.environ.get("TEST_NEEDS_VEHICLES") else pytest.skip)(f"{what} is not installed.")


class Mosquitto:
    def __init__(self, folder, *settings):
        self.program = require(shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin"), "Mosquitto")
        self.port, self.config = free_port(), folder / "mosquitto.conf"
        self.url = f"mqtt://127.0.0.1:{self.port}"
        # As root it would change to a user that cannot read the test's folder.
        general = ["user root", "set_tcp_nodelay true", "per_listener_settings true"]
        self.config.write_text(
            "\n".join([*general, f"listener {self.port} 127.0.0.1", "allow_anonymous true", *settings, ""])
        )
        self.start()

    def start(self):
        self.process = subprocess.Popen([self.program, "-c", self.config], stderr=subprocess.DEVNULL)
        eventually(self._is_listening)

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def crash(self):
        self.process.kill()
        self.process.wait()


class Listener:
    """Sees all that passes the broker, and keeps the least distance between any two vehicles."""

    def __init__(self, broker):
        self.messages, self.positions, self.least_m = defaultdict(list), {}, math.inf
        self.client, subscribed = Client(CallbackAPIVersion.VERSION2), []
        self.client.on_connect = lambda client, *_: client.subscribe("#")
        self.client.on_subscribe = lambda *_: subscribed.append(True)
        self.client.on_message = self._hear
        self.client.reconnect_delay_set(0.1, 0.1)
        self.client.connect("127.0.0.1", broker.port)
        self.client.loop_start()
        eventually(lambda: subscribed)

    def _hear(self, _client, _data, message):
        *_, code, topic = message.topic.split("/")
        if topic != "visualization":
            self.messages[code, topic].append(message.payload)
            return
        place = json.loads(message.payload)["agvPosition"]
        self.positions[code] = place["x"], place["y"]
        self.least_m = min([self.least_m, *(math.dist(*pair) for pair in combinations(self.positions.values(), 2))])

    def heard(self, code, topic):
        return [json.loads(text) for text in self.messages[code, topic]]

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


class ThirdPartyFleet:
    def __init__(self, site, broker):
        node = require(NODE_MODULES.exists() and shutil.which("node"), "vda-5050-lib")
        places = {one["code"]: {"node": one["code"], "x": one["x"], "y": one["y"]} for one in site["locations"]}
        starts = [places[one["location"]] | {"code": one["code"]} for one in site["devices"]]
        command = [node, Path(__file__).with_name("third_party") / "fleet.cjs", broker.url, json.dumps(starts)]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, env=os.environ | {"NODE_PATH": str(NODE_MODULES)}
        )

    def close(self):
        self.process.kill()
        self.process.communicate()

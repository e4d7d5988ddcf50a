import contextlib
import os
import secrets
import signal
import threading
from subprocess import Popen, TimeoutExpired
from typing import Any, cast

import httpx
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.management.base import CommandError, CommandParser
from django.utils.translation import gettext as _

from wes_core.accounts.models import Role, Token
from wes_core.accounts.tokens import issue_token
from wes_core.management.base import SiteCommand, port_number
from wes_site.runtime.processes import STOP_WITHIN_S
from wes_site.runtime.workers import spawn
from wes_site.setup.site.loading import load_site
from wes_site.simulator.broker import DemoBroker
from wes_site.simulator.controller import SimulatedController
from wes_site.simulator.sample import sample_site
from wes_site.simulator.scenes.automatic_outbound import AutomaticOutboundScene
from wes_site.simulator.scenes.base import Scene, Stage
from wes_site.simulator.scenes.cut_offs import CutOffsScene
from wes_site.simulator.scenes.deliveries import DeliveriesScene
from wes_site.simulator.scenes.hand_station import HandStationScene
from wes_site.simulator.scenes.order_source import OrderSourceScene
from wes_site.simulator.scenes.orders import OrdersScene
from wes_site.simulator.scenes.sim_cards import SimCardsScene
from wes_site.simulator.staging import floor_of, require_scratch
from wes_site.simulator.steered.floor import VehicleFloor
from wes_site.simulator.steered.mqtt import MqttVehicles

GREETING = _("""
Berthline's demo is running.

  Address:    %(address)s/
  Login:      demo
  Password:   %(password)s
  API token:  %(token)s
  API docs:   %(address)s/api/v1/docs

Ctrl-C stops it and deletes its data.
""")


class Command(SiteCommand):
    help = _("Runs a sample site with simulated devices and orders, in a scratch folder.")
    needs_tables = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=port_number, default=8000)

    def handle(self, *args: Any, port: int, **options: Any) -> None:
        stopping = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_frame: stopping.set())
        controller, address, password = SimulatedController(), f"http://127.0.0.1:{port}", secrets.token_urlsafe(12)
        broker = DemoBroker()
        site = sample_site(controller.url, controller.token, broker.entry)
        scenes: list[Scene] = [
            OrdersScene(),
            CutOffsScene(),
            HandStationScene(),
            DeliveriesScene(),
            AutomaticOutboundScene(),
            OrderSourceScene(),
            SimCardsScene(),
        ]
        for scene in scenes:
            scene.add_to(site)
        require_scratch()
        call_command("migrate", verbosity=0)
        floor = cast(VehicleFloor, floor_of(load_site(site), VehicleFloor))
        login = broker.username, broker.password
        MqttVehicles(floor, controller.lock, broker.url, *login, clock=controller.seconds).start()
        User.objects.create_superuser("demo", password=password)
        tokens = {role: issue_token(Token(name=f"demo {role}", role=role)) for role in Role}

        def client(role: Role) -> httpx.Client:
            headers = {"Authorization": f"Bearer {tokens[role]}"}
            return httpx.Client(base_url=f"{address}/api/v1", headers=headers, trust_env=False)

        environment = {"WES_LOG_LEVEL": "warning"} | os.environ | {"DJANGO_SETTINGS_MODULE": "wes_site.settings"}
        server = spawn("serve", "--port", port, "--verbosity", 0, env=environment)
        try:
            if self._comes_up(server, client(Role.UPSTREAM), address, stopping):
                controller.start(floor, client(Role.DEVICE), stopping)
                for scene in scenes:
                    props = Stage(client(Role.SUPERVISOR), controller, stopping)
                    threading.Thread(target=scene.run, args=[props], daemon=True).start()
                self.stdout.write(
                    GREETING % {"address": address, "password": password, "token": tokens[Role.SUPERVISOR]}
                )
                self.stdout.flush()
            while not stopping.wait(0.2):
                if server.poll() is not None:
                    raise CommandError(_("The server stopped. If its port is taken, try: make demo PORT=8001"))
        finally:
            server.terminate()
            with contextlib.suppress(TimeoutExpired):
                server.wait(STOP_WITHIN_S)
            server.kill()
            server.wait()

    def _comes_up(self, server: "Popen[Any]", api: httpx.Client, address: str, stopping: threading.Event) -> bool:
        while server.poll() is None and not stopping.wait(0.2):
            with contextlib.suppress(httpx.HTTPError):
                # The token shows that it is this server which answers, and not another on the same port.
                if api.get(f"{address}/healthz").is_success and api.get("/site/state").is_success:
                    return True
        return False

import ipaddress
import socket
from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.urls import get_resolver
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from wes_core.management.base import SiteCommand, port_number
from wes_core.wakeups import relay_wakeups
from wes_site.engine.leadership import fence_lapsed_leaders
from wes_site.runtime.processes import Service, ThreadSupervisor, require_servers
from wes_site.runtime.proxy import BehindProxy
from wes_site.runtime.uvicorn_internals import WebServer


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Command(SiteCommand):
    help = _("Runs a web server of a plant: the API, the pages and the sockets. Several may run at once.")

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=port_number, default=8000)
        parser.add_argument("--host", default="127.0.0.1", help=_("another address needs WES_PUBLIC_URL"))
        parser.add_argument(
            "--behind-proxy", action="store_true", help=_("take each client's address from X-Forwarded-For")
        )

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        if not is_loopback(host) and not settings.PUBLIC_ORIGIN:
            message = _("Set WES_PUBLIC_URL to the address that others will use, such as http://wes.example:%(port)d.")
            raise CommandError(message % {"port": port})
        self.run(host, port, options)

    def run(self, host: str, port: int, options: dict[str, Any]) -> None:
        require_servers()
        self.listen(host, port, options, [fence_lapsed_leaders])

    def listen(
        self, host: str, port: int, options: dict[str, Any], beside: Sequence[Service], greeting: str = ""
    ) -> None:
        threads, application = ThreadSupervisor([relay_wakeups, *beside]), import_string(settings.ASGI_APPLICATION)
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
        except OSError as error:
            raise CommandError(error.strerror) from None
        server = WebServer(BehindProxy(application) if options["behind_proxy"] else application, threads.stopping.set)
        get_resolver().check()  # Loads every view now, rather than during the first request.
        threads.start()
        if greeting and options["verbosity"]:
            self.stdout.write(greeting)
            self.stdout.flush()
        server.run([listener])
        threads.finish()

import gc
import ipaddress
import sys
import threading
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.management import call_command
from django.core.management.base import CommandError, CommandParser
from django.db import connection
from django.urls import get_resolver
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _
from filelock import FileLock, Timeout

from wes_site.core.management.base import SiteCommand, has_pending_migrations, port_number
from wes_site.engine.loop import run_engine
from wes_site.engine.web import WebServer
from wes_site.engine.workers import supervise_workers


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Command(SiteCommand):
    help = _("Runs the web server, the engine and the workers together.")
    needs_tables = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=port_number, default=8000)
        parser.add_argument("--host", default="127.0.0.1", help=_("another address needs WES_PUBLIC_URL"))

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        if not is_loopback(host) and not settings.PUBLIC_ORIGIN:
            message = _("Set WES_PUBLIC_URL to the address that others will use, such as http://wes.example:%(port)d.")
            raise CommandError(message % {"port": port})
        try:
            with FileLock(settings.DATA_DIR / "serve.lock", timeout=2):
                self._serve(host, port, options["verbosity"])
        except Timeout:
            raise CommandError(_("Another serve is using %(folder)s.") % {"folder": settings.DATA_DIR}) from None

    def _serve(self, host: str, port: int, verbosity: int) -> None:
        if has_pending_migrations():
            call_command("migrate", verbosity=0)
        greeting = self._greeting(host, port)
        connection.close()
        stopping = threading.Event()
        threads = [threading.Thread(target=job, args=[stopping]) for job in (run_engine, supervise_workers)]

        def on_listening() -> None:
            for thread in threads:
                thread.start()
            if verbosity:
                self.stdout.write(greeting)
                self.stdout.flush()

        server = WebServer(import_string(settings.ASGI_APPLICATION), host, port, on_listening)
        get_resolver().check()  # Loads every view now, rather than during the first request.
        gc.freeze()  # Or each full collection walks all that start-up made, and stalls dispatch.
        try:
            server.run()
        finally:
            stopping.set()
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join()
        if server.failure:
            raise CommandError(server.failure)

    def _greeting(self, host: str, port: int) -> str:
        address = settings.PUBLIC_ORIGIN or f"http://{f'[{host}]' if ':' in host else host}:{port}"
        lines = [_("Berthline is at %(address)s/ and keeps its files in %(folder)s.")]
        if not get_user_model().objects.filter(is_superuser=True).exists():
            lines.append(_("Nobody can log in yet. Create an administrator with: %(program)s createsuperuser"))
        script = Path(sys.argv[0]).name
        program = "wes" if script == "wes" else f"{sys.executable} manage.py"
        return "\n".join(lines) % {"address": address, "folder": settings.DATA_DIR, "program": program}

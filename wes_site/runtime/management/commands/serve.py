import sys
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.management import call_command
from django.utils.translation import gettext as _

from wes_core.management.base import has_pending_migrations
from wes_site.engine.loop import run_engine
from wes_site.runtime.forecaster import run_forecasts
from wes_site.runtime.management.commands import web
from wes_site.runtime.processes import sole_use_of_data
from wes_site.runtime.workers import supervise_workers


class Command(web.Command):
    help = _("Runs the web server, the engine and the workers together.")
    needs_tables = False

    def run(self, host: str, port: int, options: dict[str, Any]) -> None:
        with sole_use_of_data():
            if has_pending_migrations():
                call_command("migrate", verbosity=0)
            self.listen(host, port, options, [run_engine, supervise_workers, run_forecasts], self._greeting(host, port))

    def _greeting(self, host: str, port: int) -> str:
        address = settings.PUBLIC_ORIGIN or f"http://{f'[{host}]' if ':' in host else host}:{port}"
        lines = [_("Berthline is at %(address)s/ and keeps its files in %(folder)s.")]
        if not get_user_model().objects.filter(is_superuser=True).exists():
            lines.append(_("Nobody can log in yet. Create an administrator with: %(program)s createsuperuser"))
        script = Path(sys.argv[0]).name
        program = "wes" if script == "wes" else f"{sys.executable} manage.py"
        return "\n".join(lines) % {"address": address, "folder": settings.DATA_DIR, "program": program}

from typing import Any

from django.utils.translation import gettext as _

from wes_core.management.base import SiteCommand
from wes_site.runtime.forecaster import run_forecasts
from wes_site.runtime.processes import ThreadSupervisor, require_servers
from wes_site.runtime.workers import supervise_workers


class Command(SiteCommand):
    help = _("Runs workers for every queue of a plant. Several may run at once.")

    def handle(self, *args: Any, **options: Any) -> None:
        require_servers()
        ThreadSupervisor([supervise_workers, run_forecasts]).run_until_signalled()

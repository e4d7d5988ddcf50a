from typing import Any

from django.utils.translation import gettext as _

from wes_core.management.base import SiteCommand
from wes_core.wakeups import relay_wakeups
from wes_site.engine.loop import run_engine
from wes_site.runtime.processes import ThreadSupervisor, require_servers


class Command(SiteCommand):
    help = _("Runs an engine of a plant. One leads, and the others stand by.")

    def handle(self, *args: Any, **options: Any) -> None:
        require_servers()
        ThreadSupervisor([run_engine, relay_wakeups]).run_until_signalled()

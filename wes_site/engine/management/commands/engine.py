from typing import Any

from django.utils.translation import gettext as _

from wes_site.core.management.base import SiteCommand
from wes_site.core.signals import relay_nudges
from wes_site.engine.loop import run_engine
from wes_site.engine.processes import Duties, require_servers


class Command(SiteCommand):
    help = _("Runs an engine of a plant. One leads, and the others stand by.")

    def handle(self, *args: Any, **options: Any) -> None:
        require_servers()
        Duties([run_engine, relay_nudges]).run_until_signalled()

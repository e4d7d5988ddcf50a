from typing import Any

from django.utils.translation import gettext as _

from wes_site.core.management.base import SiteCommand
from wes_site.engine.processes import Duties, require_servers
from wes_site.engine.workers import supervise_workers


class Command(SiteCommand):
    help = _("Runs workers for every queue of a plant. Several may run at once.")

    def handle(self, *args: Any, **options: Any) -> None:
        require_servers()
        Duties([supervise_workers]).run_until_signalled()

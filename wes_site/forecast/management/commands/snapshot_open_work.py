import json
import sys
from typing import Any

from django.core.management.base import BaseCommand
from django.utils.translation import gettext as _

from wes_site.forecast import snapshot


class Command(BaseCommand):
    help = _("Used by serve and workers: writes the snapshot that a forecast starts from.")
    requires_system_checks: Any = []

    def handle(self, *args: Any, **options: Any) -> None:
        sys.stdout.writelines(snapshot.lines(json.load(sys.stdin)))

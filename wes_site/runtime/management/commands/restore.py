from pathlib import Path
from typing import Any

from django.core.management import call_command
from django.core.management.base import CommandError, CommandParser
from django.utils.translation import gettext as _

from wes_core.management.base import SiteCommand, has_pending_migrations
from wes_site.engine import pg_sessions
from wes_site.runtime.backups import restore
from wes_site.runtime.processes import sole_use_of_data


class Command(SiteCommand):
    help = _("Loads a backup into this database, all or nothing, and leaves the site paused.")
    needs_tables = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help=_("discard the site that the database holds"))

    def handle(self, *args: Any, file: Path, replace: bool, **options: Any) -> None:
        if others := pg_sessions.other_processes():
            raise CommandError(_("Stop these first: %(processes)s.") % {"processes": ", ".join(others)})
        with sole_use_of_data():
            if has_pending_migrations():
                call_command("migrate", verbosity=0)
            try:
                taken_at = restore(file, replace)
            except OSError as error:
                message = _("%(file)s cannot be read: %(cause)s")
                raise CommandError(message % {"file": file, "cause": error.strerror}) from None
        message = _("Restored the site as it was at %(time)s. It is paused: check it against the floor, then resume.")
        self.stdout.write(message % {"time": taken_at})

from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils.translation import gettext as _

from wes_core import clock
from wes_core.management.base import SiteCommand
from wes_site.runtime.backups import back_up


class Command(SiteCommand):
    help = _("Writes all the site's data to one file and prints its name. The site may be running.")

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help=_("a new file, or a folder to put one in"))

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        if file.is_dir():
            file /= f"berthline-{clock.now():%Y%m%dT%H%M%SZ}.jsonl.gz"
        try:
            back_up(file)
        except OSError as error:
            message = _("%(file)s cannot be written: %(cause)s")
            raise CommandError(message % {"file": file, "cause": error.strerror}) from None
        self.stdout.write(str(file))

from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils.translation import gettext as _

from warehouse.services.floor import layout
from wes_core import clock
from wes_core.management.base import SiteCommand
from wes_site.setup.lif.exporting import LifExport
from wes_site.setup.lif.telling import lines_of


class Command(SiteCommand):
    help = _("Writes the site's locations and paths as a LIF file.")

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, verbosity: int, **options: Any) -> None:
        export = LifExport(layout().unblocked, clock.now())
        try:
            file.write_text(export.text(), encoding="utf-8")
        except OSError as error:
            raise CommandError(f"{file}: {error.strerror}") from None
        for line in lines_of(export.notes, verbosity > 1):
            self.stdout.write(line)
        self.stdout.write(_("The layout is written to %(file)s.") % {"file": file})

from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from wes_core.files import parse_json, read_bytes
from wes_core.management.base import SiteCommand, TrackedCommand
from wes_site.setup.lif.importing import LifImport
from wes_site.setup.lif.telling import lines_of, some_of


class Command(TrackedCommand, SiteCommand):
    help = _("Loads locations and paths from a LIF file, and names all in it that is not honoured.")

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--dry-run", action="store_true", help=_("Only show what would change."))
        parser.add_argument(
            "--replace",
            action="store_true",
            help=_("The file is the whole layout: remove all paths and unused locations that it leaves out"),
        )
        parser.add_argument("--load-set", help=_("The load set that every container of the site belongs to."))

    def handle(self, *args: Any, file: Path, dry_run: bool, replace: bool, **options: Any) -> None:
        plan, shows_all = (
            LifImport(parse_json(read_bytes(file)), replace, options["load_set"]),
            options["verbosity"] > 1,
        )
        if dry_run:
            plan.rehearse()
        else:
            plan.store()
        for title, *lists in (plan.locations, plan.paths):
            for what, names in zip((_("New"), _("Changed"), _("Removed")), lists, strict=True):
                if names:
                    self.stdout.write(f"{title} · {what} ({len(names)}): {some_of(names, shows_all)}")
        if plan.vehicle_types:
            self.stdout.write(_("Vehicle types: %(names)s") % {"names": ", ".join(plan.vehicle_types)})
        if plan.load_set:
            self.stdout.write(_("Every container counts as being of the load set %(name)s.") % {"name": plan.load_set})
        for line in lines_of(plan.notes, shows_all):
            self.stdout.write(line)
        is_stored = plan.changes_anything and not dry_run
        self.stdout.write(_("The layout is loaded.") if is_stored else _("Nothing was changed."))

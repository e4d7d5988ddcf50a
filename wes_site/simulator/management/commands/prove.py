import logging
import sqlite3
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db import connection
from django.utils.translation import gettext as _
from rich.console import Console
from rich.progress import track

from wes_core import clock
from wes_core.management.base import SiteCommand
from wes_site.simulator.proof import steered, verdict
from wes_site.simulator.run import START
from wes_site.simulator.staging import favour_speed, make_tables

FLOORS = {"plant": verdict.prove, "steered": steered.prove}


class Command(SiteCommand):
    help = _(
        "Plays made-up shifts with faults on a two-level plant and on a narrow floor with steered vehicles, "
        "and checks every promise after every pass."
    )
    needs_tables = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--seed", type=int, default=1, help=_("of the first shift"))
        parser.add_argument("--shifts", type=int, default=1)
        parser.add_argument("--only", choices=FLOORS, help=_("play just this floor of each shift"))

    def handle(self, *args: Any, seed: int, shifts: int, only: str | None, **options: Any) -> None:
        logging.disable(logging.INFO)
        make_tables()
        favour_speed()
        empty_site, failed = sqlite3.connect(":memory:"), []
        connection.connection.backup(empty_site)
        for number in track(range(seed, seed + shifts), _("Shifts"), console=Console(stderr=True)):
            broken = []
            for name in [only] if only else FLOORS:
                empty_site.backup(connection.connection)
                broken += [f"{name}: {promise}" for promise in self._play(name, number, options["traceback"])]
            for promise in broken:
                self.stdout.write(f"seed {number}: {promise}")
            failed += [number] if broken else []
        if failed:
            raise CommandError(_("These seeds failed: %(seeds)s") % {"seeds": " ".join(map(str, failed))})
        self.stdout.write(_("%(shifts)d shifts kept every promise.") % {"shifts": shifts})

    def _play(self, floor: str, seed: int, lets_errors_through: bool) -> list[str]:
        with clock.virtual(START) as time:
            try:
                return FLOORS[floor](seed, time)
            except Exception as error:
                if lets_errors_through:
                    raise
                return [repr(error)]

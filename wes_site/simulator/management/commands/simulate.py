import json
from pathlib import Path
from random import Random
from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _
from rich.console import Console
from rich.progress import Progress

from dispatch.models import Task
from dispatch.policies import POLICIES
from outbound.management.options import add_format_options, read_order_file
from outbound.orders.models import Order
from wes_site.core import clock
from wes_site.core.files import parse_json, read_bytes
from wes_site.core.management.base import SiteCommand
from wes_site.core.services import change_site
from wes_site.simulator.arrivals import OrderArrivals, TaskArrivals
from wes_site.simulator.faults import FaultyWire
from wes_site.simulator.network import Wire
from wes_site.simulator.results import summarise
from wes_site.simulator.run import START, Simulation
from wes_site.simulator.staging import favour_speed, stage

FAULTS_GO_ON_S = 3600  # After the last arrival.


class Command(SiteCommand):
    help = _("Runs the real engine against simulated devices in virtual time, on a scratch database.")
    needs_tables = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("site", type=Path)
        work = parser.add_mutually_exclusive_group(required=True)
        work.add_argument("--orders", type=Path, metavar="FILE", help=_("as for import_orders"))
        work.add_argument("--tasks", type=Path, metavar="FILE", help=_("JSON Lines: a task and its arrival, at"))
        add_format_options(parser)
        parser.add_argument("--policy", choices=list(POLICIES))
        parser.add_argument(
            "--faults", action="store_true", help=_("garble messages, stall devices and crash the engine")
        )
        parser.add_argument("--seed", type=int, default=1, help=_("of the faults"))
        parser.add_argument("--json", action="store_true", help=_("print the result as one JSON object"))

    def handle(self, *args: Any, **options: Any) -> None:
        with clock.virtual(START) as time:
            floor = stage(parse_json(read_bytes(options["site"])))
            if options["policy"]:
                change_site(policy=options["policy"])
            arrivals = self._arrivals(options)
            faults_end_at = (arrivals.to_come[-1].at if arrivals.to_come else 0) + FAULTS_GO_ON_S
            wire = FaultyWire(floor, Random(options["seed"]), faults_end_at) if options["faults"] else Wire(floor)
            simulation = Simulation(wire, arrivals)
            favour_speed()
            finished = (Order if options["orders"] else Task).objects.filter(finished_at__isnull=False)
            with Progress(console=Console(stderr=True), disable=not options["verbosity"]) as progress:
                bar = progress.add_task(_("Orders") if options["orders"] else _("Tasks"), total=len(arrivals.to_come))
                simulation.run(time, lambda: progress.update(bar, completed=finished.count()))
        result = summarise(simulation, arrivals)
        self._show(result, options["json"])
        if options["faults"] and (result["violations"] or result["tasks_unfinished"]):
            self.stderr.write(_("This run went wrong. Repeat it with --faults --seed %(seed)d.") % options)

    def _arrivals(self, options: dict[str, Any]) -> OrderArrivals | TaskArrivals:
        if options["tasks"]:
            return TaskArrivals(read_bytes(options["tasks"]))
        file = read_order_file(options["orders"], options)
        for _row, fault in sorted(file.faults):
            self.stderr.write(fault)
        return OrderArrivals(file)

    def _show(self, result: dict[str, Any], as_json: bool) -> None:
        if as_json:
            self.stdout.write(json.dumps(result))
            return
        violations = result["violations"]
        for name, value in (result | {"violations": len(violations)}).items():
            self.stdout.write(f"{name:<20}{value:>14,}")
        for violation in violations:
            self.stdout.write(violation)

import json
import math
from argparse import ArgumentTypeError
from collections.abc import Sequence
from copy import deepcopy
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils.translation import gettext as _
from rich.console import Console
from rich.progress import Progress
from rich.table import Column, Table

from dispatch.models import Task
from dispatch.policies import POLICIES
from outbound.management.options import add_format_options, read_order_file
from outbound.orders.files.reading import OrderFile
from outbound.orders.models import Order
from wes_core import clock
from wes_core.files import parse_json, read_bytes
from wes_core.management.base import SiteCommand
from wes_site.simulator.arrivals import OrderArrivals, TaskArrivals, Workload
from wes_site.simulator.comparing import report
from wes_site.simulator.comparing.rules import TASK_TIME, Target, Trial, target_of, vehicles_needed
from wes_site.simulator.comparing.scratch_site import ScratchSite
from wes_site.simulator.faults import FaultyWire
from wes_site.simulator.network import Wire
from wes_site.simulator.results import busy_share, summarise, unfinished_over_time
from wes_site.simulator.run import START, Simulation
from wes_site.simulator.steered.trace import tracing

FAULTS_GO_ON_S = 3600  # After the last arrival.
MOST_VEHICLES = 5000


def policies(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    if not set(names) <= POLICIES.keys():
        raise ArgumentTypeError(_("The policies are: %(names)s.") % {"names": ", ".join(POLICIES)})
    return list(dict.fromkeys(names))


def fleet_sizes(text: str) -> list[int]:
    sizes = [size.strip() for size in text.split(",")]
    if not all(size.isdecimal() and 1 <= int(size) <= MOST_VEHICLES for size in sizes):
        raise ArgumentTypeError(_("Give numbers from 1 to %(most)d, such as 10,15,20.") % {"most": MOST_VEHICLES})
    return sorted(set(map(int, sizes)))


def seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError
    return float(text)


class Command(SiteCommand):
    help = _("Runs the real engine against simulated devices in virtual time, on a scratch database.")
    needs_tables = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("site", type=Path)
        parser.add_argument("--orders", type=Path, metavar="FILE", help=_("as for import_orders"))
        parser.add_argument("--tasks", type=Path, metavar="FILE", help=_("JSON Lines: a task and its arrival, at"))
        add_format_options(parser)
        parser.add_argument("--policy", type=policies, help=_("one, or several to compare: matching,weighted"))
        parser.add_argument("--vehicles", type=fleet_sizes, help=_("a fleet size, or several to compare: 10,15,20"))
        parser.add_argument("--target-p99", type=seconds, metavar="SECONDS", help=_("the task time that is enough"))
        parser.add_argument("--report", type=Path, metavar="FILE", help=_("write an HTML page with charts"))
        parser.add_argument(
            "--trace",
            type=Path,
            metavar="FILE",
            help=_("write a JSON line for each path that a steered vehicle drives"),
        )
        parser.add_argument(
            "--faults", action="store_true", help=_("garble messages, stall devices and crash the engine")
        )
        parser.add_argument("--seed", type=int, default=1, help=_("of the faults"))
        parser.add_argument("--json", action="store_true", help=_("print the result as one JSON object"))

    def handle(self, *args: Any, **options: Any) -> None:
        if not (inputs := [options[name] for name in ("orders", "tasks") if options[name]]):
            raise CommandError(_("Give the work with --orders, --tasks or both."))
        for output in filter(None, [options["report"], options["trace"]]):
            self._check_output_path(output, [options["site"], *inputs])
        with clock.virtual(START) as time:
            site = ScratchSite(parse_json(read_bytes(options["site"])))
            variants = list(product(options["policy"] or [site.policy], options["vehicles"] or [site.vehicles]))
            if options["trace"] and len(variants) > 1:
                raise CommandError(_("A trace is of one run. Give one policy and one fleet size."))
            orders = self._read_orders(options) if options["orders"] else None
            work = orders, read_bytes(options["tasks"]) if options["tasks"] else b""
            with Progress(console=Console(stderr=True), disable=not options["verbosity"]) as progress:
                runs = [self._run(site, variant, work, time, progress, options) for variant in variants]
        bodies = orders.orders if orders else []
        target = target_of(runs, options["target_p99"], bool(bodies), any(body.get("due_at") for body in bodies))
        if len(runs) == 1:
            self._show(runs[0].result, options["json"])
        else:
            self._compare(runs, target, options["json"])
        if options["report"]:
            self._write_report(runs, target, inputs, options)
        if options["faults"] and not all(run.is_complete for run in runs):
            self.stderr.write(_("This run went wrong. Repeat it with --faults --seed %(seed)d.") % options)
        if violations := sum(len(run.result["violations"]) for run in runs):
            raise CommandError(_("Violations found: %(count)d.") % {"count": violations})

    def _check_output_path(self, path: Path, inputs: Sequence[Path]) -> None:
        """Before the runs, which may take long."""
        if path.is_dir() or not path.parent.is_dir() or path.resolve() in [one.resolve() for one in inputs]:
            message = _("Nothing can be written to %(path)s. Name a file in a folder that exists, and not an input.")
            raise CommandError(message % {"path": path})

    def _read_orders(self, options: dict[str, Any]) -> OrderFile:
        file = read_order_file(options["orders"], options)
        for _row, fault in sorted(file.faults):
            self.stderr.write(fault)
        for note in file.notes:
            self.stderr.write(note)
        return file

    def _run(
        self,
        site: ScratchSite,
        variant: tuple[str, int],
        work: tuple[OrderFile | None, bytes],
        time: clock.VirtualClock,
        progress: Progress,
        options: dict[str, Any],
    ) -> Trial:
        time.time = START
        floor = site.set_up(*variant)
        orders, tasks = work
        arrivals = Workload(OrderArrivals(deepcopy(orders)) if orders else None, TaskArrivals(tasks))
        faults_end_at = (arrivals.to_come[-1].at if arrivals.to_come else 0) + FAULTS_GO_ON_S
        wire = FaultyWire(floor, Random(options["seed"]), faults_end_at) if options["faults"] else Wire(floor)
        simulation = Simulation(wire, arrivals)
        asked_for = Order.objects.all(), Task.objects.filter(origin="")
        finished = [rows.filter(finished_at__isnull=False) for rows in asked_for]
        bar = progress.add_task("{} × {}".format(*variant), total=len(arrivals.to_come))
        with tracing(floor, options["trace"]):
            simulation.run(time, lambda: progress.update(bar, completed=sum(rows.count() for rows in finished)))
        result = summarise(simulation, arrivals)
        return Trial(*variant, result, busy_share(simulation, variant[1]), unfinished_over_time(simulation, arrivals))

    def _show(self, result: dict[str, Any], as_json: bool) -> None:
        if as_json:
            self.stdout.write(json.dumps(result))
            return
        violations = result["violations"]
        for name, value in (result | {"violations": len(violations)}).items():
            self.stdout.write(f"{name:<24}{'–' if value is None else format(value, ','):>14}")
        for violation in violations:
            self.stdout.write(violation)

    def _compare(self, runs: Sequence[Trial], target: Target, as_json: bool) -> None:
        if as_json:
            each = [{"policy": run.policy, "vehicles": run.vehicles} | run.result for run in runs]
            verdict = {
                "judged_by": target.measure,
                "target": target.limit,
                "target_p99_s": target.limit if target.measure == TASK_TIME else None,
                "vehicles_needed": vehicles_needed(runs, target),
            }
            self.stdout.write(json.dumps({"runs": each} | verdict))
            return
        heads, rows = report.table(runs, target)
        table = Table(*(Column(head, justify="right") for head in heads), box=None)
        for row in rows:
            table.add_row(*row)
        console = Console(width=120)
        with console.capture() as text:
            console.print(table)
        self.stdout.write("\n".join([text.get(), *report.verdicts(runs, target)]))

    def _write_report(
        self, runs: Sequence[Trial], target: Target, work: Sequence[Path], options: dict[str, Any]
    ) -> None:
        inputs = {"site": options["site"].name, "work": ", ".join(file.name for file in work)}
        inputs |= {"faults": options["faults"], "seed": options["seed"], "has_target": bool(options["target_p99"])}
        try:
            options["report"].write_text(report.page(runs, target, inputs), encoding="utf-8")
        except OSError as error:
            raise CommandError(_("The report cannot be written: %(cause)s") % {"cause": error}) from None

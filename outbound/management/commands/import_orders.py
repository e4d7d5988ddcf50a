from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils.translation import gettext as _

from outbound.management.options import add_format_options, read_order_file
from outbound.orders.services.importing import cancel_orders, cancellations, import_orders
from wes_core.management.base import SiteCommand, TrackedCommand


class Command(TrackedCommand, SiteCommand):
    help = _(
        "Reads orders from CSV or xlsx, a line to a row. An order with a bad row is refused, and the rest are taken."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        add_format_options(parser)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        orders = read_order_file(file, options)
        to_cancel, canceled_before = cancellations(orders)
        canceled = cancel_orders(orders, to_cancel, "command:import_orders")
        new, known = import_orders(orders)
        known += canceled_before
        for _row, fault in sorted(orders.faults):
            self.stderr.write(fault)
        for note in orders.notes:
            self.stdout.write(note)
        if canceled:
            self.stdout.write(_("Orders that were here already and are canceled now: %(count)d.") % {"count": canceled})
        if orders.unused_columns:
            self.stdout.write(_("Columns not read: %(titles)s.") % {"titles": ", ".join(orders.unused_columns)})
        counts = {"new": new, "known": known, "refused": orders.refused}
        self.stdout.write(_("Orders: %(new)d imported, %(known)d already there, %(refused)d refused.") % counts)
        if orders.faults and not (new or known or canceled):
            raise CommandError(_("No order could be taken."))

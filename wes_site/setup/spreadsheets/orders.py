from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from outbound.orders.files import OrderFile, orders_in
from outbound.orders.models import Order, OrderLine
from outbound.orders.services import importing
from wes_site.setup.spreadsheets.base import ImportPreview, RowChange, Subject
from wes_site.setup.spreadsheets.columns import Column, Holds
from wes_site.setup.spreadsheets.reading import Upload, table_of


class Orders(Subject):
    name, title, heading = "orders", _("Orders"), _("Import orders")
    about = _(
        "A row for each line of an order. An order with a bad row is refused, and the others are taken. "
        "Work on them starts at once."
    )
    model, lists, is_all_or_nothing = Order, [Order], False
    columns = [
        Column("order_id", _("order"), Holds.TEXT, "SO-17", required=True, also=["order no", "order number"]),
        Column("sku", _("SKU"), Holds.TEXT, "TEA-100", required=True),
        Column("qty", _("quantity"), Holds.WHOLE, "3", required=True),
        Column("batch", _("batch"), Holds.TEXT, "L2601"),
        Column("priority", _("priority"), Holds.WHOLE, "0", _("From 0 to 999. The highest goes first.")),
        Column("end_point", _("end point"), Holds.TEXT, "ST-1", _("A station or an exit. Left empty: any station.")),
        Column("created_at", _("created"), Holds.DATE, "2026-01-31 08:00"),
    ]
    state_titles = ("status", "picked_qty")

    def read(self, upload: Upload) -> OrderFile:
        return orders_in(*table_of(upload, self.columns), timezone.get_current_timezone(), upload.date_order)

    def plan(self, content: OrderFile, replacing: bool, by: str) -> ImportPreview:
        unreadable = content.refused
        new = importing.new_orders(content)
        known = len(content.orders) - len(new) - (content.refused - unreadable)
        plan = ImportPreview(new=len(new), unchanged=known, refused=content.refused, faults=content.faults)
        for body in new:
            head = {name: value for name, value in body.items() if name != "lines"}
            row = content.first_rows[body["order_id"]]
            plan.changes += [RowChange(None if at else row, head | line) for at, line in enumerate(body["lines"])]

        def store() -> None:
            plan.new, meanwhile = importing.import_orders(content, new)
            plan.unchanged, plan.refused = known + meanwhile, content.refused

        plan.store = store
        return plan

    def rows(self, listed: QuerySet[Any]) -> Iterable[Sequence[Any]]:
        lines = OrderLine.objects.filter(order__in=listed.values("pk")).order_by("order", "line_no")
        of_order = [f"order__{name}" for name in ("priority", "end_point", "created_at", "status")]
        return lines.values_list("order__order_id", "sku", "qty", "batch", *of_order, "picked_qty").iterator()

import json
from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import BooleanField, Case, ExpressionWrapper, Q, QuerySet, When
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from outbound.orders.files.reading import CANCELED_TITLES, OrderFile, order_columns, orders_in
from outbound.orders.models import OnShort, Order, OrderLine, OrderStatus
from outbound.orders.services import importing
from wes_site.setup.spreadsheets.base import ImportPreview, RowChange, Subject
from wes_site.setup.spreadsheets.columns import Column, Holds
from wes_site.setup.spreadsheets.reading import Upload, table_of


def _as_text(attributes: Any) -> str:
    return json.dumps(attributes, ensure_ascii=False) if attributes else ""


class Orders(Subject):
    name, title, heading = "orders", _("Orders"), _("Import orders")
    about = _(
        "A row for each line of an order. An order with a bad row is refused, and the others are taken. "
        "Work on them starts at once."
    )
    model, lists, is_all_or_nothing, has_filter = Order, [Order], False, True
    columns = [
        Column("order_id", _("order"), Holds.TEXT, "SO-17", required=True, also=["order no", "order number"]),
        Column("sku", _("SKU"), Holds.TEXT, "TEA-100", required=True),
        Column("qty", _("quantity"), Holds.WHOLE, "3", required=True),
        Column("batch", _("batch"), Holds.TEXT, "L2601"),
        Column("priority", _("priority"), Holds.WHOLE, "0", _("From 0 to 999. The highest goes first.")),
        Column("end_point", _("end point"), Holds.TEXT, "ST-1", _("A station or an exit. Left empty: any station.")),
        Column("created_at", _("created"), Holds.DATE, "2026-01-31 08:00"),
        Column(
            "canceled",
            _("canceled"),
            Holds.FLAG,
            "0",
            _("1 or a date. Such an order is not imported, and is canceled if it is here already."),
            also=CANCELED_TITLES,
        ),
        Column("on_short", _("if short"), Holds.CHOICE, "wait", choices=OnShort.choices),
        Column("line_ref", _("upstream line"), Holds.TEXT, "10", _("Given back in events.")),
        Column(
            "attributes", _("attributes"), Holds.TEXT, '{"carrier": "DHL"}', _("A JSON object. Given back in events.")
        ),
        Column(
            "line_attributes",
            _("attributes of a line"),
            Holds.TEXT,
            '{"gift": true}',
            _("A JSON object. Given back in events."),
        ),
        Column("due_at", _("due time"), Holds.DATE, "2026-01-31 14:00", _("Left empty: its group's next cut-off.")),
        Column("release_at", _("release time"), Holds.DATE, "2026-01-31 08:00", _("The order is held until then.")),
        Column("group", _("order group"), Holds.TEXT, "DHL", _("A truck, a carrier or a wave.")),
    ]
    state_titles = ("status", "picked_qty")

    def read(self, upload: Upload) -> OrderFile:
        table = table_of(upload, self.columns, order_columns(upload.titles, list(upload.titles), upload.filters))
        return orders_in(table, upload.filters, timezone.get_current_timezone(), upload.options.date_order)

    def plan(self, content: OrderFile, replacing: bool, by: str) -> ImportPreview:
        unreadable = content.refused
        new = importing.new_orders(content)
        known = len(content.orders) - len(new) - (content.refused - unreadable)
        to_cancel, canceled_before = importing.cancellations(content)
        known += canceled_before
        plan = ImportPreview(new=len(new), changed=len(to_cancel), unchanged=known, refused=content.refused)
        plan.faults, plan.notes, plan.filter_values = content.faults, content.notes, content.filter_values
        for order_id in to_cancel:
            values = {"order_id": order_id, "canceled": True}
            plan.changes.append(RowChange(content.first_rows[order_id], values, {"canceled": False}))
        for body in new:
            head = {name: value for name, value in body.items() if name != "lines"}
            row = content.first_rows[body["order_id"]]
            for at, line in enumerate(body["lines"]):
                own = {
                    "attributes": _as_text(head.get("attributes")),
                    "line_attributes": _as_text(line.get("attributes")),
                }
                plan.changes.append(RowChange(None if at else row, head | line | own))

        def store() -> None:
            plan.changed = importing.cancel_orders(content, to_cancel, by)
            plan.new, meanwhile = importing.import_orders(content, new)
            plan.unchanged, plan.refused = known + meanwhile, content.refused

        plan.store = store
        return plan

    def rows(self, listed: QuerySet[Any]) -> Iterable[Sequence[Any]]:
        lines = OrderLine.objects.filter(order__in=listed.values("pk"), qty__gt=0).order_by("order", "line_no")
        of_order = [f"order__{name}" for name in ("priority", "end_point", "created_at")]
        is_canceled = ExpressionWrapper(Q(order__status=OrderStatus.CANCELED), BooleanField())
        more = ("order__on_short", "line_ref", "order__attributes", "attributes")
        own_due_at = Case(When(order__has_own_due_time=True, then="order__due_at"))
        last = (own_due_at, "order__release_at", "order__group", "order__status", "picked_qty")
        for row in lines.values_list(
            "order__order_id", "sku", "qty", "batch", *of_order, is_canceled, *more, *last
        ).iterator():
            yield [_as_text(value) if isinstance(value, dict) else value for value in row]

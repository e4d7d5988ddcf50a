"""How people read this app's events and alarms."""

from django.utils.translation import gettext_lazy as _

from wes_core import labels

labels.register(
    events={
        "automatic_outbound.task_created": _("Sent out automatically"),
        "delivery.started": _("Delivery started"),
        "delivery.edited": _("Delivery plan edited"),
        "delivery.called": _("Delivery lines called"),
        "delivery.line_changed": _("Delivery line changed"),
        "delivery.completed": _("Delivery completed"),
        "delivery.canceled": _("Delivery cancelled"),
        "delivery.reopened": _("Delivery reopened"),
        "order.created": _("Order created"),
        "order.revised": _("Order revised"),
        "order.picked": _("Picked for an order"),
        "order.short": _("Order short of stock"),
        "order.resumed": _("Order resumed"),
        "order.completed": _("Order completed"),
        "order.canceled": _("Order cancelled"),
        "order.held": _("Order held"),
        "order.released": _("Order released"),
        "order.already_shipped": _("Order had already shipped"),
        "order.taken_back": _("Shipped container taken back"),
    },
    alarms={
        "delivery_cart_displaced": _("Delivery cart not at its berth"),
        "delivery_cart_held": _("Delivery cart on hold"),
        "delivery_cart_missing": _("Delivery cart missing"),
        "delivery_move_failed": _("Delivery move failed"),
        "no_exit": _("No exit"),
        "orders_held": _("Orders on hold after a restore"),
        "shipped_container_back": _("Shipped container is back"),
    },
    fields={
        "deliveryNo": _("delivery"),
        "exit": _("exit"),
        "handCartNo": _("handcart"),
        "lineNo": _("line"),
        "lineType": _("line type"),
        "line_no": _("order line"),
        "lines": _("lines"),
        "missing_qty": _("no stock for"),
        "picked_qty": _("picked"),
        "order_id": _("order"),
        "outPace": _("progress"),
        "units": _("units"),
        "withdrawnLines": _("withdrawn lines"),
    },
    records={"order_id": "outbound.order"},
)

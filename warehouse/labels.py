"""How people read this app's events and alarms."""

from django.utils.translation import gettext_lazy as _

from wes_core import labels

labels.register(
    events={
        "block.placed": _("Block placed"),
        "block.lifted": _("Block lifted"),
        "container.arrived": _("Container arrived"),
        "container.moved": _("Container moved"),
        "container.held": _("Container put on hold"),
        "container.released": _("Container released"),
        "container.removed": _("Container left"),
        "container.type_changed": _("Container type changed"),
        "count.asked": _("Counts asked for"),
        "count.decided": _("Count difference decided"),
        "stock.changed": _("Stock totals changed"),
        "stock.counted": _("Stock counted"),
        "stock.expired": _("Stock expired"),
        "site.paused": _("Site paused"),
        "site.resumed": _("Site resumed"),
        "stock.adjusted": _("Stock adjusted"),
        "stock.compartment_changed": _("Compartment changed"),
        "stock.dates_changed": _("Stock dates changed"),
    },
    alarms={
        "count_difference": _("Count needs approval"),
        "location_check": _("Location needs a check"),
    },
    fields={
        "batch": _("batch"),
        "outbound_at": _("due out"),
        "received_at": _("received"),
        "block_id": _("block"),
        "container_code": _("container"),
        "compartment": _("compartment"),
        "changes": _("changes"),
        "container_type": _("container type"),
        "containers": _("containers"),
        "difference_id": _("count difference"),
        "expires_at": _("expires"),
        "outcome": _("outcome"),
        "recorded": _("recorded"),
        "delta": _("change"),
        "location": _("location"),
        "qty": _("quantity"),
        "sku": _("SKU"),
        "stock": _("stock"),
        "zone": _("zone"),
    },
    records={
        "block_id": "warehouse.block",
        "container_code": "warehouse.container",
        "difference_id": "warehouse.countdifference",
    },
)

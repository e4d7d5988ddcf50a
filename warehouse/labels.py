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
        "site.paused": _("Site paused"),
        "site.resumed": _("Site resumed"),
        "stock.adjusted": _("Stock adjusted"),
        "stock.compartment_changed": _("Compartment changed"),
        "stock.dates_changed": _("Stock dates changed"),
    },
    alarms={
        "location_check": _("Location needs a check"),
    },
    fields={
        "batch": _("batch"),
        "outbound_at": _("due out"),
        "received_at": _("received"),
        "block_id": _("block"),
        "container_code": _("container"),
        "compartment": _("compartment"),
        "delta": _("change"),
        "location": _("location"),
        "qty": _("quantity"),
        "sku": _("SKU"),
        "stock": _("stock"),
        "zone": _("zone"),
    },
    records={"block_id": "warehouse.block", "container_code": "warehouse.container"},
)

"""How people read what happens to a group of orders."""

from django.utils.translation import gettext_lazy as _

from wes_core import labels

labels.register(
    events={"order_group.rescheduled": _("Order group rescheduled")},
    fields={"changes": _("changes")},
    records={"group": "outbound.ordergroup"},
)

"""How people read this app's events and alarms."""

from django.utils.translation import gettext_lazy as _

from wes_core import labels

labels.register(
    events={
        "order_source.enabled": _("Order source enabled"),
        "order_source.disabled": _("Order source disabled"),
    },
    alarms={
        "order_changed_too_late": _("Order changed too late"),
        "order_set_aside": _("Order set aside"),
        "order_source_behind": _("Order source behind"),
        "order_span_skipped": _("Span of orders skipped"),
        "order_sync_failed": _("Order sync failed"),
    },
)

from django.contrib import admin
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display

from ordersync.admin.forms import CorrectionForm, readable
from ordersync.models import Resolution, SetAsideOrder, SyncedOrder
from ordersync.services import set_aside
from wes_core.adminkit import HistoryAdmin, Operation, RecordsAdmin


def _is_open(order: SetAsideOrder) -> bool:
    return not order.resolved_at


@admin.register(SetAsideOrder)
class SetAsideOrderAdmin(RecordsAdmin):
    list_display = ["__str__", "state", "reason", "created_at"]
    list_filter = ["resolution", "source", "created_at"]
    search_fields = ["upstream_id", "reason", "row"]
    ordering = ["-id"]
    fields = [("source", "upstream_id", "updated_at"), ("resolution", "created_at", "resolved_at"), "reason", "raw"]
    operations = [
        Operation(
            "replay",
            _("Replay"),
            lambda order, by: set_aside.replay(order.pk),
            applies=_is_open,
            hint=_("It is read again with the source's and the site's present settings."),
        ),
        Operation(
            "correct",
            _("Correct and replay"),
            lambda order, by, corrected: set_aside.replay(order.pk, corrected),
            applies=_is_open,
            hint=_("The source does not learn of this correction."),
            form=CorrectionForm,
        ),
        Operation(
            "dismiss",
            _("Dismiss"),
            lambda order, by: set_aside.dismiss(order.pk),
            applies=_is_open,
            hint=_("This version is not taken, and an earlier one that was held for it is picked as it is."),
        ),
    ]

    @display(
        description=_("status"), ordering="resolution", label=dict.fromkeys(Resolution) | {Resolution.OPEN: "warning"}
    )
    def state(self, order: SetAsideOrder) -> tuple[str, str]:
        return order.resolution, order.get_resolution_display()

    @admin.display(description=_("as it came"))
    def raw(self, order: SetAsideOrder) -> str:
        return format_html('<pre style="white-space: pre-wrap">{}</pre>', readable(order))


@admin.register(SyncedOrder)
class SyncedOrderAdmin(HistoryAdmin):
    list_display = fields = ["order_id", "source", "upstream_id", "updated_at", "canceled", "hold"]
    list_filter = ["source", "canceled", "hold"]
    indexed_search = ["order_id"]
    search_fields = ["order_id", "upstream_id"]

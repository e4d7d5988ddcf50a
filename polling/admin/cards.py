from functools import partial
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import path, re_path
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display

from polling import labels
from polling.admin import files
from polling.admin.coverage import STATUS_CHECKS, USAGE_CHECKS, Coverage, was_checked
from polling.models import CardHistory, IotCard
from polling.models.cards import canonical_iccid
from polling.rules.checks import Check
from polling.rules.stops import ONLINE, STOPPED, Party
from polling.services import cards
from polling.services.setup import current_configs
from wes_core.adminkit import HistoryAdmin, Operation, ServiceAdmin, actor, link_to, state_filter
from wes_core.db.locks import in_turns, parts_of
from wes_core.messages import translated

SETTINGS = ["carrier", "device", "polling_enabled", "data_limit_mb", "package_expires_at"]
FINDINGS = [("usage", "last_month_used_mb"), ("total_used_mb", "realname_verified"), ("config", "protected_until")]
LAST_CHECKS = [check.last_check_field for check in Check]
LATEST_HISTORY = 15
FITTED = {"yes": (_("In a device"), Q(device__isnull=False)), "no": (_("In no device"), Q(device=None))}


class CardForm(forms.ModelForm):
    def clean_iccid(self) -> str:
        return canonical_iccid(self.cleaned_data["iccid"])


def _coverage(card: IotCard) -> Coverage:
    return getattr(card, "coverage", None) or Coverage.current()


@admin.register(IotCard)
class IotCardAdmin(ServiceAdmin):
    form = CardForm
    list_before_template = "admin/polling/card_files.html"
    list_display = ["iccid", "state", "situation", "carrier", "its_device", "usage", "last_card_status_check_at"]
    list_filter = [
        "network_status",
        "stopped_by",
        "carrier",
        "polling_enabled",
        state_filter("fitted", _("device"), FITTED),
    ]
    search_fields = ["iccid", "device__code"]
    search_help_text = _("ICCID or device")
    ordering = ["iccid"]
    autocomplete_fields = ["device"]
    operations = [
        Operation("check", _("Check now"), lambda card, by: cards.check_now(card.iccid)),
        Operation(
            "stop",
            _("Stop"),
            lambda card, by: cards.stop(card.iccid, by),
            applies=lambda card: card.stopped_by != Party.PERSON or card.wanted_status == ONLINE,
            hint=_("Its device, if it has one, finishes its work first and then gets no more. No rule will resume it."),
        ),
        Operation(
            "resume",
            _("Resume"),
            lambda card, by: cards.resume(card.iccid, by),
            applies=lambda card: STOPPED in (card.network_status, card.wanted_status),
        ),
    ]

    def get_urls(self) -> list[Any]:
        importing = self.admin_site.admin_view(partial(files.import_view, self))
        exporting = self.admin_site.admin_view(partial(files.export_view, self))
        return [
            path("import/", importing, name="polling_iotcard_import"),
            re_path(r"^export\.(?P<kind>csv|xlsx)$", exporting, name="polling_iotcard_export"),
            *super().get_urls(),
        ]

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        find = super().get_object
        return find(request, object_id, from_field) or find(request, canonical_iccid(object_id), from_field)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        """Reads the settings once for the page."""
        listing, coverage = super().get_changelist_instance(request), Coverage.current()
        for card in listing.result_list:
            card.coverage = coverage
        return listing

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        if not obj:
            return [(None, {"fields": ["iccid", "network_status", *SETTINGS]})]
        return [
            (None, {"fields": ["iccid", ("state", "situation"), *FINDINGS]}),
            (_("Settings"), {"fields": SETTINGS}),
            (_("Last checks"), {"fields": [tuple(LAST_CHECKS[:2]), tuple(LAST_CHECKS[2:4]), LAST_CHECKS[4]]}),
            (_("History"), {"fields": ["history"]}),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        findings = [name for row in FINDINGS for name in row]
        return ["iccid", "state", "situation", *findings, *LAST_CHECKS, "history"] if obj else []

    def save_model(self, request: HttpRequest, obj: IotCard, form: Any, change: bool) -> None:
        names = ["iccid", "network_status", *cards.CONFIGURATION]
        cards.store([{name: getattr(obj, name) for name in names}])

    def delete_model(self, request: HttpRequest, obj: IotCard) -> None:
        cards.delete([obj.iccid], actor(request))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[IotCard]) -> None:
        for some in in_turns(parts_of(queryset.values_list("iccid", flat=True))):
            cards.delete(some, actor(request))

    @display(description=_("status"), ordering="network_status", label={STOPPED: "warning", ONLINE: ""})
    def state(self, card: IotCard) -> tuple[int, str]:
        is_assumed = card.network_status == ONLINE and not (card.switches or was_checked(card, list(Check)))
        return card.network_status, gettext("Not checked") if is_assumed else card.get_network_status_display()

    @admin.display(description=_("why"))
    def situation(self, card: IotCard) -> str:
        notes = [self._stop_or_resume(card)]
        if gap := _coverage(card).gap(card, STATUS_CHECKS):
            notes.append(gettext("status not checked: %(why)s") % {"why": gap})
        if card.iccid != (twin := canonical_iccid(card.iccid)):
            notes.append(gettext("the same card as %(iccid)s: keep that one, and delete this") % {"iccid": twin})
        return " · ".join(filter(None, notes)) or "–"

    def _stop_or_resume(self, card: IotCard) -> str:
        if card.awaits_device:
            return gettext("stops when %(device)s has finished its work") % {"device": card.device_id}
        if card.wanted_status is not None:
            doing = gettext("being stopped") if card.wanted_status == STOPPED else gettext("being resumed")
            failing = gettext("%(doing)s, failed attempts: %(count)d") % {"doing": doing, "count": card.failed_attempts}
            return failing if card.failed_attempts else doing
        if card.network_status == STOPPED:
            return translated(labels.why_stopped(card.stopped_by, card.stop_reasons))
        if card.stop_reasons:
            return gettext("left on, though %(why)s") % {"why": translated(labels.all_of(card.stop_reasons))}
        return ""

    @admin.display(description=_("device"), ordering="device")
    def its_device(self, card: IotCard) -> str:
        return link_to("dispatch_device", card.device_id)

    @admin.display(description=_("used (MB)"), ordering="used_mb")
    def usage(self, card: IotCard) -> str:
        used = f"{card.used_mb:.1f}" if was_checked(card, USAGE_CHECKS) else "?"
        figures = f"{used} / {card.data_limit_mb:.10g}" if card.data_limit_mb else used
        gap = _coverage(card).gap(card, USAGE_CHECKS)
        return " · ".join([figures, gettext("usage not checked: %(why)s") % {"why": gap}]) if gap else figures

    @admin.display(description=_("follows config"))
    def config(self, card: IotCard) -> str:
        return current_configs().matching(card.carrier).name or gettext("none matches")

    @admin.display(description=_("latest entries"))
    def history(self, card: IotCard) -> str:
        entries = CardHistory.objects.filter(iccid=card.iccid).order_by("-id")[:LATEST_HISTORY]
        return render_to_string("admin/polling/history.html", {"entries": entries, "iccid": card.iccid})


@admin.register(CardHistory)
class CardHistoryAdmin(HistoryAdmin):
    list_display = fields = ["at", "card", "kind", "text"]
    list_filter = ["kind", "at"]
    indexed_search = search_fields = ["iccid"]

    @admin.display(description=_("card"))
    def card(self, entry: CardHistory) -> str:
        return link_to("polling_iotcard", entry.iccid)

    @admin.display(description=_("message"))
    def text(self, entry: CardHistory) -> str:
        return entry.message

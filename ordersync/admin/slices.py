from typing import Any

from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from ordersync.models import Page, Part, Run, Slice
from ordersync.rules import slicing
from ordersync.services import sync
from wes_core import clock
from wes_core.adminkit import HistoryAdmin, Operation, RecordsAdmin, RecordsInline, person, state_filter

RUN_FIELDS = ["attempt", "started_at", "ended_at", "send_count", "received_count", "error"]
RESULTS = {"failed": (_("Failed"), ~Q(error="")), "sound": (_("No error"), Q(error=""))}


@admin.register(Slice)
class SliceAdmin(HistoryAdmin):
    list_display = ["start", "end", "source", "state", "progress"]
    list_filter = ["source", "status", "is_reread"]
    list_per_page = 25
    search_fields = ["source__code", "started_by", "parts__error"]
    ordering = ["-id"]
    fields = [("source", "start", "end"), ("state", "starter", "created_at"), "progress", "runs"]
    starter = person("started_by", _("started by"))
    indexed_filters = ["source__code__exact"]
    list_before_template = change_form_before_template = "admin/ordersync/live.html"
    operations = [
        Operation(
            "rerun",
            _("Run failed parts again"),
            lambda chosen, by: sync.rerun(chosen),
            applies=lambda chosen: not chosen.finished_at and slicing.stopped_parts(chosen.parts.states(), clock.now()),
        ),
        Operation(
            "give-up",
            _("Give up"),
            lambda chosen, by: sync.give_up(chosen),
            applies=sync.may_give_up,
            hint=_("The rest of this span is not read, so orders in it may be missed. The orders taken so far stay."),
        ),
        Operation(
            "reread",
            _("Read its span again"),
            lambda chosen, by: sync.reread(chosen.source_id, by, chosen.start, chosen.end),
            applies=lambda chosen: chosen.given_up,
            hint=_("Orders already taken stay as they are. Any other in the span is released to the floor."),
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).select_related("source").with_parts()

    @admin.display(description=_("status"), ordering="status")
    def state(self, chosen: Slice) -> str:
        again = _(" (read again)") if chosen.is_reread else ""
        status = _("Given up") if chosen.given_up else chosen.get_status_display()
        return format_html('<span data-live="status">{}{}</span>', status, again)

    @admin.display(description=_("parts: orders received / read"))
    def progress(self, chosen: Slice) -> str:
        return render_to_string("admin/ordersync/parts.html", {"parts": chosen.parts.all()})

    @admin.display(description=_("runs"))
    def runs(self, chosen: Slice) -> str:
        link = '<a class="text-primary-600" href="{}?part__slice={}">{}</a>'
        return format_html(link, reverse("admin:ordersync_run_changelist"), chosen.pk, _("Show every attempt"))


class RunInline(RecordsInline):
    model = Run
    fields = RUN_FIELDS
    ordering = ["-attempt"]
    per_page = 20


@admin.register(Part)
class PartAdmin(HistoryAdmin):
    list_display = ["__str__", "status", "send_count", "send_finished", "received_count", "attempt", "error"]
    list_filter = ["status", "slice__source"]
    search_fields = ["slice__source__code", "error"]
    ordering = ["-id"]
    fields = [
        ("slice", "read_from"),
        ("status", "attempt", "resume_at"),
        ("send_count", "send_finished", "received_count"),
        "error",
    ]
    inlines = [RunInline]


@admin.register(Run)
class RunAdmin(HistoryAdmin):
    list_display = fields = ["part", *RUN_FIELDS]
    list_select_related = ["part"]
    list_filter = ["part__slice__source", state_filter("result", _("outcome"), RESULTS)]
    search_fields = ["part__slice__source__code", "error"]
    ordering = ["-id"]

    def lookup_allowed(self, lookup: str, value: Any, request: Any = None) -> bool:
        return lookup == "part__slice" or super().lookup_allowed(lookup, value, request)


@admin.register(Page)
class PageAdmin(RecordsAdmin):
    list_display = ["part", "number"]
    list_filter = ["part__slice__source"]
    search_fields = ["rows"]
    fields = ["part", "number", "rows"]

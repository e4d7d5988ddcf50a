from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from outbound.deliveries.models import Handover, Pace
from outbound.deliveries.services import bay, custody
from wes_core import ids, limits
from wes_core.adminkit import Operation, OperationForm, RecordsAdmin, link_to, person, state_filter
from wes_core.db.fields import validate_code

STATES = {
    "approval": (_("Awaits approval"), Q(handed_over_at=None)),
    "out": (_("Handed over"), Q(handed_over_at__isnull=False, returned_at=None)),
    "back": (_("Returned"), Q(returned_at__isnull=False)),
}


def _code(label: Any) -> forms.CharField:
    return forms.CharField(label=label, required=False, max_length=limits.CODE_LENGTH, validators=[validate_code])


class ChecksForm(OperationForm):
    scanned = _code(_("Scan the cart's code"))
    seal_no = _code(_("Seal number"))
    crew = _code(_("Crew"))
    needs_seal = True

    def __init__(self, data: Any, row: Any) -> None:
        super().__init__(data, row)
        settings = bay.current_settings()
        self.fields["scanned"].required = settings.require_cart_scan
        self.fields["seal_no"].required = settings.require_seal and self.needs_seal
        self.fields["crew"].required = settings.require_crew


class ReturnForm(ChecksForm):
    location = forms.ChoiceField(
        label=_("Entry"), required=False, choices=lambda: [(one, one) for one in custody.entries()]
    )
    note = forms.CharField(label=_("Note"), required=False, max_length=limits.TEXT_LENGTH)
    needs_seal = False


HAND_OVER = Operation(
    "hand-over",
    _("Hand over"),
    lambda row, by, **checks: custody.hand_over(row.id, by, custody.Checks(**checks)),
    applies=lambda row: row.pace == Pace.AT_BERTH,
    hint=_("Where the site requires a second person's approval, the cart stays at its berth until then."),
    form=ChecksForm,
)


class ApprovalForm(OperationForm):
    """It keeps the approval off the list's actions: each cart is looked at by itself."""

    checked = forms.BooleanField(label=_("I have checked the cart, its seal and the crew"))


@admin.register(Handover)
class HandoverAdmin(RecordsAdmin):
    list_display = ["number", "trip", "cart", "seal_no", "crew", "handed_over_at", "returned_at", "receipt"]
    list_filter = [state_filter("state", _("status"), STATES), "trip__plan__line_type", "handed_over_at"]
    search_fields = ["trip__line__code", "trip__handcart__container__code", "seal_no", "return_seal_no", "crew"]
    search_help_text = _("Receipt number, line, cart, seal or crew")
    ordering = ["-id"]
    fields = [
        ("number", "trip", "receipt"),
        ("cart", "cart_scanned", "seal_no", "crew"),
        ("handed_over_at", "recorder", "clerk_name", "approver"),
        ("returned_at", "receiver"),
        ("return_seal_no", "return_crew", "return_note"),
    ]
    recorder = person("recorded_by", _("recorded by"))
    approver = person("approved_by", _("approved by"))
    receiver = person("returned_by", _("return recorded by"))
    operations = [
        Operation(
            "approve",
            _("Approve the handover"),
            lambda handover, by, checked: custody.approve(handover.id, by),
            applies=lambda handover: not handover.handed_over_at,
            hint=_("Confirm only when cart and crew are clear of the berth. The next cart sets out at once."),
            form=ApprovalForm,
        ),
        Operation(
            "return",
            _("Record the return"),
            lambda handover, by, location, note, **checks: custody.take_back(
                handover.id, by, custody.Checks(**checks), location, note
            ),
            applies=lambda handover: handover.handed_over_at and not handover.returned_by,
            hint=_("The cart comes in as empty, and is put away."),
            form=ReturnForm,
        ),
    ]

    def lookup_allowed(self, lookup: str, value: Any, request: Any = None) -> bool:
        """A line's page links to its own handovers."""
        return lookup == "trip__line__code" or super().lookup_allowed(lookup, value, request)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Handover]:
        return Handover.objects.detailed()

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Handover], search_term: str) -> Any:
        found, has_duplicates = super().get_search_results(request, queryset, search_term)
        return found | queryset.filter(id=ids.parse(search_term.strip()) or 0), has_duplicates

    @admin.display(description=_("receipt number"), ordering="id")
    def number(self, handover: Handover) -> str:
        return str(handover.id)

    @admin.display(description=_("handcart"))
    def cart(self, handover: Handover) -> str:
        return link_to("warehouse_container", handover.trip.handcart_id)

    @admin.display(description=_("handover receipt"))
    def receipt(self, handover: Handover) -> Any:
        if not handover.handed_over_at:
            return _("Awaits approval")
        page = reverse("delivery-receipt", args=[handover.id])
        return format_html('<a class="text-primary-600" href="{}">{}</a>', page, _("Print"))

"""The shift pages' fixes. Most are the admin's own operations, so that both pages ask and check the same."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django import forms
from django.apps import apps
from django.contrib import admin
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from dispatch.fleet import services as fleet
from polling.models import IotCard
from polling.services import cards
from warehouse.models import Location
from warehouse.services import floor
from warehouse.site import Site
from wes_core import clock, limits
from wes_core.accounts.actors import name_of
from wes_core.adminkit import Operation, OperationForm
from wes_core.adminkit.preconditions import Precondition, Preconditions, depends_on
from wes_core.events.models import Event


@dataclass(frozen=True)
class Remedy:
    model: str
    source: str | Operation  # A name stands for that operation of the model's admin.
    renamed: Any = None  # Away from its record's page, "Resume" does not say what.
    needs: str = ""

    @property
    def admin(self) -> Any:
        return admin.site.get_model_admin(apps.get_model(self.model))

    @property
    def operation(self) -> Operation:
        if isinstance(self.source, Operation):
            return self.source
        return next(one for one in self.admin.operations if one.name == self.source)

    @property
    def label(self) -> Any:
        return self.renamed or self.operation.label

    @property
    def permission(self) -> str:
        return self.needs or self.model.replace(".", ".change_")


class LimitForm(OperationForm):
    data_limit_mb = forms.FloatField(label=_("New monthly limit (MB)"), min_value=0.001, max_value=limits.QUANTITY)

    def __init__(self, data: Any, row: IotCard) -> None:
        super().__init__(data, row)
        usage = {"used": f"{row.used_mb:.10g}", "limit": f"{row.data_limit_mb or 0:.10g}"}
        self.fields["data_limit_mb"].help_text = gettext("It has used %(used)s MB of %(limit)s MB.") % usage

    def clean_data_limit_mb(self) -> float:
        if (limit := float(self.cleaned_data["data_limit_mb"])) <= self.row.used_mb:
            raise forms.ValidationError(gettext("The limit must be above what the card has used."))
        return limit


class ExpiryForm(OperationForm):
    package_expires_at = forms.DateTimeField(
        label=_("The plan now expires"), widget=forms.DateTimeInput(attrs={"type": "datetime-local"})
    )

    def clean_package_expires_at(self) -> datetime:
        expiry: datetime = self.cleaned_data["package_expires_at"]
        if not clock.now() < expiry < datetime(3000, 1, 1, tzinfo=UTC):
            raise forms.ValidationError(gettext("Give a time in the future, before the year 3000."))
        return expiry


def _change_card(card: IotCard, by: str, **values: Any) -> None:
    cards.change(card.iccid, values)


def _enable(location: Location, by: str) -> None:
    values = {field.attname: getattr(location, field.attname) for field in Location._meta.concrete_fields}
    floor.load_locations([values | {"enabled": True}])


_RESUMES = _("A card that a rule stopped is resumed once no reason to stop it is left.")
_RAISE_LIMIT = Operation("raise-limit", _("Raise limit"), _change_card, hint=_RESUMES, form=LimitForm)
_EXTEND_PLAN = Operation("extend-plan", _("Extend the plan"), _change_card, hint=_RESUMES, form=ExpiryForm)
_ENABLE = Operation("enable", _("Enable the location"), _enable, applies=lambda location: not location.enabled)
_RESUME_SITE = Operation(
    "resume",
    _("Resume site"),
    lambda site, by: fleet.set_site_paused(False, by),
    applies=lambda site: site.paused,
    hint=_("Devices get new work at once. Make sure that the floor is clear."),
)


@depends_on(Site, "resume")
def _current_pause(site: Site) -> Preconditions:
    """Someone may have resumed the site and paused it again, for another reason."""
    pause = Event.objects.filter(type="site.paused").order_by("-seq").first()
    text = pause and f"{name_of(pause.data.get('by', ''))}, {timezone.localtime(pause.at):%m-%d %H:%M:%S}"
    return {"pause": Precondition(_("Site paused"), text, pause and pause.seq)}


REMEDIES = {
    "acknowledge": Remedy("events.alarm", "acknowledge"),
    "retry-task": Remedy("dispatch.task", "retry"),
    "settle-task": Remedy("dispatch.task", "settle"),
    "place-load": Remedy("dispatch.task", "settle", _("Say where the container is, or that it is lost")),
    "resume-task": Remedy("dispatch.task", "resume", _("Resume the task")),
    "release-task": Remedy("dispatch.task", "release"),
    "cancel-task": Remedy("dispatch.task", "cancel"),
    "resume-device": Remedy("dispatch.device", "resume", _("Resume the device")),
    "free-device": Remedy("dispatch.device", "free"),
    "locate-vehicle": Remedy("dispatch.device", "locate"),
    "forget-vehicle": Remedy("dispatch.unknownvehicle", "forget", _("Forget the vehicle")),
    "release-container": Remedy("warehouse.container", "release", _("Release the hold")),
    "remove-container": Remedy("warehouse.container", "remove"),
    "remove-held-container": Remedy("warehouse.container", "remove-held"),
    "write-off-container": Remedy("warehouse.container", "write-off"),
    "locate-container": Remedy("warehouse.container", "locate"),
    "adjust-stock": Remedy("warehouse.container", "adjust"),
    "approve-count": Remedy("warehouse.countdifference", "approve"),
    "reject-count": Remedy("warehouse.countdifference", "reject"),
    "close-receipt": Remedy("outbound.receipt", "close"),
    "lift-block": Remedy("warehouse.block", "lift"),
    "enable-location": Remedy("warehouse.location", _ENABLE),
    "resume-site": Remedy("core.site", _RESUME_SITE),
    "cancel-order": Remedy("outbound.order", "cancel"),
    "close-order": Remedy("outbound.order", "close"),
    "confirm-put-back": Remedy("outbound.putback", "confirm"),
    "release-order": Remedy("outbound.order", "release"),
    "end-order-hold": Remedy("outbound.order", "end-hold"),
    "change-release-time": Remedy("outbound.order", "release-time"),
    "hurry-group": Remedy("outbound.ordergroup", "hurry"),
    "hold-group": Remedy("outbound.ordergroup", "hold"),
    "release-group": Remedy("outbound.ordergroup", "release"),
    "group-priority": Remedy("outbound.ordergroup", "priority"),
    "group-due-time": Remedy("outbound.ordergroup", "due-time"),
    "mark-order-shipped": Remedy("outbound.order", "already-shipped"),
    "take-back-containers": Remedy("outbound.order", "take-back"),
    "withdraw-line": Remedy("outbound.plannedline", "withdraw", _("Withdraw the line")),
    "hand-over": Remedy("outbound.plannedline", "hand-over", needs="outbound.run_delivery"),
    "raise-limit": Remedy("polling.iotcard", _RAISE_LIMIT),
    "extend-plan": Remedy("polling.iotcard", _EXTEND_PLAN),
    "check-card": Remedy("polling.iotcard", "check", _("Check the card now")),
    "resume-card": Remedy("polling.iotcard", "resume", _("Resume the card")),
    "stop-card": Remedy("polling.iotcard", "stop", _("Stop the card")),
    "resend-webhooks": Remedy("events.subscription", "resend"),
    "discard-webhooks": Remedy("events.subscription", "discard"),
    "trigger-source": Remedy("ordersync.ordersource", "trigger", _("Read the source now")),
    "rerun-slice": Remedy("ordersync.slice", "rerun"),
    "reread-slice": Remedy("ordersync.slice", "reread"),
    "give-up-slice": Remedy("ordersync.slice", "give-up"),
}

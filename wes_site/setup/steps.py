"""The first steps of an installation, each with whether it is done."""

from typing import Any, NamedTuple

from django.db.models import Model
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from dispatch.models import Controller, Device
from outbound.deliveries.models import Line
from outbound.orders.models import Order
from warehouse.models import Container, Location, Path
from warehouse.site import Site, current_site
from wes_core.accounts.models import Token
from wes_site.setup.access import WRITE, may, may_view
from wes_site.setup.spreadsheets.subjects import BY_LIST


class SetupStep(NamedTuple):
    model: type[Model]
    title: Any
    text: Any
    is_optional: bool = False


STEPS = [
    SetupStep(Site, _("Site settings"), _("Set the time zone first. Dates in your files are read in it."), True),
    SetupStep(
        Location, _("Locations"), _("Storage slots, picking stations, entries and exits, with x and y in metres.")
    ),
    SetupStep(Path, _("Paths"), _("Without paths, a vehicle reaches every location on its level."), True),
    SetupStep(Controller, _("Controllers"), _("The address of each system that drives your devices.")),
    SetupStep(Device, _("Devices"), _("Vehicles, lifts and conveyors, and a handheld for each picking station.")),
    SetupStep(Container, _("Stock"), _("The containers, where they stand and what is in them.")),
    SetupStep(Line, _("Delivery lines"), _("Only for a site that sends handcarts out to branches or ATMs."), True),
    SetupStep(Token, _("API tokens"), _("Create one for each controller and upstream system. Revoke them there too.")),
    SetupStep(Order, _("Orders"), _("Import them from a file, or let an upstream system send them."), True),
]


def list_address(model: type[Model]) -> str:
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")


def is_set_up() -> bool:
    return all(model.objects.exists() for model in (Location, Device, Container))


def steps_for(user: Any) -> list[dict[str, Any]]:
    shown: list[dict[str, Any]] = []
    for step in filter(lambda step: may_view(user, step.model), STEPS):
        model, label = step.model, step.model._meta.label_lower
        subject = BY_LIST[label][0] if label in BY_LIST else None
        is_done = current_site().timezone != "UTC" if model is Site else model._default_manager.exists()
        links = {"list": list_address(model)}
        if subject and may(user, WRITE, model):
            links["import"] = reverse("setup-import", args=[subject.name])
        elif not subject and model is not Site and may(user, ["add"], model):
            links["add"] = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_add")
        if subject and is_done:
            links["export"] = reverse("setup-export", args=[label, "xlsx"])
        shown.append(step._asdict() | {"is_done": is_done, "links": links})
    if needed := [one for one in shown if not (one["is_done"] or one["is_optional"])]:
        needed[0]["is_next"] = True
    return shown

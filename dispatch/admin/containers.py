from django import forms
from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from dispatch.tasks import removal, settlement
from warehouse import admin as warehouse
from warehouse.models import Container, Kind
from wes_core.adminkit import Operation, OperationForm


class LocateForm(OperationForm):
    location = forms.CharField(label=_("It stands at"))


@admin.register(Container)
class ContainerAdmin(warehouse.ContainerAdmin):
    operations = [
        *warehouse.ContainerAdmin.operations,
        Operation(
            "remove",
            _("Taken from its exit"),
            lambda container, by: removal.remove(container.code, by),
            applies=lambda container: container.location and container.location.kind == Kind.EXIT,
            hint=_("The container and its stock leave the records."),
        ),
        Operation(
            "write-off",
            _("It cannot be found"),
            lambda container, by: removal.remove(container.code, by),
            applies=lambda container: container.is_lost,
            hint=_("The container and its stock leave the records."),
        ),
        Operation(
            "locate",
            _("Correct its place"),
            lambda container, by, location: settlement.locate(container.code, location, by),
            applies=lambda container: not container.left_at,
            hint=_("Nothing moves. This says where the container really is."),
            form=LocateForm,
        ),
    ]

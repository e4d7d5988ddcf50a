from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from dispatch.admin.forms import LocateForm
from dispatch.tasks import removal, settlement
from warehouse import admin as warehouse
from warehouse.models import Container, Kind
from wes_core.adminkit import Operation


def _is_at_exit(container: Container) -> bool:
    return container.location is not None and container.location.kind == Kind.EXIT


@admin.register(Container)
class ContainerAdmin(warehouse.ContainerAdmin):
    operations = [
        *warehouse.ContainerAdmin.operations,
        Operation(
            "remove",
            _("Taken from its exit"),
            lambda container, by: removal.remove(container.code, by),
            applies=lambda container: _is_at_exit(container) and not container.held,
            hint=_("The container and its stock leave the records."),
        ),
        Operation(
            "remove-held",
            _("Taken despite its hold"),
            lambda container, by: removal.remove(container.code, by),
            applies=lambda container: _is_at_exit(container) and container.held,
            hint=_("It is on hold and must not be shipped. It leaves the records with its stock, and raises an alarm."),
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
            lambda container, by, **answer: settlement.locate(container.code, by=by, **answer),
            applies=lambda container: not container.left_at,
            hint=_(
                "Nothing moves. This says where the container really is. If another is recorded in that place, an "
                "alarm asks where that one is."
            ),
            form=LocateForm,
        ),
    ]

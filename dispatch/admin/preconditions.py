"""What each operation on a task, container or device depends on. Ordinary progress must not refuse a form."""

from django.utils.translation import gettext as _

from dispatch.admin.forms import describe
from dispatch.models import Command, Device, Task
from dispatch.states import Status
from warehouse.models import Container
from wes_core.adminkit.preconditions import Precondition, Preconditions, depends_on, of_status
from wes_core.events.models import Event


@depends_on(Task, "settle", "retry")
def _attempt(task: Task) -> Preconditions:
    """The step, and the command that it was last given. That one starting, loading or failing changes neither."""
    step = task.steps.filter(ended_at=None).order_by("seq_no").first()
    command = task.commands.filter(step=step).order_by("id").last() if step else None
    text = (describe(step) if step else "") + (f", {command.device_id}" if command else "")
    return {"step": Precondition(_("current step"), text, (step and step.id, command and command.id))}


@depends_on(Task, "priority", "hold", "release")
def _priority(task: Task) -> Preconditions:
    return {"priority": Precondition(_("priority"), task.priority, task.priority)}


@depends_on(Task, "cancel", "suspend", "resume")
def _is_stopped(task: Task) -> Preconditions:
    """Whoever cancels a task because it has stopped would want to know that it runs again."""
    return {"status": Precondition(_("status"), task.get_status_display(), task.status == Status.EXCEPTION)}


@depends_on(Container, "remove", "remove-held", "write-off", "locate")
def _whereabouts(container: Container) -> Preconditions:
    place = container.location_id or container.device_code
    return of_status(container) | {"place": Precondition(_("where"), place or _("not known"), place)}


@depends_on(Container, "adjust")
def _last_correction(container: Container) -> Preconditions:
    """A pick lowers the records and the goods alike. A count may have made the same correction already."""
    corrections = Event.objects.filter(container_code=container.code, type="stock.adjusted")
    stock = ", ".join(f"{row.qty} × {row.sku}" for row in container.stock.order_by("sku", "batch"))
    return {
        "stock": Precondition(_("stock"), stock, corrections.order_by("-seq").values_list("seq", flat=True).first())
    }


@depends_on(Device, "free")
def _idle_move(device: Device) -> Preconditions:
    command = Command.objects.open().filter(device=device, step=None, cancels=None).first()
    text = command and f"{command.get_action_display()} → {command.end_point}"
    return {"command": Precondition(_("command"), text, command and command.id)}


@depends_on(Device, "locate")
def _last_word(device: Device) -> Preconditions:
    """Someone else may have said where it is, or it may have been back and have driven on."""
    place = device.location_id
    return {"place": Precondition(_("where"), place or _("not known"), (place, device.put_by_hand))}

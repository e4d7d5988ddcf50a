from collections.abc import Callable
from typing import Any

from django.utils.translation import gettext as _
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from dispatch.fleet import charging_parking, configuration
from dispatch.fleet import services as fleet
from dispatch.fleet.serializers import DeviceSerializer, PauseInput, SiteStateSerializer, WhereaboutsInput
from dispatch.models import ArchivedTask, Device, Task
from dispatch.tasks import control, removal, settlement
from dispatch.tasks import services as tasks
from dispatch.tasks.serializers import (
    ArchivedTaskSerializer,
    LocateInput,
    SettlementInput,
    TaskChange,
    TaskInput,
    TaskSerializer,
    with_details,
)
from warehouse import api as warehouse
from warehouse.site import current_site
from wes_core.api.access import SUPERVISORS, UPSTREAM, actor
from wes_core.api.schema import creates
from wes_core.api.serializers import validated
from wes_core.api.views import RecordViewSet
from wes_core.errors import Conflict

now_or_soon = extend_schema(request=None, responses=dict.fromkeys([200, 202], TaskSerializer))


class TaskFilter(filters.FilterSet):
    container_code = filters.CharFilter("container")

    class Meta:
        model = Task
        fields = ["status", "ref", "source_order_no"]


class Tasks(RecordViewSet):
    queryset = Task.objects.all()
    serializer_class = TaskSerializer
    filterset_class = TaskFilter
    shows_rows_as_created = True
    lookup_url_kwarg = "task_id"

    @creates("Tasks", TaskInput, TaskSerializer)
    def create(self, request: Request) -> Response:
        """One task, or an array that is created all or nothing. `ref` makes a repeat harmless."""
        return self.create_from(TaskInput, tasks.submit_grouped, key="ref")

    def find(self, field: str, keys: list[Any]) -> dict[Any, Any]:
        stored = list(super().find(field, keys).values())
        found = {getattr(task, field): task for task in with_details(stored)}
        if missing := set(keys) - found.keys():
            found |= {
                getattr(task, field): task for task in ArchivedTask.objects.filter(**{f"{field}__any_of": missing})
            }
        return found

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        return with_details(list(super().paginate_queryset(queryset) or ()))

    def unarchived_id(self) -> int:
        if isinstance(task := self.get_object(), ArchivedTask):
            raise Conflict("illegal_transition", _("Task %(id)s ended long ago.") % {"id": task.id})
        return int(task.id)

    def ask(self, service: Callable[[int, str], bool]) -> Response:
        return self.show(200 if service(self.unarchived_id(), actor(self.request)) else 202)

    @extend_schema(request=TaskChange)
    def partial_update(self, request: Request, task_id: str) -> Response:
        """Changes its priority, for the steps that have not been sent."""
        control.set_priority(self.unarchived_id(), validated(TaskChange(), request.data)["priority"], actor(request))
        return self.show()

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def hold(self, request: Request, task_id: str) -> Response:
        """Keeps a task that has not started from starting. One that has started can be suspended."""
        return self.ask(control.hold)

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def release(self, request: Request, task_id: str) -> Response:
        """Ends its hold, if it has one."""
        return self.ask(control.release)

    @now_or_soon
    @action(["post"], detail=True)
    def cancel(self, request: Request, task_id: str) -> Response:
        """202 while a device must first give up, or the load must first be set down in storage."""
        return self.ask(control.cancel)

    @now_or_soon
    @action(["post"], detail=True)
    def suspend(self, request: Request, task_id: str) -> Response:
        """Lets the current step end, and holds the next."""
        return self.ask(control.suspend)

    @now_or_soon
    @action(["post"], detail=True)
    def resume(self, request: Request, task_id: str) -> Response:
        return self.ask(control.resume)

    @now_or_soon
    @action(["post"], detail=True)
    def retry(self, request: Request, task_id: str) -> Response:
        """Returns a task in EXCEPTION to the pool. 202 while its device must first give up."""
        return self.ask(control.retry)

    @extend_schema(request=SettlementInput)
    @action(["post"], detail=True, roles=SUPERVISORS)
    def settle(self, request: Request, task_id: str) -> Response:
        """Says how the current step really ended. An undone carry needs `location`, `on_device` or `lost`."""
        settlement.settle(self.unarchived_id(), actor(request), **validated(SettlementInput(), request.data))
        return self.show()


class ArchivedTaskFilter(filters.FilterSet):
    order_id = filters.CharFilter("orders__order_id")

    class Meta:
        model = ArchivedTask
        fields = ["container_code", "ref"]


class ArchivedTasks(RecordViewSet):
    """Tasks that ended more than 7 days ago, with their steps and commands."""

    queryset = ArchivedTask.objects.all()
    serializer_class = ArchivedTaskSerializer
    filterset_class = ArchivedTaskFilter
    lookup_url_kwarg = "task_id"


class Containers(warehouse.Containers):
    """Containers and their stock."""

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def remove(self, request: Request, code: str) -> Response:
        """It was taken away from its exit, or nobody can find it. A held one raises an alarm."""
        removal.remove(self.get_object().code, actor(request))
        return self.show()

    @extend_schema(request=LocateInput)
    @action(["post"], detail=True, roles=SUPERVISORS)
    def locate(self, request: Request, code: str) -> Response:
        """Says where the container really stands. One that was recorded in its place counts as lost."""
        settlement.locate(self.get_object().code, by=actor(request), **validated(LocateInput(), request.data))
        return self.show()


class Devices(RecordViewSet):
    queryset = Device.objects.prefetch_related("holds")
    serializer_class = DeviceSerializer
    filterset_fields = ["type"]
    lookup_field = "code"

    @extend_schema(request=PauseInput)
    @action(["post"], detail=True, roles=SUPERVISORS)
    def pause(self, request: Request, code: str) -> Response:
        """The device gets no new work. This is not an emergency stop."""
        fleet.pause_device(self.get_object().code, actor(request), **validated(PauseInput(), request.data or {}))
        return self.show()

    @extend_schema(request=WhereaboutsInput)
    @action(["post"], detail=True, roles=SUPERVISORS)
    def locate(self, request: Request, code: str) -> Response:
        """Says where a steered vehicle stands while it is offline. The ground that it kept until now is free."""
        location = validated(WhereaboutsInput(), request.data).get("location")
        configuration.locate_vehicle(self.get_object().code, location, actor(request))
        return self.show()

    @extend_schema(request=None)
    @action(["post"], detail=True, roles=SUPERVISORS)
    def resume(self, request: Request, code: str) -> Response:
        fleet.resume_device(self.get_object().code, actor(request))
        return self.show()

    @extend_schema(request=None)
    @action(["post"], detail=True, roles=SUPERVISORS)
    def free(self, request: Request, code: str) -> Response:
        """Vouches that the device has stopped, which ends its CHARGE or PARK in the records."""
        charging_parking.free_device(self.get_object().code, actor(request))
        return self.show()


@extend_schema(request=None, responses=SiteStateSerializer)
class SiteState(viewsets.ViewSet):
    roles = UPSTREAM

    @action(["get"], detail=False)
    def state(self, request: Request) -> Response:
        return Response(SiteStateSerializer(current_site()).data)

    @extend_schema(request=PauseInput)
    @action(["post"], detail=False, roles=SUPERVISORS)
    def pause(self, request: Request) -> Response:
        """No new work leaves, and reports still apply. This is not an emergency stop."""
        fleet.set_site_paused(True, actor(request), **validated(PauseInput(), request.data or {}))
        return self.state(request)

    @action(["post"], detail=False, roles=SUPERVISORS)
    def resume(self, request: Request) -> Response:
        fleet.set_site_paused(False, actor(request))
        return self.state(request)

from collections.abc import Collection
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema_field, inline_serializer
from rest_framework import serializers

from dispatch.models import ArchivedTask, Command, Step, Task, TaskType
from dispatch.tasks.waiting import Waiting, add_details
from warehouse.site import current_site
from wes_core import limits
from wes_core.api.fast_serializers import FastSerializer
from wes_core.api.serializers import Code, Input, Priority, Quantity, TextOrNull, optional_code
from wes_core.db.prepared import prepared

TYPE_NAMES = [kind.name.lower() for kind in TaskType]


class TypeName(serializers.ChoiceField):
    def __init__(self) -> None:
        super().__init__(TYPE_NAMES)

    def to_internal_value(self, data: Any) -> Any:
        return TaskType[super().to_internal_value(data).upper()]

    def to_representation(self, value: Any) -> str:
        return TaskType(value).name.lower()


class TaskInput(Input):
    ref = Code()
    type = TypeName()
    container_code = Code()
    end_point = optional_code()
    priority = Priority()
    source_order_no = optional_code()


class TaskChange(Input):
    priority = serializers.IntegerField(min_value=0, max_value=limits.PRIORITY)


class SettlementInput(Input):
    done = serializers.BooleanField(help_text="Whether the step was carried out.")
    qty = Quantity(min_value=0, required=False, help_text="For a pick or count that was done.")
    location = optional_code()
    on_device = serializers.BooleanField(default=False)
    lost = serializers.BooleanField(default=False, help_text="Nobody knows where the container is.")
    instead_of = optional_code()
    seq_no = Quantity(required=False, help_text="The step that this is about. 409 if the task is at another.")
    retry_count = Quantity(min_value=0, required=False, help_text="The task's, as it was read. 409 if it differs.")


class LocateInput(Input):
    location = Code()
    instead_of = optional_code()


@extend_schema_field(
    inline_serializer("Waiting", {name: serializers.CharField() for name in Waiting.__annotations__}, allow_null=True)
)
class WaitingField(serializers.ReadOnlyField):
    pass


class StepSerializer(FastSerializer):
    device_code = TextOrNull(source="device_id")
    container_code = serializers.CharField(source="container_id")
    start_point = TextOrNull(source="start_point_id")
    end_point = TextOrNull(source="end_point_id")
    sku = TextOrNull()
    batch = TextOrNull()
    order_id = TextOrNull()

    class Meta:
        model = Step
        fields = [
            *("seq_no", "action", "status", "device_type", "device_code", "container_code", "start_point", "end_point"),
            *("sku", "batch", "order_id", "slot", "is_aside", "qty", "reported_qty", "started_at", "ended_at"),
        ]


class CommandSerializer(FastSerializer):
    class Meta:
        model = Command
        fields = ["message", "created_at", "sends", "acknowledged_at", "withdrawal", "outcome", "ended_at"]


class TaskSerializer(FastSerializer):
    task_id = serializers.CharField(source="id")
    type = TypeName()
    container_code = serializers.CharField(source="container_id")
    start_point = TextOrNull(source="start_point_id")
    end_point = TextOrNull(source="end_point_id")
    source_order_no = TextOrNull()
    request = TextOrNull()
    waiting = WaitingField(allow_null=True)
    steps = StepSerializer(many=True, source="all_steps")

    class Meta:
        model = Task
        fields = [
            *("task_id", "ref", "type", "container_code", "start_point", "end_point", "priority", "source_order_no"),
            *("status", "request", "retry_count", "version", "waiting", "created_at", "finished_at", "steps"),
        ]

    def to_representation(self, task: Task | ArchivedTask) -> Any:
        """Pass many tasks through `with_details` first, or each makes its own queries."""
        if isinstance(task, ArchivedTask):
            return task.record
        return super().to_representation(task if hasattr(task, "all_steps") else with_details([task])[0])


@prepared
def _all_steps(task_ids: Collection[int]) -> QuerySet[Step]:
    return Step.objects.filter(task__any_of=task_ids)


def with_details(tasks: list[Any]) -> list[Any]:
    add_details(tasks, _all_steps([task.id for task in tasks]), current_site())
    return tasks


class ArchivedTaskSerializer(serializers.ModelSerializer):
    task = serializers.JSONField(source="record", help_text="As `GET /tasks/{task_id}` gives it.")

    class Meta:
        model = ArchivedTask
        fields = ["task", "commands"]

from functools import cached_property
from typing import Any

from rest_framework import serializers

from dispatch.models import ArchivedTask, Command, Step, Task, TaskType
from dispatch.waiting import Waiting, waiting_of
from wes_site.core.serializers import Code, Input, Priority, Quantity, TextOrNull, optional_code
from wes_site.core.services import current_site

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


class SettlementInput(Input):
    done = serializers.BooleanField(help_text="Whether the step was carried out.")
    qty = Quantity(min_value=0, required=False, help_text="For a pick or count that was done.")
    location = optional_code()
    on_device = serializers.BooleanField(default=False)


class LocateInput(Input):
    location = Code()


class StepSerializer(serializers.ModelSerializer):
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
            *("sku", "batch", "order_id", "is_aside", "qty", "reported_qty", "started_at", "ended_at"),
        ]


class CommandSerializer(serializers.ModelSerializer):
    class Meta:
        model = Command
        fields = ["message", "created_at", "sends", "acknowledged_at", "withdrawal", "outcome", "ended_at"]


class TaskSerializer(serializers.ModelSerializer):
    task_id = serializers.CharField(source="id")
    type = TypeName()
    container_code = serializers.CharField(source="container_id")
    start_point = TextOrNull(source="start_point_id")
    end_point = TextOrNull(source="end_point_id")
    source_order_no = TextOrNull()
    request = TextOrNull()
    waiting = serializers.SerializerMethodField()
    steps = StepSerializer(many=True)

    class Meta:
        model = Task
        fields = [
            *("task_id", "ref", "type", "container_code", "start_point", "end_point", "priority", "source_order_no"),
            *("status", "request", "retry_count", "version", "waiting", "created_at", "finished_at", "steps"),
        ]

    @cached_property
    def site_is_paused(self) -> bool:
        return current_site().paused

    def to_representation(self, task: Task | ArchivedTask) -> Any:
        return task.record if isinstance(task, ArchivedTask) else super().to_representation(task)

    def get_waiting(self, task: Task) -> Waiting | None:
        return waiting_of(task, task.steps.all(), self.site_is_paused)


class ArchivedTaskSerializer(serializers.ModelSerializer):
    task = serializers.JSONField(source="record", help_text="As `GET /tasks/{task_id}` gives it.")

    class Meta:
        model = ArchivedTask
        fields = ["task", "commands"]

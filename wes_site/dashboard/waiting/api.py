from typing import Any

from django.http import Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from dispatch.models import ArchivedTask, Task
from outbound.deliveries.models import Line
from outbound.orders.models import Order
from warehouse.models import Container
from wes_core import ids, limits
from wes_core.api.access import UPSTREAM
from wes_core.api.pagination import refuse_unknown_parameters
from wes_core.api.serializers import validated
from wes_site.dashboard.waiting.chains import queries
from wes_site.dashboard.waiting.chains.links import Chain
from wes_site.dashboard.waiting.serializers import ChainsSerializer, WaitingGroupsSerializer


class GroupsQuery(serializers.Serializer):
    limit = serializers.IntegerField(min_value=1, max_value=limits.BATCH, default=100)


class OrderQuery(serializers.Serializer):
    line = serializers.IntegerField(min_value=1, max_value=limits.QUANTITY, required=False, help_text="Counted from 1.")


def _answer(chains: list[Chain]) -> Response:
    return Response(ChainsSerializer({"chains": chains}).data)


def _gives_chains(name: str, *parameters: Any) -> Any:
    return extend_schema(operation_id=f"waiting_{name}", parameters=list(parameters), responses=ChainsSerializer)


class WaitingGroups(APIView):
    roles = UPSTREAM

    @extend_schema(operation_id="waiting_groups", parameters=[GroupsQuery], responses=WaitingGroupsSerializer)
    def get(self, request: Request) -> Response:
        """All waiting work, grouped by root cause, largest group first."""
        refuse_unknown_parameters(request, ["limit"])
        groups, count = queries.waiting_groups(validated(GroupsQuery(), request.query_params.dict())["limit"])
        return Response(WaitingGroupsSerializer({"count": count, "results": groups, "next": None}).data)


class WaitingOrder(APIView):
    roles = UPSTREAM

    @_gives_chains("order", OrderQuery)
    def get(self, request: Request, order_id: str) -> Response:
        """Why an order, or one of its lines, waits."""
        refuse_unknown_parameters(request, ["line"])
        line_no = validated(OrderQuery(), request.query_params.dict()).get("line")
        order = get_object_or_404(Order, order_id=order_id)
        if line_no and not order.lines.filter(line_no=line_no).exists():
            raise Http404
        return _answer(queries.of_order(order, line_no))


class WaitingTask(APIView):
    roles = UPSTREAM

    @_gives_chains("task")
    def get(self, request: Request, task_id: str) -> Response:
        """Why a task waits."""
        key = ids.parse(task_id) or 0
        if not (Task.objects.filter(id=key).exists() or ArchivedTask.objects.filter(id=key).exists()):
            raise Http404
        return _answer(queries.of_task(key))


class WaitingContainer(APIView):
    roles = UPSTREAM

    @_gives_chains("container")
    def get(self, request: Request, code: str) -> Response:
        """Why a container waits."""
        return _answer(queries.of_container(get_object_or_404(Container, code=code).code))


class WaitingLine(APIView):
    roles = UPSTREAM

    @_gives_chains("delivery_line")
    def get(self, request: Request, line_no: str) -> Response:
        """Why a delivery line waits."""
        return _answer(queries.of_delivery_line(get_object_or_404(Line, code=line_no).code))

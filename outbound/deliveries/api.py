import logging
from typing import Any

from django.db import Error as DatabaseFailure
from django.db.models import Q
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from outbound.deliveries import serializers as shapes
from outbound.deliveries.models import Line, PlannedLine
from outbound.deliveries.services import calls, endings, loops, plans, progress
from wes_core.api.access import SUPERVISORS, UPSTREAM, actor
from wes_core.api.problems import problem
from wes_core.api.serializers import validated

logger = logging.getLogger(__name__)


class Delivery(viewsets.GenericViewSet):
    roles = UPSTREAM
    query_parameters = list(shapes.LinesQuery().fields)
    queryset = Line.objects.select_related("handcart__container")
    serializer_class = shapes.ProgressSerializer

    def handle_exception(self, error: Exception) -> Any:
        if self.action != "lines_out" or not isinstance(error, DatabaseFailure):
            return super().handle_exception(error)
        logger.warning("A call of lines could not be stored: %s", error)
        answer = problem(503, "FFFFF", _("The call could not be stored. Send it again."))
        answer["Retry-After"] = "1"
        return answer

    @extend_schema(request=shapes.StartInput, responses=shapes.PlanSerializer)
    @action(["post"], detail=False)
    def start(self, request: Request) -> Response:
        """Starts today's plan, and withdraws the uncalled lines of earlier ones. A repeat changes nothing."""
        body = validated(shapes.StartInput(), request.data)
        plan = calls.start(body["lineType"], actor(request), body["day"])
        return Response(shapes.PlanSerializer(plan).data)

    @extend_schema(request=shapes.StartInput, responses=shapes.PlanSerializer)
    @action(["post"], detail=False, roles=SUPERVISORS)
    def cancel(self, request: Request) -> Response:
        """Cancels today's plan, or the one named. Its carts return to storage."""
        body = validated(shapes.StartInput(), request.data)
        plan = plans.started(body["day"] or plans.today(), body["lineType"])
        return Response(shapes.PlanSerializer(endings.cancel_plan(plan.id, actor(request))).data)

    @extend_schema(request=shapes.CallInput, responses=shapes.CalledSerializer)
    @action(["post"], detail=False, url_path="linesOut")
    def lines_out(self, request: Request) -> Response:
        """Calls lines, all or none. They join the queue in the order given."""
        body = validated(shapes.CallInput(), request.data)
        rows = calls.call([info["lineNo"] for info in body["lineInfos"]], actor(request), body["day"])
        return Response(shapes.CalledSerializer({"lineInfos": rows}).data)

    @extend_schema(request=None, responses=shapes.PassSerializer)
    @action(["post"], detail=False, url_path="linesOutQueue")
    def queue_pass(self, request: Request) -> Response:
        """Runs one pass of the queue loop now."""
        return Response({"moved": loops.run_pass(loops.Loop.QUEUE)})

    @extend_schema(request=None, responses=shapes.PassSerializer)
    @action(["post"], detail=False, url_path="linesOutWait")
    def wait_pass(self, request: Request) -> Response:
        """Runs one pass of the wait loop now."""
        return Response({"moved": loops.run_pass(loops.Loop.WAIT)})

    @extend_schema(request=shapes.HandoverInput)
    @action(["post"], detail=False)
    def handover(self, request: Request) -> Response:
        """Cart and crew are clear of the berth. A `handCartNo` is checked against the line."""
        body = validated(shapes.HandoverInput(), request.data)
        row = endings.hand_over(body["lineNo"], actor(request), body["handCartNo"], body["day"])
        return Response(self.get_serializer(row).data)

    @extend_schema(request=shapes.WithdrawalInput)
    @action(["post"], detail=False, roles=SUPERVISORS)
    def withdraw(self, request: Request) -> Response:
        """The line will not go today. Its cart returns to storage."""
        body = validated(shapes.WithdrawalInput(), request.data)
        row = endings.withdraw_line(body["lineNo"], actor(request), body["day"], body["outPace"])
        return Response(self.get_serializer(row).data)

    @extend_schema(parameters=[shapes.LinesQuery], responses=shapes.ProgressSerializer(many=True))
    @action(["get"], detail=False)
    def lines(self, request: Request) -> Response:
        """Each line with its progress in the plan that a call or handover would address."""
        query = validated(shapes.LinesQuery(), request.query_params.dict())
        day, of_type = query.get("date"), Q(line_type=query["lineType"]) if "lineType" in query else Q()
        if day:
            wanted = Q(code__in=PlannedLine.objects.filter(plan__date=day).values("line"))
        else:
            planned = PlannedLine.objects.filter(plan__in=progress.current_plans())
            wanted = Q(active=True) | Q(code__in=planned.values("line"))
        page = self.paginate_queryset(self.get_queryset().filter(wanted, of_type)) or []
        codes = [line.code for line in page]
        rows = progress.on_day(codes, day) if day else progress.current(codes)
        shown = [rows.get(line.code) or PlannedLine(line=line) for line in page]
        return self.get_paginated_response(self.get_serializer(shown, many=True).data)

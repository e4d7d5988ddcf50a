import logging
from typing import Any

from django.db import Error as DatabaseFailure
from django.db.models import Q
from django.utils.translation import gettext as _
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from outbound.deliveries import serializers as shapes
from outbound.deliveries.models import Handover, Line, PlannedLine
from outbound.deliveries.services import calls, custody, endings, loops, plans, progress
from wes_core.api.access import SUPERVISORS, UPSTREAM, actor
from wes_core.api.problems import problem
from wes_core.api.serializers import validated
from wes_core.api.views import RecordViewSet, YesNoFilter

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

    @extend_schema(request=shapes.HandoverInput, responses=dict.fromkeys([200, 202], shapes.ProgressSerializer))
    @action(["post"], detail=False)
    def handover(self, request: Request) -> Response:
        """Cart and crew are clear of the berth. 202 means that the cart stays until a second person approves."""
        body = validated(shapes.HandoverInput(), request.data)
        row = progress.trip(body["lineNo"], body["day"], body["trip"])
        row = custody.hand_over(row.id, actor(request), custody.Checks.of(body), body["clerk"])
        return Response(self.get_serializer(row).data, 200 if row.finished_at else 202)

    @extend_schema(request=shapes.ApprovalInput, responses=shapes.HandoverSerializer)
    @action(["post"], detail=False)
    def approve(self, request: Request) -> Response:
        """A second person approves a handover with their own password. A token is no person, and cannot approve."""
        body = validated(shapes.ApprovalInput(context={"request": request}), request.data)
        return Response(shapes.HandoverSerializer(custody.approve(body["receiptNo"], body["by"])).data)

    @extend_schema(request=shapes.ReturnInput, responses=shapes.HandoverSerializer)
    @action(["post"], detail=False, url_path="return")
    def take_back(self, request: Request) -> Response:
        """The line's cart is back at an entry, and is put away."""
        body = validated(shapes.ReturnInput(), request.data)
        went, checks = custody.last_handover(body["lineNo"], body["receiptNo"]), custody.Checks.of(body)
        handover = custody.take_back(went.id, actor(request), checks, body["location"], body["note"], body["stock"])
        return Response(shapes.HandoverSerializer(handover).data)

    @extend_schema(request=shapes.TripInput)
    @action(["post"], detail=False, url_path="nextTrip")
    def next_trip(self, request: Request) -> Response:
        """Adds a trip after the one that was handed over. Call it with `linesOut` once the line has a cart again."""
        body = validated(shapes.TripInput(), request.data)
        return Response(
            self.get_serializer(calls.add_trip(body["lineNo"], actor(request), body["day"], body["trip"])).data
        )

    @extend_schema(request=shapes.WithdrawalInput)
    @action(["post"], detail=False, roles=SUPERVISORS)
    def withdraw(self, request: Request) -> Response:
        """The line will not go today. Its cart returns to storage."""
        body = validated(shapes.WithdrawalInput(), request.data)
        row = endings.withdraw_line(body["lineNo"], actor(request), body["day"], body["outPace"], body["trip"])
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


class HandoverFilter(filters.FilterSet):
    lineNo = filters.CharFilter("trip__line")
    handCartNo = filters.CharFilter("trip__handcart")
    date = filters.DateFilter("trip__plan__date")
    sealNo = filters.CharFilter("seal_no", help_text="The seal that it left with.")
    open = YesNoFilter("returned_at", "isnull")


class Handovers(RecordViewSet):
    """Who had each cart, by receipt number. One is open until its cart is back."""

    queryset = Handover.objects.detailed()
    serializer_class = shapes.HandoverSerializer
    filterset_class = HandoverFilter

"""Taking reports in. Heartbeats go to live state. The rest are stored for the engine."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, TypedDict

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from dispatch.fleet.report_serializers import ReportInput
from dispatch.fleet.rules.devices import Heartbeat
from dispatch.fleet.services import record_heartbeats
from dispatch.models import STATION_WORK, Action, Command, Device, Report, ReportType, Step
from dispatch.states import ACTIVE_STEP, Outcome
from warehouse.models import Container, Kind
from wes_core import clock, ids
from wes_core.api.serializers import validated
from wes_core.db import bulk
from wes_core.db.locks import appending
from wes_core.db.prepared import prepared
from wes_core.errors import BadInput, Refusal
from wes_core.wakeups import wake_engine

SHAPE = ReportInput()


class Rejection(TypedDict):
    index: int
    code: str
    detail: str


class _Command(NamedTuple):
    id: int
    device: str
    action: str
    task: int | None
    outcome: str
    qty: int | None


@prepared
def _controllers_of(codes: Collection[str]) -> QuerySet[Device, Any]:
    return Device.objects.filter(code__any_of=codes).values_list("code", "controller")


@prepared
def _commands(msg_ids: Collection[int]) -> QuerySet[Command, Any]:
    return Command.objects.filter(id__any_of=msg_ids, cancels=None).values_list(*_Command._fields)


@prepared
def _removable(codes: Collection[str]) -> QuerySet[Container, Any]:
    on_its_way = Step.objects.filter(container=OuterRef("code"), status__in=ACTIVE_STEP, end_point__kind=Kind.EXIT)
    containers = Container.objects.filter(code__any_of=codes).annotate(on_its_way=Exists(on_its_way))
    return containers.values_list("code", "location__kind", "on_its_way", "left_at")


def receive(bodies: Sequence[Any], controllers: Collection[str] | None = None) -> list[Rejection]:
    """When this returns, every report that it does not list is stored. The sender speaks for these `controllers`."""
    heard_at = clock.now().timestamp()
    refusals: dict[int, Refusal] = {}
    read: dict[int, dict[str, Any]] = {}
    for index, body in enumerate(bodies):
        try:
            read[index] = validated(SHAPE, body) | {"is_full_account": "holding" in body and "working_on" in body}
        except Refusal as refusal:
            refusals[index] = refusal
    intake = _Intake(read.values(), heard_at, controllers)
    for index, report in read.items():
        try:
            intake.take(report)
        except Refusal as refusal:
            refusals[index] = refusal
    if inbox := intake.worth_storing():
        with appending():
            bulk.insert(inbox)
            wake_engine()
    record_heartbeats(intake.heartbeats)
    return [{"index": index, "code": why.code, "detail": why.detail} for index, why in sorted(refusals.items())]


class _Intake:
    def __init__(
        self, reports: Collection[dict[str, Any]], heard_at: float, controllers: Collection[str] | None
    ) -> None:
        msg_ids = {msg_id for report in reports if (msg_id := ids.parse(report.get("msg_id", "")))}
        removed = {report["container_code"] for report in reports if report["type"] == ReportType.REMOVED}
        self.controller_of = dict(_controllers_of({report["device_code"] for report in reports}))
        self.commands = {row.id: _Command(*row) for row in _commands(msg_ids)} if msg_ids else {}
        self.containers = {row.code: row for row in _removable(removed)} if removed else {}
        self.heard_at, self.controllers = heard_at, controllers
        self.heartbeats: dict[str, Heartbeat] = {}
        self.inbox: dict[tuple[str, Any], Report] = {}

    def take(self, report: dict[str, Any]) -> None:
        kind, device = report["type"], report["device_code"]
        if device not in self.controller_of:
            raise BadInput("unknown_device", _("There is no device %(code)s.") % {"code": device})
        if self.controllers is not None and self.controller_of[device] not in self.controllers:
            message = _("This token is not bound to the controller of %(code)s.")
            raise BadInput("wrong_controller", message % {"code": device})
        if kind == ReportType.HEARTBEAT:
            told = {name: report[name] for name in Heartbeat._fields if report.get(name, "") != ""}
            self.heartbeats[device] = Heartbeat(self.heard_at, **told)
        elif kind == ReportType.REMOVED:
            self._take_removal(device, report["container_code"])
        else:
            self._take_progress(kind, device, report)

    def worth_storing(self) -> list[Report]:
        """A `finished` implies its `started`."""
        is_implied = {(ReportType.STARTED, key) for kind, key in self.inbox if kind == ReportType.FINISHED}
        return [report for key, report in self.inbox.items() if key not in is_implied]

    def _take_removal(self, device: str, code: str) -> None:
        if not (container := self.containers.get(code)):
            raise BadInput("unknown_container", _("There is no container %(code)s.") % {"code": code})
        if container.left_at:
            return
        if container.location__kind != Kind.EXIT and not container.on_its_way:
            raise BadInput("not_at_exit", _("%(code)s is not at an exit.") % {"code": code})
        self.inbox[ReportType.REMOVED, code] = Report(type=ReportType.REMOVED, device_code=device, container_code=code)

    def _take_progress(self, kind: str, device: str, report: dict[str, Any]) -> None:
        if not (command := self.commands.get(ids.parse(report["msg_id"]) or 0)):
            raise BadInput("unknown_command", _("No command that takes reports has this msg_id."))
        if command.device != device:
            raise BadInput("wrong_device", _("This command went to %(code)s.") % {"code": command.device})
        qty = None
        if kind == ReportType.FINISHED and command.action in STATION_WORK:
            qty = report.get("qty")
            require_fitting_qty(command.action, command.qty, qty)
        if command.outcome != Outcome.FINISHED:
            details = {"container_code": report.get("holding", ""), "reason": report.get("reason", ""), "qty": qty}
            details |= {name: report.get(name, "") for name in ("tote", "picker")}
            stored = bulk.new(Report, type=kind, device_code=device, msg_id=command.id, task_id=command.task, **details)
            self.inbox.setdefault((kind, command.id), stored)


def require_fitting_qty(action: str, asked: int | None, qty: int | None) -> None:
    if qty is None:
        raise BadInput("bad_qty", _("A finished pick or count needs its qty."))
    if action == Action.PICK and qty > (asked or 0):
        raise BadInput("bad_qty", _("Only %(asked)d were to be picked.") % {"asked": asked})
    if action == Action.PUT and asked is not None and qty > asked:
        raise BadInput("bad_qty", _("Only %(asked)d were to be put in.") % {"asked": asked})

from dispatch.models.archive import ArchivedTask, ArchivedTaskOrder
from dispatch.models.commands import Command, Report, ReportType
from dispatch.models.devices import Controller, Device, DeviceHold, DeviceType
from dispatch.models.exits import ExitRule, ExitShare
from dispatch.models.pickers import SignOn
from dispatch.models.tasks import CARRYING, STATION_WORK, Action, Step, Task, TaskType
from dispatch.models.vehicles import SteeringRecord, UnknownVehicle

__all__ = [
    "CARRYING",
    "STATION_WORK",
    "Action",
    "ArchivedTask",
    "ArchivedTaskOrder",
    "Command",
    "Controller",
    "Device",
    "DeviceHold",
    "DeviceType",
    "ExitRule",
    "ExitShare",
    "Report",
    "ReportType",
    "SignOn",
    "SteeringRecord",
    "Step",
    "Task",
    "TaskType",
    "UnknownVehicle",
]
